import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { program } from './notes-server.js';
import { folderWith, mockModel, refusal } from './support.js';

// Each ends in a newline, so what follows starts on line 3, 4 and 5.
const AGENT = `[agents.a]\nmodels = ['openai/m']\n`;
const MODEL = `${AGENT}[models.'openai/m']\n`;
const MCP = `${AGENT}mcp = ['s']\n[mcp.s]\n`;
const M = 'models."openai/m"';

/** For each mistake: the file, how the error goes on after the file's name, and any flags. */
const MISTAKES = {
  'no agent': ['# nothing yet', ':1: agents: there is no agent'],
  'an unclosed header': [`${AGENT}[agents.b`, ':3: invalid TOML: unclosed table'],
  'an unclosed text': [`${AGENT}system = "5ecret\n`, ':3: agents.a.system: invalid TOML'],
  'a key without quotes': [`${MODEL}api_key = sk-5ecret`, `:4: ${M}.api_key: invalid TOML`],
  'a key pasted on its own': [`${MODEL}sk-5ecret\n`, ':4: invalid TOML'],
  'a key set twice': [`${AGENT}models = []`, ':3: models: invalid TOML: duplicate key'],
  'an unknown section': [`${AGENT}[agent.b]`, ':3: agent: unknown key; expected one of: agents,'],
  'an unknown key': [
    `${AGENT}prompt = 'x'`,
    ':3: agents.a.prompt: unknown key; expected one of: system,',
  ],
  'an unknown setting': [`${AGENT}settings.topP = 1`, ':3: agents.a.settings.topP: unknown key'],
  'an unknown option': [
    `${MODEL}price = 1`,
    `:4: ${M}.price: unknown key; expected one of: base_url,`,
  ],
  'a text for a list': [`[agents.a]\nmodels = 'x'`, ':2: agents.a.models: expected a list'],
  'a number in a list': [
    `[agents.a]\nmodels = [\n'x',\n2]`,
    ':4: agents.a.models[1]: expected a text',
  ],
  'a text for a flag': [
    `${AGENT}store = 'pg://5ecret'`,
    ':3: agents.a.store: expected true or false',
  ],
  'a text for a number': [`${MODEL}window = '5ecret'`, `:4: ${M}.window: expected a whole number`],
  'a number for a key': [`${MODEL}api_key = 5550123`, `:4: ${M}.api_key: expected a text`],
  'a list of agents': [`\n[[agents]]\nname = 'a'`, ':2: agents: expected a table'],
  'an agent without a name': [`[agents]\nsystem = 'x'`, ':2: agents.system: expected a table'],
  'a bad name': [
    `${AGENT}[agents.'my agent']`,
    `:3: agents."my agent": 'my agent' cannot be a name`,
  ],
  'two prompts': [
    `${AGENT}system = ''\nsystem_file = 'x'`,
    ':4: agents.a.system_file: set this or',
  ],
  'a missing prompt': [`${AGENT}system_file = 'x.md'`, ':3: agents.a.system_file: cannot read'],
  'a setting out of range': [
    `${AGENT}[agents.a.settings]\ntemperature = 1\ntop_p = 7`,
    ':5: agents.a.settings.top_p: must be from 0 to 1',
  ],
  'an unknown effort': [
    `${AGENT}settings.reasoning = 'max'`,
    ':3: agents.a.settings.reasoning: expected one of',
  ],
  'no rounds': [
    `${AGENT}max_tool_rounds = 0`,
    ':3: agents.a.max_tool_rounds: expected a whole number, 1',
  ],
  'a chain without a store': [
    `${AGENT}store = false\nmax_chain_length = 2`,
    ':4: agents.a.max_chain_length: has no effect',
  ],
  'no models': [`[agents.a]\nmodels = []`, ':2: agents.a.models: needs at least one'],
  'a model twice': [
    `agents.a.models = ['openai/m', 'openai/m']`,
    ':1: agents.a.models[1]: is in the list twice',
  ],
  'no provider': [
    `[agents.a]\nmodels = ['gpt-5']`,
    ':2: agents.a.models[0]: `gpt-5` is not a model',
  ],
  'an unknown provider': [
    `[agents.a]\nmodels = [\n'acme/x']`,
    ':3: agents.a.models[0]: `acme/x` is not a model',
  ],
  'a table for no model in use': [
    `${AGENT}[models.'openai/n']`,
    ':3: models."openai/n": no agent has this',
  ],
  'a missing usual key': [
    `[agents.a]\nmodels = ['anthropic/m']`,
    ':2: agents.a.models[0]: anthropic/m needs a key: set ANTHROPIC_API_KEY',
  ],
  'a missing chosen key': [
    `${MODEL}api_key_env = 'UNSET'`,
    `:4: ${M}.api_key_env: the variable UNSET is not set`,
  ],
  'a key for its variable': [
    `${MODEL}api_key_env = 'sk-5ecret'`,
    `:4: ${M}.api_key_env: is not the name`,
  ],
  'a key that looks like a variable': [
    `${MODEL}api_key_env = 'gsk_5ecret'`,
    `:4: ${M}.api_key_env: no variable`,
  ],
  'a variable for a key': [
    `${MODEL}api_key = '\${KEY}'`,
    `:4: ${M}.api_key: variables are not filled in`,
  ],
  'two keys': [`${MODEL}api_key = '5ecret'\napi_key_env = 'K'`, `:4: ${M}.api_key: set this or`],
  'a bad base URL': [`${MODEL}base_url = 'me:5ecret@host'`, `:4: ${M}.base_url: is not an http`],
  'no window': [`${MODEL}window = 0`, `:4: ${M}.window: must be a number above 0`],
  'a negative price': [
    `${MODEL}prices.input = 1\nprices.output = -1`,
    `:5: ${M}.prices.output: a price must`,
  ],
  'a price that is no number': [
    `${MODEL}prices = { input = nan, output = 1 }`,
    `:4: ${M}.prices.input: a price must`,
  ],
  'half of the prices': [
    `${MODEL}prices = { input = 1 }`,
    `:4: ${M}.prices: \`output\` is missing`,
  ],
  'an option for the local model': [
    `agents.a.models = ['local']\nmodels.local.window = 9`,
    ':2: models.local.window: a local model takes only `prices`',
  ],
  'an unknown server': [`${AGENT}mcp = ['s']`, ':3: agents.a.mcp[0]: there is no [mcp.s]'],
  'a server that no agent uses': [
    `${AGENT}[mcp.s]\ncommand = 'node'`,
    ':3: mcp.s: no agent has this',
  ],
  'a bad name for a server': [
    `${AGENT}mcp = ['s!']\n[mcp.'s!']`,
    `:4: mcp."s!": 's!' cannot be a name`,
  ],
  'tools that no model calls': [
    `${MCP}command = 'node'\n[models.'openai/m']\ntools = false`,
    ":3: agents.a.mcp: none of this agent's models calls tools",
  ],
  'a server with no address': [MCP, ':4: mcp.s: needs a `command` or a `url`'],
  'a server with two': [`${MCP}command = 'node'\nurl = ''`, ':6: mcp.s.url: set this or `command`'],
  'headers for a command': [
    `${MCP}command = 'node'\nheaders.A = ''`,
    ':6: mcp.s.headers: applies only',
  ],
  'variables for a URL': [`${MCP}url = ''\nenv.A = ''`, ':6: mcp.s.env: applies only'],
  'a bad URL': [`${MCP}url = '5ecret'`, ":5: mcp.s.url: MCP server 's' needs an http"],
  'a missing token': [
    `${MCP}url = ''\nheaders.A = '\${UNSET}'`,
    ':6: mcp.s.headers.A: the variable UNSET is not',
  ],
  'an unclosed variable': [
    `${MCP}command = 'node'\nargs = ['\${5ecret']`,
    ':6: mcp.s.args[0]: write a variable',
  ],
  'a bad header': [
    `${MCP}url = '\${OPENAI_BASE_URL}'\nheaders.A = "5ecret\\nb"`,
    ':6: mcp.s.headers.A: the header',
  ],
  'arguments in the command': [
    `${MCP}command = 'node --key 5ecret'`,
    ':5: mcp.s.command: no such program; its',
  ],
  'a missing program': [
    `${MCP}command = './missing'`,
    ":5: mcp.s.command: MCP server 's' could not be started",
  ],
  'a program that exits': [
    `${MCP}command = 'node'\nargs = ['-e', 'process.exit(3)', '5ecret']`,
    ":5: mcp.s.command: MCP server 's' ended before it answered (exit status: 3)",
  ],
  'an empty allow-list': [`${MCP}command = 'node'\ntools = []`, ':6: mcp.s.tools: is empty'],
  'an unknown tool': [
    `${MCP}command = 'node'\nargs = ['${program}']\ntools = ['read',\n'raed']`,
    ":8: mcp.s.tools[1]: there is no tool 'raed'; the server has: read, add,",
  ],
  'UTF-16 without its mark': [Buffer.from(AGENT, 'utf16le'), ' is not UTF-8; save it as UTF-8'],
  'a code page': [Buffer.from(`${AGENT}system = 'Sé'`, 'latin1'), ' is not UTF-8'],
};

