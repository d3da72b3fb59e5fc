// Genkit's client breaks on comments, CRLF and an end without a last frame, and stops by hanging up.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { remoteAgent } from 'genkit/beta/client';
import { callFor, collect, texts, useServer } from '../npm/support.js';
import { startFixtureServer, startForkline } from '../support/index.js';

const world = useServer(startForkline);

test('hanging up cancels the model call, and keeps what was streamed', async () => {
  const agent = remoteAgent({ url: world.url });
  const turn = agent.chat({ sessionId: 'hang-up' }).sendStream('hold hang-up');
  const call = await callFor(world.model, 'hold hang-up');
  call.write('1 ');
  call.write('2');
  for await (const { accumulatedText } of turn.stream) if (accumulatedText === '1 2') turn.abort();
  await call.closed;
  let snapshot;
  while ((snapshot = await agent.getSnapshot({ sessionId: 'hang-up' })).status === 'pending')
    await delay(5);
  assert.deepEqual(
    [snapshot.status, texts(snapshot.state.messages)],
    ['aborted', ['hold hang-up', '1 2']],
  );
});

test('a long silence reaches it as empty chunks', async () => {
  const turn = remoteAgent({ url: world.url }).chat().sendStream('hold silence');
  const call = await callFor(world.model, 'hold silence');
  call.write('a');
  let hasEnded = false;
  for await (const { raw, accumulatedText } of turn.stream) {
    if (hasEnded || accumulatedText !== 'a' || Object.keys(raw).length > 0) continue;
    hasEnded = true;
    call.write('b');
    call.end();
  }
  assert.equal((await turn.response).text, 'ab');
});

test('a model stream that is cut off reaches it as a failed turn', async () => {
  const turn = remoteAgent({ url: world.url }).chat().sendStream('hold cut');
  const call = await callFor(world.model, 'hold cut');
  call.write('a');
  call.cut();
  await assert.rejects(collect(turn.stream), { name: 'AgentError', status: 'UNAVAILABLE' });
});

test('a panic in a turn reaches it as a failed turn, and the server goes on', async (t) => {
  const server = await startFixtureServer();
  t.after(() => server.stop());
  const chat = remoteAgent({ url: `${server.url}/api/assistant` }).chat();
  await assert.rejects(chat.send('panic'), { name: 'AgentError', status: 'INTERNAL' });
  assert.equal((await chat.send('Hello')).text, 'You said: Hello');
});

test('a shutdown ends its turn with a last frame', async () => {
  const server = await startForkline({ env: world.model.env });
  const turn = remoteAgent({ url: `${server.url}/api/assistant` })
    .chat()
    .sendStream('hold shutdown');
  (await callFor(world.model, 'hold shutdown')).write('a');
  await turn.stream[Symbol.asyncIterator]().next();
  const [error] = await Promise.all([turn.response.catch((thrown) => thrown), server.stop()]);
  // A broken connection would be `UNKNOWN`.
  assert.deepEqual([error.name, error.status], ['AgentError', 'UNAVAILABLE']);
});
