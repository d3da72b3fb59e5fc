import assert from 'node:assert/strict';
import { test } from 'node:test';
import { applyPatch, remoteAgent, serve } from './support.js';

const invalid = (message) => ({ name: 'AgentError', status: 'INVALID_ARGUMENT', message });

test('a wrong argument is an error that names it, and nothing is sent', async (t) => {
  const { url, requests } = await serve(t, (response) => response.end());
  const agent = remoteAgent({ url });
  const chat = agent.chat();
  const cyclic = {};
  cyclic.message = cyclic;

  assert.throws(() => remoteAgent(), invalid(/'url'/));
  assert.throws(() => remoteAgent(url), invalid(/'options'/));
  assert.throws(() => remoteAgent({ url, cacheBytes: -1 }), invalid(/'cacheBytes'/));
  assert.throws(() => agent.chat({ snapshotID: 'a' }), invalid(/snapshotID/));
  assert.throws(() => agent.chat('a'), invalid(/'init'/));
  assert.throws(() => agent.attach(), invalid(/'snapshotId'/));
  assert.throws(() => chat.sendStream(7), invalid(/'input'/));
  assert.throws(() => chat.variants('Hi', 1.5), invalid(/'choices'/));
  assert.throws(() => chat.variants('Hi', [{ model: 7 }]), invalid(/'choices'/));
  assert.throws(() => chat.regenerate('a', 'openai/b'), invalid(/'options'/));
  assert.throws(() => chat.merge('a'), invalid(/'snapshotIds'/));
  assert.throws(() => chat.subscribe({}), invalid(/'listener'/));
  for (const input of [
    undefined,
    null,
    [{ text: 'Hi' }],
    { message: 'Hi' },
    { detach: 1n },
    cyclic,
  ]) {
    await assert.rejects(chat.send(input), invalid(/'input'/));
  }
  await assert.rejects(
    chat.send('Hi', { abortSignal: new AbortController() }),
    invalid(/'abortSignal'/),
  );
  await assert.rejects(chat.pick({}), invalid(/'snapshotId'/));
  await assert.rejects(chat.editReply('a'), invalid(/'text'/));
  await assert.rejects(chat.replay({ from: 'a' }), invalid(/`to`/));
  await assert.rejects(chat.loadEarlier('all'), invalid(/'turns'/));
  await assert.rejects(agent.loadChat(), invalid(/'lookup'/));
  await assert.rejects(agent.deleteSession(null), invalid(/'sessionId'/));
  for (const count of [0, 17, 2 ** 31]) {
    await assert.rejects(chat.variants('Hi', count)[0].response, invalid(/from 1 to 16/));
  }
  assert.deepEqual(requests, []);
  assert.deepEqual(chat.messages, []);
});

test('a signal that is aborted already stops the turn before it is sent', async (t) => {
  const { url, requests } = await serve(t, (response) => response.end());
  const chat = remoteAgent({ url }).chat();
  const response = await chat.send('Hi', { abortSignal: AbortSignal.abort() });
  assert.equal(response.finishReason, 'aborted');
  assert.deepEqual([chat.messages, requests], [[], []]);
});

test('applyPatch returns a patched copy', () => {
  const before = { list: [1], keep: 0.24285714285714285 };
  const after = applyPatch(before, [
    { op: 'add', path: '/list/-', value: 2 },
    { op: 'add', path: '/new/deep', value: null },
    { op: 'remove', path: '/absent' },
  ]);
  assert.deepEqual(after, { list: [1, 2], keep: before.keep, new: { deep: null } });
  assert.deepEqual(before.list, [1]);
  assert.deepEqual(applyPatch(undefined, [{ op: 'replace', path: '', value: { a: 1 } }]), { a: 1 });
  assert.equal(applyPatch(undefined, []), undefined);
  const pollute = [{ op: 'add', path: '/__proto__/x', value: 1 }];
  assert.throws(() => applyPatch({}, pollute), invalid(/forbidden/));
});
