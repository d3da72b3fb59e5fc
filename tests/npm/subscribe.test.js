import assert from 'node:assert/strict';
import { test } from 'node:test';
import { callFor, texts, useServer, viewWhere } from './support.js';

const world = useServer();

test('a listener hears the present view at once, then the streaming reply, until it leaves', async () => {
  const chat = world.agent.chat();
  const { subscribe, getView } = chat;
  const seen = [];
  const unsubscribe = subscribe((view) => seen.push(view));
  assert.deepEqual(seen, [getView()]);

  const pending = chat.send('hold view');
  const call = await callFor(world.model, 'hold view');
  call.write('ab');
  const streaming = await viewWhere(chat, ({ messages }) => messages.length === 2);
  assert.deepEqual([texts(streaming.messages), streaming.running], [['hold view', 'ab'], true]);
  assert.equal(streaming.current, streaming.turns[0]);
  assert.deepEqual(texts(chat.messages), ['hold view']);
  call.write('cd');
  call.end();
  await pending;
  assert.equal(seen.at(-1), getView());
  assert.deepEqual([texts(getView().messages), getView().running], [['hold view', 'abcd'], false]);
  assert.deepEqual(texts(streaming.messages), ['hold view', 'ab']);

  const count = seen.length;
  unsubscribe();
  await chat.send('More');
  assert.equal(seen.length, count);
});

test('messages is the same array until it changes, and an old array stays as it was', async () => {
  const chat = world.agent.chat();
  const pending = chat.send('hold array');
  const asked = chat.messages;
  const call = await callFor(world.model, 'hold array');
  call.write('ab');
  await viewWhere(chat, ({ messages }) => messages.length === 2);
  assert.equal(chat.messages, asked);
  call.end();
  const response = await pending;
  assert.deepEqual([asked.length, chat.messages.length], [1, 2]);
  assert.equal(chat.messages[0], asked[0]);
  assert.equal(chat.messages[1], response.message);
});

test('messages keep their identity across a switch to a sibling and back', async () => {
  const chat = world.agent.chat();
  await chat.send('A');
  const { snapshotId } = await chat.send('B');
  const [before, viewBefore] = [chat.messages, chat.getView()];
  await chat.edit(snapshotId, 'C').response;
  assert.equal(chat.messages[1], before[1]);
  assert.equal(chat.getView().snapshots[0], viewBefore.snapshots[0]);
  await chat.checkout(snapshotId);
  for (const messages of [chat.messages, chat.getView().messages]) {
    assert.deepEqual(
      messages.map((message) => before.indexOf(message)),
      [0, 1, 2, 3],
    );
  }
  assert.equal(chat.getView().artifacts, viewBefore.artifacts);
});

test('changing a returned array does not spoil the next one', async () => {
  const chat = world.agent.chat();
  await chat.send('A');
  chat.messages.reverse();
  await chat.send('B');
  assert.deepEqual(texts(chat.messages), ['A', 'You said: A', 'B', 'You said: B']);
});

test('a listener may stop, send and unsubscribe', async () => {
  const chat = world.agent.chat();
  const next = new Promise((resolve) => {
    const unsubscribe = chat.subscribe(({ messages }) => {
      if (messages.length < 2) return;
      unsubscribe();
      chat.abort();
      resolve(chat.send('Next'));
    });
  });
  chat.sendStream('hold reentry');
  (await callFor(world.model, 'hold reentry')).write('Part');
  assert.deepEqual(texts((await next).messages), [
    'hold reentry',
    'Part',
    'Next',
    'You said: Next',
  ]);
});

test('a chat works behind a proxy, as in a reactive store', async () => {
  const reactive = (target) =>
    new Proxy(target, {
      get(...access) {
        const value = Reflect.get(...access);
        return value?.constructor?.name.match(/Handle|Store/) ? reactive(value) : value;
      },
    });
  const chat = reactive(world.agent.chat());
  await chat.send('A');
  assert.deepEqual(texts(chat.messages), ['A', 'You said: A']);
});
