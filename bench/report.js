// Prints figures as Markdown tables, a row at a time.

export const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
export const median = (values) => quantile(values, 0.5);

export const figure = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });
export const ms = (value) => `${figure(value)} ms`;
export const kilobytes = (bytes) => `${figure(bytes / 1e3)} KB`;
export const megabytes = (bytes) => `${figure(bytes / 1e6)} MB`;
export const times = (ratio) => `${figure(ratio)}×`;

/** Each table that has been printed, as `{ title, lines, headlines }`. */
export const tables = [];

/** Starts a table. */
export function table(title, columns) {
  tables.push({ title, lines: [], headlines: [] });
  console.log(`\n### ${title}\n`);
  row(...columns);
  row(...columns.map(() => '---'));
}

export function row(...cells) {
  const line = `| ${cells.join(' | ')} |`;
  tables.at(-1).lines.push(line);
  console.log(line);
}

/** Adds a bar to the chart: how many times less than a peer we cost, and how many we should. */
export function headline(label, ratio, target) {
  const rounded = (value) => value && Number(value.toPrecision(3));
  tables.at(-1).headlines.push({ label, ratio: rounded(ratio), target: rounded(target) });
}

/** The median of `above / below` over the rounds, and that with its range as text. */
export function ratioOf(above, below) {
  const ratios = above.map((value, round) => value / below[round]);
  const range = ` (${figure(Math.min(...ratios))} to ${figure(Math.max(...ratios))})`;
  return { ratio: median(ratios), text: times(median(ratios)) + (ratios.length > 1 ? range : '') };
}

/** A target, and whether it was met. */
export const verdict = (target, isMet) => `${target}: ${isMet ? 'met' : 'missed'}`;

export const atMost = (value, limit, unit) => verdict(`at most ${unit(limit)}`, value <= limit);

/** A row of our figure, a peer's, and how many times less ours is, which should reach `target`. */
export function comparison(label, unit, ours, theirs, target) {
  const { ratio, text } = ratioOf(theirs, ours);
  const outcome = target ? verdict(times(target), ratio >= target) : 'none';
  row(label, unit(median(ours)), unit(median(theirs)), text, outcome);
  headline(label, ratio, target);
}
