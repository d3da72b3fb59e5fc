import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../support/index.js';
import { startOverHttp } from './notes-server.js';
import { callTools, configArgs, mockModel, serve, textOf } from './support.js';

/** Replies with the system prompt, for 1,000 tokens in and 200 out. */
function sayPrompt(call) {
  call.write(call.messages.find(({ role }) => role === 'system')?.text ?? 'no prompt');
  call.end('stop', { prompt_tokens: 1000, completion_tokens: 200 });
}

const modelsOf = async (agent) => (await agent.call('/info')).models.map(({ name }) => name);

test('two agents have their own prompts, models, settings, costs and chats', async (t) => {
  const [usual, own] = [await mockModel(t, sayPrompt), await mockModel(t, sayPrompt)];
  const config = `
    [agents.writer]
    system = 'Write well.'
    models = ['openai/large', 'openai/small']
    settings = { temperature = 1, max_output_tokens = 300 }

    [agents.critic]
    system_file = 'critic.md'
    models = ['openai/small']

    [models.'openai/large']
    base_url = '${own.url}'
    api_key_env = 'LARGE_KEY'
    prices = { input = 2, output = 10.0 }`;
  const args = configArgs(t, config, { 'critic.md': 'Find fault.' });
  const server = await serve(t, args, { ...usual.env, LARGE_KEY: 'large-key' });
  const [writer, critic] = [server.agent('writer'), server.agent('critic')];
  assert.match(server.log(), /\/api\/writer, on openai\/large, openai\/small\n.*\/api\/critic/);

  const draft = await writer.ask('A poem');
  assert.equal(textOf(draft.message), 'Write well.');
  assert.equal(draft.provenance.cost, 0.004);
  assert.deepEqual(draft.provenance.config, { temperature: 1, maxOutputTokens: 300 });
  assert.equal(own.calls[0].headers.authorization, 'Bearer large-key');

  const review = await critic.ask('This poem');
  assert.equal(textOf(review.message), 'Find fault.');
  assert.equal(review.provenance.cost, undefined);
  assert.equal(usual.calls[0].headers.authorization, 'Bearer mock-key');

  await assert.rejects(critic.ask('Hi', { model: 'openai/large' }), /not allowed/);
  const foreign = await critic.post('/getSnapshot', { data: { snapshotId: draft.snapshotId } });
  assert.equal(foreign.status, 404);
});

test('a configured window leaves old turns out of the request', async (t) => {
  const model = await mockModel(t, () => 'Noted.');
  const config = `agents.assistant.models = ['openai/a']\nmodels.'openai/a'.window = 2000`;
  const agent = (await serve(t, configArgs(t, config), model.env)).agent();
  for (let turn = 0; turn < 6; turn++) await agent.send('word '.repeat(400), { sessionId: 'long' });
  assert.ok(model.calls.at(-1).messages.length < 11);
});

test('--model and --max-chain-length apply to the agents that set none', async (t) => {
  const model = await mockModel(t);
  const config = `[agents.plain]\n[agents.own]\nmodels = ['openai/b']\nmax_chain_length = 3`;
  const flags = ['--model', 'openai/a', '--max-chain-length', '2'];
  const server = await serve(t, [...configArgs(t, config), ...flags], model.env);
  for (const [name, models, length] of [
    ['plain', ['openai/a'], 2],
    ['own', ['openai/b'], 3],
  ]) {
    const agent = server.agent(name);
    assert.deepEqual(await modelsOf(agent), models);
    for (let turn = 0; turn < 5; turn++) await agent.send('Hi', { sessionId: 'chain' });
    assert.equal((await agent.call('/tree', { sessionId: 'chain' })).nodes.length, length);
  }
});

test('an agent without a store hands its state to the client, and no file is made', async (t) => {
  const model = await mockModel(t);
  const config = `agents.assistant = { models = ['openai/a'], store = false }`;
  const server = await serve(t, configArgs(t, config), model.env);
  const { state, snapshotId } = await server.agent().send('My name is Ada');
  assert.equal(snapshotId, undefined);
  const { message } = await server.agent().send('What is my name?', { state });
  assert.equal(textOf(message), 'Your name is Ada.');
  assert.ok(!existsSync(join(server.home, 'forkline')));
});

test('the app talks to `assistant`, or else to the first agent with a store', async (t) => {
  const { env } = await mockModel(t);
  const others = `[agents.stateless]\nstore = false\n[agents.writer]\n[agents.critic]\n`;
  for (const [config, name] of [
    [others, 'writer'],
    [`${others}[agents.assistant]`, 'assistant'],
  ]) {
    const server = await serve(t, [...configArgs(t, config), '--model', 'openai/a'], env);
    const page = await (await fetch(server.url)).text();
    assert.equal(/name="forkline-agent" content="([^"]*)"/.exec(page)?.[1], `api/${name}`);
  }
});

for (const encoding of ['utf8', 'utf16le']) {
  test(`${encoding} files with a byte-order mark and CRLF give the same prompts`, async (t) => {
    const { env } = await mockModel(t, sayPrompt);
    const saved = (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, encoding);
    const config = `[agents.a]\nsystem = """\nSé\nbref"""\n[agents.b]\nsystem_file = 'b.md'\n`;
    const args = configArgs(t, saved(config), { 'b.md': saved('Sé\nbref') });
    const server = await serve(t, [...args, '--model', 'openai/a'], env);
    for (const name of ['a', 'b']) {
      assert.equal(textOf((await server.agent(name).send('Hi')).message), 'Sé\nbref');
    }
  });
}

test('the example in the docs runs', async (t) => {
  const [model, tracker] = [await mockModel(t, callTools), await startOverHttp('tracker-token')];
  t.after(tracker.stop);
  const example = /```toml\r?\n(.*?)```/s
    .exec(readFileSync(join(root, 'docs', 'server.md'), 'utf8'))[1]
    .replace(/^base_url = ".*"/m, `base_url = "${model.url}"`)
    .replace(/^url = ".*"/m, `url = "${tracker.url}"`);
  const notes = new URL('notes-server.js', import.meta.url);
  const args = configArgs(t, example, {
    'notes-server.js': `import('${notes}').then((notes) => notes.startOverStdio());`,
    'translator.md': 'Translate into French.',
  });
  const env = { ...model.env, TRACKER_TOKEN: 'tracker-token', QWEN_KEY: 'qwen-key' };
  const server = await serve(t, args, env);

  const { message } = await server.agent().send('notes__read; tracker__add {"note":"bug"}');
  assert.equal(textOf(message), 'buy milk; added bug');
  assert.deepEqual(await modelsOf(server.agent()), ['openai/gpt-5-mini', 'vllm/qwen3-8b']);
  await server.agent('translator').send('Hello');
  assert.equal(model.calls.at(-1).messages[0].text, 'Translate into French.');
});