async function refusalOf(t, config, flags = []) {
  const model = await mockModel(t);
  const env = { ...model.env, ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: '' };
  const folder = folderWith(t, { 'agents.toml': config });
  const said = await refusal(
    ['--config', 'agents.toml', '--store', 'chats.db', ...flags],
    env,
    folder,
  );
  assert.ok(!readdirSync(folder).includes('chats.db'), 'a store was created');
  return said;
}

for (const [mistake, [config, expected]] of Object.entries(MISTAKES)) {
  test(`a config with ${mistake} is refused`, async (t) => {
    const said = await refusalOf(t, config);
    assert.ok(said.startsWith(`error: agents.toml${expected}`), said);
    assert.doesNotMatch(said, /5ecret|5550123/);
  });
}

test('a syntax error that is hard to see has its cause named', async (t) => {
  for (const [line, cause] of [
    ['system_file = "C:\\Users\\me"', /single quotes/],
    ['system_file = "C:\\docs"', /single quotes/],
    ['system = “Hi”', /curly quotes/],
    ["system\u00a0= 'Hi'", /non-breaking space/],
  ]) {
    assert.match(await refusalOf(t, AGENT + line), cause);
  }
});

test('a flag that no agent would heed is refused', async (t) => {
  for (const [line, flag, value] of [
    ['', '--model', 'openai/x'],
    ['max_chain_length = 5', '--max-chain-length', '2'],
  ]) {
    assert.match(
      await refusalOf(t, AGENT + line, [flag, value]),
      RegExp(`${flag} would have no effect`),
    );
  }
  assert.match(await refusalOf(t, `${AGENT}store = false`), /--store would have no effect/);
});

test('a config that cannot be read is named', async (t) => {
  assert.match(
    await refusal(['--config', 'gone.toml'], {}, folderWith(t)),
    /cannot read gone\.toml: /,
  );
});
