import assert from 'node:assert/strict';
import { getEventListeners } from 'node:events';
import { test } from 'node:test';
import {
  callFor,
  collect,
  relay,
  remoteAgent,
  streamed,
  texts,
  useServer,
  viewWhere,
} from './support.js';

const world = useServer();
const stored = async (id) => (await world.agent.getSnapshot(id)).state.messages;

test('stream and response work destructured, in any order and more than once', async () => {
  const chat = world.agent.chat();
  const { stream, response, abort, snapshotId } = chat.sendStream('Hello');
  assert.equal((await response).snapshotId, snapshotId);
  for (const chunks of [await collect(stream), await collect(stream)]) {
    assert.equal(chunks.map(({ text }) => text).join(''), 'You said: Hello');
    assert.equal(chunks.at(-1).accumulatedText, 'You said: Hello');
    assert.equal(chunks.at(-1).raw.turnEnd.snapshotId, snapshotId);
  }
  assert.equal(await abort(), 'completed');
});

test('a send can choose its model and settings', async () => {
  const options = { model: 'openai/b', config: { temperature: 0.5 } };
  const { provenance } = await world.agent.chat().send('Settings', options);
  const { body } = await callFor(world.model, 'Settings');
  assert.deepEqual([body.model, body.temperature], ['b', 0.5]);
  assert.deepEqual([provenance.model, provenance.config], [options.model, options.config]);
  const unlisted = world.agent.chat().send('Hi', { model: 'openai/unlisted' });
  await assert.rejects(unlisted, { status: 'INVALID_ARGUMENT', message: /unlisted/ });
});

test('a second send waits for the first, and follows its real snapshot', async () => {
  const chat = world.agent.chat();
  const [slow, next] = [chat.send('hold first'), chat.send('B')];
  assert.deepEqual(texts(chat.messages), ['hold first', 'B']);
  const call = await callFor(world.model, 'hold first');
  call.write('Done');
  call.end();
  const { snapshotId } = await next;
  assert.equal((await world.agent.getSnapshot(snapshotId)).parentId, (await slow).snapshotId);
  assert.deepEqual(texts(chat.messages), ['hold first', 'Done', 'B', 'You said: B']);
  assert.deepEqual(chat.messages, await stored(snapshotId));
});

test('a chat opened by id has the whole history after a turn, and a loaded one before', async () => {
  const first = await world.agent.chat().send('A');
  for (const init of [{ snapshotId: first.snapshotId }, { sessionId: first.sessionId }]) {
    const chat = remoteAgent({ url: world.url }).chat(init);
    const response = await chat.send('B');
    assert.deepEqual(texts(chat.messages).slice(0, 3), ['A', 'You said: A', 'B']);
    assert.deepEqual(chat.messages, await stored(response.snapshotId));
    assert.deepEqual(response.messages, chat.messages);
  }
  const loaded = await remoteAgent({ url: world.url }).loadChat({ snapshotId: first.snapshotId });
  assert.deepEqual(texts(loaded.messages), ['A', 'You said: A']);
});

test('an unknown id is undefined to getSnapshot and abort, and NOT_FOUND to the rest', async () => {
  assert.equal(await world.agent.getSnapshot('nope'), undefined);
  assert.equal(await world.agent.abort('unknown'), undefined);
  await assert.rejects(world.agent.loadChat({ snapshotId: 'nope' }), { status: 'NOT_FOUND' });
  await assert.rejects(world.agent.chat().checkout('nope'), { status: 'NOT_FOUND' });
  await assert.rejects(world.agent.chat({ snapshotId: 'nope' }).send('Hi'), {
    status: 'NOT_FOUND',
  });
});

test('a failed turn throws one error from stream and response, and keeps the earlier reply once', async () => {
  const chat = world.agent.chat();
  const good = await chat.send('A');
  const turn = chat.sendStream('fail');
  const error = await collect(turn.stream).catch((thrown) => thrown);
  assert.equal(await turn.response.catch((thrown) => thrown), error);
  assert.match(error.message, /refused/);
  assert.deepEqual([error.snapshotId, chat.snapshotId], [good.snapshotId, good.snapshotId]);
  assert.equal(turn.status, 'failed');
  assert.deepEqual(texts(chat.messages), ['A', 'You said: A']);
});

