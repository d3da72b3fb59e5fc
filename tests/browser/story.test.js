import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { startForkline } from '../support/index.js';
import { PICK_BUTTONS, during, finish, open, rememberNames, start } from './support/index.js';

const HELLO = ['Hello!', 'You said: Hello!'];
const named = (name) => [
  `My name is ${name}.`,
  `You said: My name is ${name}.`,
  'What is my name?',
  `Your name is ${name}.`,
];

test('two branches keep their own names, and a link outlives the server', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'forkline-'));
  const store = join(folder, 'chats.db');
  const handler = (call) => (call.prompt === 'Name my cat' ? undefined : rememberNames(call));
  const { app, model, server } = await start(t, { handler, store, variants: 1 });

  await app.ask('Hello!');
  await app.ask('My name is Bob.');
  await app.ask('What is my name?');
  await app.reads(...HELLO, ...named('Bob'));
  const bob = await app.url();

  await app.press('Fork from here', '.exchange:first-of-type');
  await app.reads(...HELLO);
  await app.ask('My name is John.');
  await app.ask('What is my name?');
  await app.reads(...HELLO, ...named('John'));

  model.calls.length = 0;
  await app.setVariants(2);
  await (await app.find('select', 'Model 2')).select('openai/b');
  await app.send('Name my cat');
  const calls = [await model.nextCall(), await model.nextCall()];
  const [first, second] = calls.toSorted((a, b) => a.model.localeCompare(b.model));
  first.write('Mi');
  second.write('Bis');
  await app.shows('.column .markdown', ['Mi', 'Bis']);
  finish(first, 'so');
  finish(second, 'cuit');
  await app.idle();
  await app.press('Pick variant 2');
  await app.counts(PICK_BUTTONS, 0);
  await app.setVariants(1);
  await app.ask('Thanks');
  const history = [...HELLO, ...named('John'), 'Name my cat', 'Biscuit', 'Thanks', 'You said: Thanks'];
  await app.reads(...history);

  await server.stop();
  await during(t, startForkline({ env: model.env, store, port: server.port }));
  const elsewhere = await open(t, await app.url());
  t.after(() => rmSync(folder, { recursive: true }));
  await elsewhere.reads(...history);
  await elsewhere.goto(bob);
  await elsewhere.reads(...HELLO, ...named('Bob'));
});

test('the parts of the page have the names that keyboards and screen readers rely on', async (t) => {
  const { app } = await start(t);
  const count = async (selector) => (await app.page.$$(`::-p-aria(${selector})`)).length;
  await app.ask('Pick a message');
  await app.sees('Pick a message', 'nav');
  assert.equal(await count('[role="main"]'), 1);
  assert.equal(await count('[role="textbox"]'), 1);
  assert.equal(await count('Message[role="textbox"]'), 1);
  assert.equal(await count('[role="alert"]'), 0);
  const picks = () =>
    app.page.$$eval('button', (all) =>
      all.map((it) => it.ariaLabel ?? it.textContent).filter((name) => /pick/i.test(name)),
    );
  assert.deepEqual(await picks(), ['Pick variant 1', 'Pick variant 2']);
  await app.press('Pick variant 1');
  await app.counts('.column', 0);
  assert.deepEqual(await picks(), []);
});

test('back and forward retrace each step', async (t) => {
  const { app } = await start(t, { variants: 1 });
  await app.ask('One');
  await app.ask('Two');
  await app.back();
  await app.reads('One', 'You said: One');
  await app.back();
  await app.find('.welcome');
  assert.equal(await app.snapshotId(), null);
  await app.forward();
  await app.reads('One', 'You said: One');
  await app.forward();
  await app.reads('One', 'You said: One', 'Two', 'You said: Two');
});

test('an unknown snapshot is an alert with a way forward', async (t) => {
  const { app, server } = await start(t);
  await app.goto(`${server.url}/?snapshotId=nowhere`);
  await app.sees('nowhere', '[role=alert]');
  assert.equal(await app.snapshotId(), 'nowhere');
  await app.press('Start a new chat');
  await app.counts('[role=alert]', 0);
  assert.equal(await app.snapshotId(), null);
});

test('the empty chat plays the story in one click', async (t) => {
  const { app } = await start(t);
  await app.press('Play the Bob and John story');
  await app.reads(...HELLO, ...named('John'));
  await app.sees('Your name is Bob.', '.map');
  await app.press('Previous edit');
  await app.reads(...HELLO, ...named('Bob'));
});
