import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { PIXEL, program, startOverHttp } from './notes-server.js';
import { callTools, configArgs, eventually, mockModel, refusal, serve, textOf } from './support.js';

const TOKEN = 'tok_5ecret0123456789';
const STDIO = `command = 'node'\nargs = ['${program}']`;

const configFor = (server, agent = '') => `
[agents.assistant]
models = ['openai/gpt-5']
mcp = ['notes']
${agent}
[mcp.notes]
${server}`;

async function serveConfig(t, config, files) {
  const model = await mockModel(t, callTools);
  const args = configArgs(t, config, files);
  const server = await serve(t, [...args, '--store', 'memory'], { ...model.env, TOKEN });
  const folder = dirname(args[1]);
  const events = () => readFileSync(join(folder, 'events.log'), { encoding: 'utf8', flag: 'a+' });
  const agent = server.agent();
  const reply = async (text) => textOf((await agent.send(text)).message);
  return { model, server, agent, folder, reply, events: () => events().split('\n').slice(0, -1) };
}

const transports = {
  stdio: (t, { server = '', agent } = {}) =>
    serveConfig(t, configFor(`${STDIO}\n${server}`, agent)),
  async HTTP(t, { server = '', agent } = {}) {
    const notes = await startOverHttp(TOKEN);
    t.after(notes.stop);
    const table = `url = '${notes.url}'\nheaders.Authorization = 'Bearer \${TOKEN}'\n${server}`;
    return {
      ...(await serveConfig(t, configFor(table, agent))),
      notes,
      events: () => notes.events,
    };
  },
};

const toolNames = (call) => call.body.tools.map((tool) => tool.function.name);

for (const [transport, start] of Object.entries(transports)) {
  describe(`an MCP server over ${transport}`, () => {
    test('offers the model every page of its tools, and returns each kind of result', async (t) => {
      const { model, reply } = await start(t);
      assert.equal(await reply('notes__read'), 'buy milk');
      const names = ['read', 'add', 'notes_count', 'draw', 'refuse', 'hang', 'die', 'inspect'];
      assert.deepEqual(
        toolNames(model.calls[0]),
        names.map((name) => `notes__${name}`),
      );
      const { description, parameters } = model.calls[0].body.tools[1].function;
      assert.equal(description, 'The add tool');
      assert.deepEqual(parameters.properties, { note: { type: 'string' } });

      assert.deepEqual(JSON.parse(await reply('notes__notes_count')), { count: 1 });
      assert.deepEqual(JSON.parse(await reply('notes__refuse')), { error: 'no such note' });
      assert.match(JSON.parse(await reply('notes__add')).error, /note is missing/);
      assert.equal(await reply('notes__draw'), 'a dot');
      assert.ok(JSON.stringify(model.calls.at(-1).body).includes(`data:image/png;base64,${PIXEL}`));
    });

    test('in a regenerated turn, runs the read-only tool and pauses the other', async (t) => {
      const { agent, events } = await start(t);
      const first = await agent.send('notes__read; notes__add {"note":"eggs"}');
      assert.equal(textOf(first.message), 'buy milk; added eggs');

      const again = await agent.regenerate(first.snapshotId);
      assert.equal(again.finishReason, 'interrupted');
      const paused = again.message.content.filter((part) => part.metadata?.interrupt);
      assert.deepEqual(
        paused.map((part) => part.toolRequest.name),
        ['notes__add'],
      );
      assert.deepEqual(events().toSorted(), ['add', 'read', 'read']);

      const resume = { restart: [{ toolRequest: paused[0].toolRequest }] };
      const approved = await agent.turn({
        data: { resume },
        init: { snapshotId: again.snapshotId },
      });
      assert.equal(textOf(approved.message), 'buy milk; added eggs');
      assert.deepEqual(events().toSorted(), ['add', 'add', 'read', 'read']);
    });

    test('is told to cancel a call when the turn is stopped', async (t) => {
      const { agent, events } = await start(t);
      const { id } = await agent.stream('notes__hang');
      await eventually(() => events().includes('hang'));
      await agent.call('/abort', { snapshotId: id });
      assert.equal((await agent.snapshot(id)).status, 'aborted');
      await eventually(() => events().includes('cancelled'));
    });

    test('fails the turn when a call takes too long, and cancels it', async (t) => {
      const { agent, events } = await start(t, { server: 'call_timeout_ms = 500' });
      const { error } = await agent.send('notes__hang');
      assert.equal(error.status, 'DEADLINE_EXCEEDED');
      assert.equal(error.message, "MCP server 'notes' did not finish 'hang' within 500ms");
      await eventually(() => events().includes('cancelled'));
    });

    test('fails the turn when it dies, and is back for the next call', async (t) => {
      const { agent, reply, events } = await start(t);
      const { error } = await agent.send('notes__die');
      assert.equal(error.status, 'UNAVAILABLE');
      assert.match(error.message, /^MCP server 'notes' .* 'die'/);
      assert.equal(await reply('notes__read'), 'buy milk');
      assert.deepEqual(events(), ['die', 'read']);
    });

    test('has its session closed when forkline stops', async (t) => {
      const { server, events } = await start(t);
      await server.stop();
      assert.deepEqual(events(), ['closed']);
    });
  });
}

