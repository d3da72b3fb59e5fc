// What our client can do with Genkit's three endpoints alone.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { callFor, remoteAgent, streamed, texts, useServer } from '../npm/support.js';
import { startGenkit } from './genkit-server.js';

const world = useServer(startGenkit);
const freshAgent = () => remoteAgent({ url: world.url });
const responses = (turns) => Promise.all(turns.map(({ response }) => response));

async function assertStored(chat, expected) {
  assert.deepEqual(texts(chat.messages), expected);
  assert.deepEqual(
    texts((await world.agent.getSnapshot(chat.snapshotId)).state.messages),
    expected,
  );
}

test('variants are siblings, and a pick by the early id moves the chat', async () => {
  const chat = freshAgent().chat();
  const first = await chat.send('A');
  const turns = chat.variants('hold variants', 2);
  const earlyId = turns[1].snapshotId;
  for (const reply of ['Miso', 'Biscuit']) {
    const call = await callFor(world.model, 'hold variants');
    call.write(reply);
    call.end();
  }
  const variants = await responses(turns);
  for (const { snapshotId } of variants) {
    assert.equal((await world.agent.getSnapshot(snapshotId)).parentId, first.snapshotId);
  }
  await chat.pick(earlyId);
  assert.deepEqual([chat.snapshotId, turns[1].snapshotId], Array(2).fill(variants[1].snapshotId));
  await chat.send('B');
  await assertStored(chat, [
    'A',
    'You said: A',
    'hold variants',
    variants[1].text,
    'B',
    'You said: B',
  ]);
});

test('variants work as the very first call, also in a named session', async () => {
  for (const init of [{}, { sessionId: 'named' }]) {
    const chat = freshAgent().chat(init);
    const variants = await responses(chat.variants('A', 2));
    await chat.pick(variants[1].snapshotId);
    await assertStored(chat, ['A', 'You said: A']);
    assert.equal(chat.sessionId, init.sessionId ?? variants[1].sessionId);
  }
});

for (const how of ['sent', 'loaded']) {
  test(`regenerate, edit and checkout work on a history that was ${how}`, async () => {
    let chat = freshAgent().chat();
    const [a, b] = [await chat.send('A'), await chat.send('B')];
    if (how === 'loaded') chat = await freshAgent().loadChat({ snapshotId: b.snapshotId });
    const again = await chat.regenerate(b.snapshotId).response;
    assert.notEqual(again.snapshotId, b.snapshotId);
    await assertStored(chat, ['A', 'You said: A', 'B', 'You said: B']);
    await chat.edit(b.snapshotId, 'C').response;
    await assertStored(chat, ['A', 'You said: A', 'C', 'You said: C']);
    await chat.edit(a.snapshotId, 'D').response;
    await assertStored(chat, ['D', 'You said: D']);
    await chat.checkout(b.snapshotId);
    await assertStored(chat, ['A', 'You said: A', 'B', 'You said: B']);
  });
}

test('a chat opened by id has the whole history after a turn', async () => {
  const { snapshotId, sessionId } = await world.agent.chat().send('A');
  for (const init of [{ sessionId }, { snapshotId }]) {
    const chat = freshAgent().chat(init);
    await chat.send('B');
    await assertStored(chat, ['A', 'You said: A', 'B', 'You said: B']);
  }
});

test('a failed or stopped turn leaves no trace in the history', async () => {
  const chat = freshAgent().chat();
  await chat.send('A');
  await assert.rejects(chat.send('fail'));
  await assertStored(chat, ['A', 'You said: A']);
  const turn = chat.sendStream('hold trace');
  (await callFor(world.model, 'hold trace')).write('abc');
  await streamed(turn, 'abc');
  await turn.abort();
  await assertStored(chat, ['A', 'You said: A']);
});

test('a session whose last turn failed goes on from the turn before', async () => {
  const chat = freshAgent().chat();
  await chat.send('A');
  await assert.rejects(chat.send('fail'));
  const loaded = await freshAgent().loadChat({ sessionId: chat.sessionId });
  await loaded.send('B');
  await assertStored(loaded, ['A', 'You said: A', 'B', 'You said: B']);
});

test('a chat has the reply of its detached turn once that has been waited for', async () => {
  const chat = freshAgent().chat();
  await chat.send('A');
  const task = await chat.detach('B');
  await task.wait({ intervalMs: 5 });
  await assertStored(chat, ['A', 'You said: A', 'B', 'You said: B']);
});

test('a send after a detached turn waits for it', async () => {
  const chat = freshAgent().chat();
  await chat.send('A');
  await chat.detach('hold behind');
  const next = chat.send('B');
  const call = await callFor(world.model, 'hold behind');
  setTimeout(() => (call.write('Done'), call.end()), 100);
  await next;
  await assertStored(chat, ['A', 'You said: A', 'hold behind', 'Done', 'B', 'You said: B']);
});

test('a detached turn that fails or is stopped does not cost the history before it', async () => {
  const chat = freshAgent().chat();
  await chat.send('A');
  const failed = await chat.detach('fail');
  assert.equal((await failed.wait({ intervalMs: 5 })).status, 'failed');
  await (await chat.detach('hold stopped')).abort();
  await chat.send('B');
  await assertStored(chat, ['A', 'You said: A', 'B', 'You said: B']);

  // Genkit saves such a snapshot as its own parent, so another client cannot find the way back.
  const loaded = await freshAgent().loadChat(failed.snapshotId);
  await assert.rejects(loaded.send('B'), { status: 'INVALID_ARGUMENT' });
});

const needForkline = {
  'a chosen model': ({ chat }) => chat.send('B', { model: 'mock/a' }),
  lanes: ({ chat }) => chat.lanes(2).send('B')[0].response,
  merge: ({ chat, id }) => chat.merge([id, id]).response,
  editReply: ({ chat, id }) => chat.editReply(id, 'B'),
  replay: ({ chat, id }) => chat.replay({ from: id, to: id }),
  checkoutBranch: ({ chat, id }) => chat.checkoutBranch(id),
  attach: ({ agent, id }) => agent.attach(id).response,
  tree: ({ agent }) => agent.tree('any'),
  sessions: ({ agent }) => agent.sessions(),
  siblings: ({ agent, id }) => agent.siblings([id]),
  compare: ({ agent, id }) => agent.compare(id, id),
  renameSession: ({ agent }) => agent.renameSession('any', 'Title'),
  deleteBranch: ({ agent, id }) => agent.deleteBranch(id),
  deleteSession: ({ agent }) => agent.deleteSession('any'),
};
for (const [name, call] of Object.entries(needForkline)) {
  test(`${name} is UNIMPLEMENTED as a first call or a later one, and the chat stays`, async () => {
    const { snapshotId: id } = await world.agent.chat().send('A');
    for (const agent of [freshAgent(), world.agent]) {
      const chat = agent.chat({ snapshotId: id });
      await assert.rejects(call({ agent, chat, id }), { status: 'UNIMPLEMENTED' });
      assert.equal(chat.snapshotId, id);
    }
  });
}

test('info is undefined', async () => {
  assert.equal(await freshAgent().info(), undefined);
});