test('a session whose last turn failed shows the failure, and goes on from the turn before', async () => {
  const chat = world.agent.chat();
  const good = await chat.send('A');
  await assert.rejects(chat.send('fail'));
  const loaded = await remoteAgent({ url: world.url }).loadChat({ sessionId: good.sessionId });
  const { snapshots, turns } = loaded.getView();
  assert.match([...snapshots, ...turns].at(-1).error.message, /refused/);
  const next = await loaded.send('B');
  assert.equal((await world.agent.getSnapshot(next.snapshotId)).parentId, good.snapshotId);
  assert.deepEqual(texts(loaded.messages), ['A', 'You said: A', 'B', 'You said: B']);
});

test('while a send is pending, messages can be read, and it can be stopped and followed', async () => {
  const chat = world.agent.chat();
  const pending = chat.send('hold pending');
  const call = await callFor(world.model, 'hold pending');
  call.write('Part');
  await viewWhere(chat, ({ messages }) => messages.length === 2);
  assert.deepEqual(texts(chat.messages), ['hold pending']);
  const [stop, next] = [chat.abort(), chat.send('Next')];
  assert.equal(await stop, 'pending');
  assert.equal((await pending).finishReason, 'aborted');
  await Promise.all([call.closed, next]);
  assert.deepEqual(texts(chat.messages), ['hold pending', 'Part', 'Next', 'You said: Next']);
});

test('an abort signal cancels the model call, and is let go of when a turn ends', async () => {
  const controller = new AbortController();
  const chat = world.agent.chat();
  await chat.send('A', { abortSignal: controller.signal });
  const turn = chat.sendStream('hold signal', { abortSignal: controller.signal });
  const call = await callFor(world.model, 'hold signal');
  assert.equal(getEventListeners(controller.signal, 'abort').length, 1);
  controller.abort();
  assert.equal((await turn.response).finishReason, 'aborted');
  await call.closed;
});

for (const kind of ['first', 'later']) {
  test(`a ${kind} turn whose connection drops re-attaches, and shows its text once`, async (t) => {
    const prompt = `hold ${kind} drop`;
    let hasCut = false;
    const { url } = await relay(
      t,
      world.server,
      (read) => !hasCut && (hasCut = read.includes('"abc"')),
    );
    const chat = remoteAgent({ url }).chat();
    if (kind === 'later') await chat.send('A');
    const turn = chat.sendStream(prompt);
    const call = await callFor(world.model, prompt);
    call.write('abc');
    await streamed(turn, 'abc');
    call.write('def');
    call.end();
    assert.equal((await collect(turn.stream)).at(-1).accumulatedText, 'abcdef');
    assert.deepEqual(chat.messages.at(-1).content, [{ text: 'abcdef' }]);
    assert.deepEqual([hasCut, world.model.calls], [true, []]);
  });
}

test('a reloaded chat follows the running reply, and its stop cancels the model', async () => {
  const turn = world.agent.chat().sendStream('hold reload');
  const call = await callFor(world.model, 'hold reload');
  call.write('abc');
  await streamed(turn, 'abc');
  const reloaded = await remoteAgent({ url: world.url }).loadChat(turn.snapshotId);
  await viewWhere(reloaded, ({ messages }) => texts(messages).at(-1) === 'abc');
  assert.equal(await reloaded.abort(), 'pending');
  call.write('late');
  await call.closed;
  assert.equal((await turn.response).finishReason, 'aborted');
  assert.deepEqual(texts(reloaded.messages), ['hold reload', 'abc']);
  assert.deepEqual(reloaded.messages, await stored(turn.snapshotId));
});

test('a turn outlives a client that gave up, and is found again by its session', async (t) => {
  const { url } = await relay(t, world.server, (read) => read.includes('"abc"'));
  const chat = remoteAgent({ url, retryBudgetMs: 0 }).chat({ sessionId: 'left' });
  const turn = chat.sendStream('hold left');
  const call = await callFor(world.model, 'hold left');
  call.write('abc');
  await assert.rejects(turn.response, { status: 'UNAVAILABLE' });
  const found = await remoteAgent({ url: world.url }).loadChat({ sessionId: 'left' });
  assert.ok(found.getView().running);
  call.write('def');
  call.end();
  await viewWhere(found, ({ running }) => !running);
  assert.deepEqual(texts(found.messages), ['hold left', 'abcdef']);
  assert.deepEqual(found.messages, await stored(turn.snapshotId));
});

test('attach gives all that was streamed so far, then the rest', async () => {
  const turn = world.agent.chat().sendStream('hold attach');
  const call = await callFor(world.model, 'hold attach');
  call.write('abc');
  await streamed(turn, 'abc');
  const attached = remoteAgent({ url: world.url }).attach(turn.snapshotId);
  await streamed(attached, 'abc');
  call.write('def');
  call.end();
  assert.deepEqual(texts((await attached.response).messages), ['hold attach', 'abcdef']);
});
