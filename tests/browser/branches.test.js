import assert from 'node:assert/strict';
import { test } from 'node:test';
import { MODEL_ARGS } from '../support/index.js';
import { finish, hold, latestTree, numbered, seed, seedChain, start } from './support/index.js';

test('switching after a reload shows the other branch to its end', async (t) => {
  const { app, server } = await start(t);
  const a = await seed(server, null, 'A');
  await seedChain(server, a, ['B', 'B2', 'B3']);
  await app.goto(`${server.url}/?snapshotId=${await seed(server, a, 'C')}`);
  await app.shows('.question .switch', ['2/2']);
  await app.press('Previous edit');
  await app.shows('.bubble', ['A', 'B', 'B2', 'B3']);
  await app.shows('.question .switch', ['1/2']);
});

test('switching back returns to where a branch was left, and keeps the keyboard', async (t) => {
  const { app, server } = await start(t);
  const a = await seed(server, null, 'A');
  const [, b2] = await seedChain(server, a, ['B', 'B2', 'B3']);
  await seed(server, a, 'C');
  await app.goto(`${server.url}/?snapshotId=${b2}`);
  await app.press('Next edit');
  await app.shows('.bubble', ['A', 'C']);
  await app.find('button:focus', 'Next edit');
  await app.page.keyboard.press('Enter');
  await app.shows('.bubble', ['A', 'B', 'B2']);
});

test('one variant of a first message makes one snapshot and no switch', async (t) => {
  const { app, server } = await start(t, { variants: 1 });
  await app.ask('Hi');
  await app.sees('Hi', 'nav');
  await app.reads('Hi', 'You said: Hi');
  await app.counts('.switch, .column', 0);
  const { nodes } = await latestTree(server);
  assert.deepEqual(nodes.map((node) => node.snapshotId), [await app.snapshotId()]);
});

test('a follow-up waits for the reply before it', async (t) => {
  const { app, model, server } = await start(t, { handler: hold, variants: 1 });
  await app.send('First');
  const first = await model.nextCall();
  await app.send('Second');
  await app.shows('.queued .bubble', ['Second']);
  assert.equal(model.calls.length, 0);
  finish(first, 'One');
  const second = await model.nextCall();
  assert.deepEqual(second.messages.slice(-3).map(({ text }) => text), ['First', 'One', 'Second']);
  finish(second, 'Two');
  await app.reads('First', 'One', 'Second', 'Two');
  const { nodes } = await latestTree(server);
  assert.deepEqual(nodes.map((node) => node.parentId), [undefined, nodes[0].snapshotId]);
});

test('edits count on the question, and regenerated or edited replies on the reply', async (t) => {
  const replies = ['First', 'Second', 'Third', 'Fourth'];
  const { app, model } = await start(t, { handler: () => replies.shift(), variants: 1 });
  await app.ask('Old');
  await app.press('Regenerate');
  await app.reads('Old', 'Second');
  await app.shows('.answer .switch', ['2/2']);

  await app.press('Edit reply');
  await app.rewrite('.editor textarea', 'Mine');
  await app.reads('Old', 'Mine');
  await app.shows('.answer .switch', ['3/3']);
  await app.sees('edited', '.facts');
  await app.ask('Next');
  assert.equal(model.calls.at(-1).messages.at(-2).text, 'Mine');

  await app.press('Edit question', '.exchange:first-of-type');
  await app.rewrite('.editor textarea', 'New');
  await app.reads('New', 'Fourth');
  await app.shows('.question .switch', ['2/2']);
  await app.shows('.answer .switch', []);
  await app.press('Previous edit');
  await app.reads('Old', 'Mine', 'Next', 'Third');
  await app.press('Previous reply');
  await app.reads('Old', 'Second');
});

test('stop keeps the partial reply, which can be continued', async (t) => {
  const { app, model } = await start(t, { handler: hold, variants: 1 });
  await app.send('Count');
  const call = await model.nextCall();
  call.write('One, two');
  await app.sees('One, two');
  await app.press('Stop');
  await call.closed;
  await app.sees('Stopped');
  await app.send('Go on');
  assert.equal((await model.nextCall()).messages.at(-2).text, 'One, two');
});

test('a reply that is cut short is an alert, and can be tried again', async (t) => {
  const { app, model } = await start(t, { handler: hold, variants: 1 });
  await app.send('Hi');
  const call = await model.nextCall();
  call.write('Hel');
  await app.sees('Hel');
  call.cut();
  await app.sees('This reply failed', '[role=alert]');
  await app.reload();
  await app.press('Try again');
  finish(await model.nextCall(), 'Hello');
  await app.reads('Hi', 'Hello');
  await app.counts('[role=alert]', 0);
});

test('switching to and fro during a reply does not use up the connections', async (t) => {
  const { app, model, server } = await start(t, { handler: hold, variants: 1 });
  await app.goto(`${server.url}/?snapshotId=${await seed(server, null, 'Hi', 'Old')}`);
  await app.press('Regenerate');
  const call = await model.nextCall();
  call.write('New');
  for (let round = 0; round < 7; round++) {
    await app.reads('Hi', 'New');
    await app.press('Previous reply');
    await app.reads('Hi', 'Old');
    await app.press('Next reply');
  }
  finish(call, 'er');
  await app.reads('Hi', 'Newer');
});

test('a chain limit takes away old forks, and leaves the history and its switches', async (t) => {
  const { app, server } = await start(t, { args: [...MODEL_ARGS, '--max-chain-length', '2'] });
  const ids = await seedChain(server, null, numbered(6));
  await app.goto(`${server.url}/?snapshotId=${await seed(server, ids[4], 'Other')}`);
  await app.shows('.bubble', [...numbered(5), 'Other']);
  await app.shows('.switch', ['2/2']);
  await app.counts('.exchange:first-of-type [aria-label="Fork from here"], [role=alert]', 0);
});
