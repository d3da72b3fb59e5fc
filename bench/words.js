// The vocabulary of the benchmarks' prose. Within each list, earlier words are drawn more often.

const list = (text) => text.trim().split(/\s+/);

export const DETERMINERS = list('the a this that each our your their every another some no one');

export const PREPOSITIONS = list(`
  of in for with on from at by about into over after under between without through before against
  near during behind beyond toward across beside among within despite along around above`);

export const CONJUNCTIONS = list(`
  and but because while so when although if since unless whereas until once though whenever`);

export const NOUNS = list(`
  answer plan question river garden market letter machine window teacher village reason method
  result kitchen journey problem season engine library bridge harbour record pattern signal doctor
  student island forest budget contract recipe theory museum mountain neighbour orchard painter
  schedule network measure compass lantern ladder meadow council factory festival passenger
  argument blanket calendar chapter climate customer desert dialect drawer election estimate fabric
  farmer feather fountain furnace gallery glacier grammar habit hammer harvest highway hospital
  insect invoice jacket journal judge kettle kingdom laboratory landscape lecture legend lighthouse
  magnet manager map medicine melody merchant message mineral mirror molecule monument motive
  musician needle notebook novel ocean office opinion orbit oven package palace parcel pavement
  pencil pharmacy photograph pilot planet platform pocket poem portrait postcard printer promise
  protein puzzle quarry railway rainfall receipt referee reservoir ribbon riddle rumour saddle
  sailor sample scholar sculpture shelter shoulder sketch soldier spectrum squirrel stadium
  staircase statute stream suitcase surgeon symptom tailor telescope temple theatre thunder ticket
  timber tractor tradition traveller treaty tunnel umbrella uniform valley vaccine velvet verdict
  vessel vineyard violin volcano voyage wallet warehouse whistle witness workshop algorithm anchor
  apprentice archive avalanche bakery balcony barrel battery beacon bicycle biscuit boundary
  cabinet canyon caravan cathedral cellar chimney cinnamon circuit colleague comet corridor cottage
  crystal curtain database delegate diagram dolphin dynasty eclipse embassy envelope equation
  experiment falcon ferry fossil frontier gesture granite guitar helmet horizon hypothesis
  ingredient inventory jungle keyboard lagoon lawyer lemon manuscript marble mechanic mosaic
  napkin nursery oxygen parliament pebble peninsula pigment plumber prairie pyramid quotation
  radish reptile saucepan scaffold semester skeleton sparrow subsidy syllable tapestry thermometer
  tomato tournament trumpet turbine upholstery vinegar walnut wardrobe yacht zebra`);

export const VERBS = list(`
  needed showed changed followed opened helped explained carried reached offered covered checked
  moved described replaced joined watched improved supported passed measured collected avoided
  raised shaped tested borrowed repaired compared protected ignored delivered counted crossed
  admired announced arranged balanced blocked challenged cleaned confirmed connected copied
  damaged decorated defended delayed designed discovered divided doubled earned encouraged
  examined exceeded expanded filled finished gathered greeted guarded guided handled imagined
  included inspected invited justified launched lifted limited located mentioned noticed obtained
  organised outlined painted persuaded polished postponed praised predicted prepared prevented
  produced questioned recalled reduced reflected refused released removed rescued resembled
  restored revealed reviewed rewarded satisfied selected separated sheltered simplified softened
  startled strengthened studied suggested surprised surrounded threatened traced translated
  uncovered upset visited weakened welcomed widened wrapped built found kept brought took gave
  held left lost made met saw sent sold taught understood wrote bought caught chose drew forgot`);

export const ADJECTIVES = list(`
  small new old good long simple early quiet large careful common clear local recent heavy bright
  narrow useful distant familiar modern patient ordinary sudden gentle honest strange warm empty
  ancient awkward bitter brave brief broken busy cautious cheerful clever coastal costly crowded
  curious damp delicate dusty eager elegant enormous faithful famous fertile flexible foreign
  formal fragile frequent frozen generous golden graceful hidden hollow humble hungry idle
  jealous lively lonely loyal mature modest mysterious nervous northern obvious peculiar pleasant
  polite precise proud purple rapid reliable remote rough rural rusty scarce seasonal shallow
  silent slender smooth solemn southern spacious steady steep stubborn sturdy subtle temporary
  thorough tidy tropical uneven urgent vague vivid wealthy weary wooden worthy yellow`);

export const ADVERBS = list(`
  also often then usually still soon never later already rarely quickly finally perhaps slowly
  gradually certainly barely briefly calmly deliberately eventually gladly hardly immediately
  largely loudly naturally openly partly politely probably promptly reluctantly secretly simply`);
