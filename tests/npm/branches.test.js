import assert from 'node:assert/strict';
import { test } from 'node:test';
import { callFor, relay, remoteAgent, texts, useServer } from './support.js';

const world = useServer();
const responses = (turns) => Promise.all(turns.map(({ response }) => response));
const ids = (items) => items.map(({ snapshotId }) => snapshotId);
const questions = (messages) => texts(messages.filter(({ role }) => role === 'user'));

async function chatOf(...inputs) {
  const chat = world.agent.chat();
  const made = [];
  for (const input of inputs) made.push((await chat.send(input)).snapshotId);
  return [chat, ...made];
}

test('a picked variant becomes the head, and the chat goes on from it', async () => {
  const [chat] = await chatOf('A');
  const turns = chat.variants('Name my cat', ['openai/a', { model: 'openai/b' }]);
  const models = (await responses(turns)).map(({ provenance }) => provenance.model);
  assert.deepEqual(models, ['openai/a', 'openai/b']);
  const reloaded = await remoteAgent({ url: world.url }).loadChat({ sessionId: chat.sessionId });
  assert.deepEqual(ids(reloaded.getView().turns), ids(turns));

  await chat.pick(turns[1].snapshotId);
  const { head, nodes } = await world.agent.tree(chat.sessionId);
  assert.equal(head, turns[1].snapshotId);
  assert.deepEqual(ids(nodes.filter(({ picked }) => picked)), [head]);
  assert.deepEqual(chat.getView().turns, []);
  assert.equal((await world.agent.getSnapshot((await chat.send('B')).snapshotId)).parentId, head);
});

test('regenerating makes variants and editing makes edits', async () => {
  const [chat, , b] = await chatOf('A', 'B');
  const again = await chat.regenerate(b, { model: 'openai/b' }).response;
  const more = await responses(chat.regenerateVariants(b, 2));
  const written = await chat.editReply(b, 'By hand');
  assert.deepEqual(texts(chat.messages).slice(2), ['B', 'By hand']);
  const edited = await chat.edit(b, 'C').response;
  assert.deepEqual(questions(chat.messages), ['A', 'C']);
  const [firstOfTwo, secondOfTwo] = await responses(chat.editVariants(b, 'D', 2));

  const [ofB, ofD] = await world.agent.siblings([b, firstOfTwo.snapshotId]);
  assert.equal(again.provenance.model, 'openai/b');
  assert.deepEqual(ids(ofB.variants), [b, ...ids([again, ...more, written])]);
  assert.deepEqual(ids(ofB.edits), [b, ...ids([edited, secondOfTwo])]);
  assert.deepEqual(ids(ofD.variants), ids([firstOfTwo, secondOfTwo]));
});

test('a merge adds one reply that was made from its variants', async () => {
  const chat = world.agent.chat();
  const variants = ids(chat.variants('Merge these', 2));
  const { provenance, messages } = await chat.merge(variants, { model: 'openai/b' }).response;
  assert.deepEqual(
    [provenance.origin, provenance.model, provenance.sources],
    ['merge', 'openai/b', variants],
  );
  assert.deepEqual([messages.length, questions(messages)], [2, ['Merge these']]);
});

test('lanes keep their own histories, and are found again after a reload', async () => {
  const chat = world.agent.chat();
  assert.equal(chat.currentLanes(), undefined);
  const first = await responses(
    chat.lanes([{ model: 'openai/a' }, { model: 'openai/b' }]).send('A'),
  );
  const reloaded = await remoteAgent({ url: world.url }).loadChat({ sessionId: chat.sessionId });
  const lanes = reloaded.currentLanes();
  assert.deepEqual(
    lanes.choices.map(({ model }) => model),
    ['openai/a', 'openai/b'],
  );
  await responses(lanes.send('B'));
  const { hasLanes, turns } = reloaded.getView();
  assert.ok(hasLanes);
  assert.deepEqual(
    turns.map(({ parentId }) => parentId),
    ids(first),
  );
  assert.deepEqual(
    turns.map(({ history }) => history),
    first.map(({ messages }) => messages),
  );
});

test('a replay asks the questions again on another base and model', async () => {
  const [chat, , from, to] = await chatOf('My name is Bob.', 'B', 'What is my name?');
  await chat.checkoutStart();
  const { snapshotId: onto } = await chat.send('My name is John.');
  const leaf = await chat.replay({ from, to, onto, model: 'openai/b' });
  assert.deepEqual([leaf.text, leaf.provenance.model], ['Your name is John.', 'openai/b']);
  assert.deepEqual(questions(chat.messages), ['My name is John.', 'B', 'What is my name?']);
});