test('an agent that opts out repeats side effects', async (t) => {
  const { agent, events } = await transports.stdio(t, {
    agent: 'allow_repeated_side_effects = true',
  });
  const { snapshotId } = await agent.send('notes__add {"note":"eggs"}');
  assert.equal(textOf((await agent.regenerate(snapshotId)).message), 'added eggs');
  assert.deepEqual(events(), ['add', 'add']);
});

test('a turn fails after the configured number of tool rounds', async (t) => {
  const model = await mockModel(t, (call) => {
    call.messages = [];
    call.prompt = 'notes__read';
    return callTools(call);
  });
  const server = await serve(t, configArgs(t, configFor(STDIO, 'max_tool_rounds = 2')), model.env);
  assert.match((await server.agent().send('Go on')).error.message, /after 2 rounds/);
});

test('two servers with the same tools stay apart, each with its own allow-list', async (t) => {
  const { model, reply } = await serveConfig(
    t,
    `agents.assistant = { models = ['openai/a'], mcp = ['home', 'work'] }
     [mcp.home]\n${STDIO}\nenv.WHO = 'home'\ntools = ['inspect']
     [mcp.work]\n${STDIO}\nenv.WHO = 'work'\ntools = ['inspect', 'read']`,
  );
  for (const who of ['home', 'work']) {
    assert.equal(JSON.parse(await reply(`${who}__inspect`)).env.WHO, who);
  }
  assert.deepEqual(toolNames(model.calls[0]), ['home__inspect', 'work__read', 'work__inspect']);
});

test('a child runs in the folder of the file, with no variable that it was not given', async (t) => {
  const { reply, folder } = await transports.stdio(t, { server: "env.GIVEN = '${TOKEN}'" });
  const { cwd, env } = JSON.parse(await reply('notes__inspect'));
  assert.equal(cwd, realpathSync(folder));
  assert.equal(env.GIVEN, TOKEN);
  assert.equal(env.PATH, process.env.PATH);
  assert.deepEqual([env.OPENAI_API_KEY, env.TOKEN], [undefined, undefined]);
});

// `ps` also tells a process that has ended and has not been collected, which a signal cannot.
const hasEnded = (pid) =>
  /^(Z|$)/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid]).stdout.toString());

/** Like npx: it runs the real program as a child, which here never exits by itself. */
const launcher = (script) => ({
  'launch.cjs': `require('child_process').spawn('node', ['stubborn.mjs'], { stdio: 'inherit' });`,
  'stubborn.mjs': `setInterval(() => {}, 1000);\n${script}`,
});
const LAUNCH = `command = 'node'\nargs = ['launch.cjs']`;

test('a server that ignores its closed input is ended with forkline, launcher and all', async (t) => {
  const notes = new URL('notes-server.js', import.meta.url);
  const files = launcher(`await (await import('${notes}')).startOverStdio();`);
  const { server, reply } = await serveConfig(t, configFor(LAUNCH), files);
  const { pid } = JSON.parse(await reply('notes__inspect'));
  assert.ok(!hasEnded(pid));
  await server.stop();
  await eventually(() => hasEnded(pid));
});

test('a server that died while idle is started again, once for all who wait', async (t) => {
  const { reply } = await transports.stdio(t);
  const pidNow = async () => JSON.parse(await reply('notes__inspect')).pid;
  const first = await pidNow();
  process.kill(first);
  await eventually(() => hasEnded(first));
  const pids = new Set(await Promise.all([pidNow(), pidNow(), pidNow()]));
  assert.ok(pids.size === 1 && !pids.has(first));
});

test('a server ends by itself when forkline is killed', async (t) => {
  const { server, reply } = await transports.stdio(t);
  const { pid } = JSON.parse(await reply('notes__inspect'));
  await server.stop('SIGKILL');
  await eventually(() => hasEnded(pid));
});

test('a server that never answers is a mistake in the file, and is not left running', async (t) => {
  const { env } = await mockModel(t);
  const config = configFor(`${LAUNCH}\nstart_timeout_ms = 1000`);
  // This resolves only once all who share forkline's stderr have ended.
  const said = await refusal(configArgs(t, config, launcher('')), env);
  assert.match(said, /agents\.toml:7: mcp\.notes\.command: .* did not answer within 1s\n$/);
});

test('an HTTP server that is down fails the turn without giving its URL away', async (t) => {
  const { agent, notes, server } = await transports.HTTP(t);
  notes.stop();
  for (const attempt of ['the old session', 'a new one']) {
    const { error } = await agent.send('notes__read');
    assert.match(error.message, /^MCP server 'notes' .*refused/i, attempt);
    assert.ok(!(error.message + server.log()).includes(notes.url));
  }
});

test('a server that refuses the token is reported without it', async (t) => {
  const [{ env }, notes] = [await mockModel(t), await startOverHttp('another')];
  t.after(notes.stop);
  const table = `url = '${notes.url}?key=5ecretInTheUrl'\nheaders.Authorization = 'Bearer \${TOKEN}'`;
  const said = await refusal(configArgs(t, configFor(table)), { ...env, TOKEN });
  assert.match(said, /agents\.toml:7: mcp\.notes\.url: .*401/);
  assert.doesNotMatch(said, /5ecret/);
});