test('compare gives the common ancestor and the words that differ', async () => {
  const [chat, a, b] = await chatOf('A', 'cats');
  const { snapshotId } = await chat.edit(b, 'dogs').response;
  const { ancestorId, diff } = await world.agent.compare(b, snapshotId);
  assert.equal(ancestorId, a);
  assert.deepEqual(
    diff.filter(({ kind }) => kind !== 'same'),
    [
      { kind: 'removed', text: 'cats' },
      { kind: 'added', text: 'dogs' },
    ],
  );
});

test('checkoutBranch goes down to the latest work, and restore to the head', async () => {
  const [chat, , b, c] = await chatOf('A', 'B', 'C');
  const edited = await chat.edit(b, 'Other').response;
  await chat.checkoutBranch(b);
  assert.equal(chat.snapshotId, c);
  await chat.restore({ sessionId: chat.sessionId });
  assert.equal(chat.snapshotId, edited.snapshotId);
});

test('a switch to a sibling fetches that snapshot alone, and only the first time', async (t) => {
  const [source, ...made] = await chatOf(
    ...Array.from({ length: 20 }, (_, n) => `${n} ${'x'.repeat(200)}`),
  );
  const other = (await source.regenerate(made.at(-1)).response).snapshotId;
  const { url, requests } = await relay(t, world.server);
  const chat = await remoteAgent({ url }).loadChat(made.at(-1));
  requests.length = 0;
  for (const id of [other, made.at(-1), other]) await chat.checkout(id);
  assert.equal(chat.messages.length, 40);
  assert.equal(requests.length, 1);
  assert.ok(requests[0].bytes < 3000, `${requests[0].bytes} bytes`);
});

test('a long history opens from its end, and pages backwards', async () => {
  const [source] = await chatOf('A', 'B', 'C', 'D', 'E');
  const chat = await remoteAgent({ url: world.url }).loadChat(
    { sessionId: source.sessionId },
    { turns: 2 },
  );
  assert.deepEqual([questions(chat.messages), chat.getView().hasEarlier], [['D', 'E'], true]);
  await chat.loadEarlier(1);
  assert.deepEqual(questions(chat.messages), ['C', 'D', 'E']);
  await chat.loadEarlier(10);
  assert.deepEqual([chat.messages, chat.getView().hasEarlier], [source.messages, false]);
});

test('sessions are listed by page, renamed and deleted', async () => {
  const [[older], [newer]] = [await chatOf('Older'), await chatOf('Newer')];
  assert.equal(await world.agent.renameSession(newer.sessionId, 'Renamed'), undefined);
  const page = await world.agent.sessions({ limit: 1 });
  const next = await world.agent.sessions({ limit: 1, after: page.next });
  assert.deepEqual(
    [...page.sessions, ...next.sessions].map(({ title }) => title),
    ['Renamed', 'Older'],
  );
  await world.agent.deleteSession(newer.sessionId);
  assert.equal((await world.agent.sessions()).sessions[0].sessionId, older.sessionId);
  assert.deepEqual([newer.messages, newer.sessionId], [[], undefined]);
});

test('a search gives marked snippets by page, and refuses what is no query', async () => {
  const [chat, first, second] = await chatOf('Crème <b>brûlée</b>', 'More creme, and nothing but');
  const page = await world.agent.search('CREME', { limit: 1 });
  const rest = await world.agent.search('crem', { prefix: true, after: page.next });
  const asked = [...page.hits, ...rest.hits].filter(({ role }) => role === 'user');
  assert.deepEqual([ids(asked), rest.next], [[first, second], undefined]);
  assert.equal(asked[0].sessionId, chat.sessionId);
  assert.deepEqual(asked[0].snippet, [
    { text: 'Crème', marked: true },
    { text: ' <b>brûlée</b>', marked: false },
  ]);
  for (const query of [undefined, 7, 'x'.repeat(501)]) {
    await assert.rejects(world.agent.search(query), { status: 'INVALID_ARGUMENT' });
  }
});

test('deleting a branch stops its turn, and moves the chat up', async () => {
  const [chat, a, b] = await chatOf('A', 'B');
  const running = chat.sendStream('hold delete');
  const call = await callFor(world.model, 'hold delete');
  const deleted = await world.agent.deleteBranch(b);
  assert.deepEqual(deleted.snapshotIds.toSorted(), [b, running.snapshotId].toSorted());
  await Promise.allSettled([call.closed, running.response]);
  assert.deepEqual([chat.snapshotId, questions(chat.messages)], [a, ['A']]);
});

test('info lists the models', async () => {
  const { name, models } = await world.agent.info();
  assert.deepEqual(
    [name, models.map((model) => model.name)],
    ['assistant', ['openai/a', 'openai/b']],
  );
});
