import assert from 'node:assert/strict';
import { test } from 'node:test';
import { hold, latestTree, numbered, seed, seedChain, start } from './support/index.js';

/** Opens the map on a greeting with two branches, at the end of Bob's. */
async function startAtBob(t, handler) {
  const started = await start(t, { handler });
  const { app, server } = started;
  const hello = await seed(server, null, 'Hello');
  const john = await seed(server, hello, 'My name is John.');
  const bob = await seedChain(server, hello, ['My name is Bob.', 'What is my name?']);
  await app.goto(`${server.url}/?snapshotId=${bob[1]}`);
  await app.press('Map');
  await app.shows('.cell.on-path b', ['Hello', 'My name is Bob.', 'What is my name?']);
  return { ...started, john };
}

const transform = (app) => app.page.$eval('.plane', (plane) => plane.style.transform);
const moves = (app, from) => app.until((old) => document.querySelector('.plane').style.transform !== old, from);

test('the map previews, pans, zooms and goes to a turn', async (t) => {
  const { app, john } = await startAtBob(t);
  const cell = await app.find('.cell', 'My name is John.');
  await cell.hover();
  await app.sees('Re: My name is John.', '.peek');

  const [url, before] = [await app.url(), await transform(app)];
  const { x, y } = await cell.clickablePoint();
  await app.page.mouse.down();
  await app.page.mouse.move(x - 20, y + 60, { steps: 3 });
  await app.page.mouse.up();
  await moves(app, before);
  await app.press('Zoom out');
  await app.until(() => document.querySelector('.plane').style.transform.includes('scale(0.8)'));
  assert.equal(await app.url(), url);

  await cell.click();
  await app.shows('.bubble', ['Hello', 'My name is John.']);
  await app.shows('.cell[aria-current] b', ['My name is John.']);
  assert.equal(await app.snapshotId(), john);

  for (const key of ['ArrowLeft', 'ArrowDown', 'Enter']) await app.page.keyboard.press(key);
  await app.shows('.bubble', ['Hello', 'My name is Bob.', 'What is my name?']);
});

test('the map compares two turns, and replays one branch onto another', async (t) => {
  const { app } = await startAtBob(t);
  await app.press('Compare…');
  await app.click('.cell', 'My name is John.');
  await app.sees('John', 'dialog ins');
  await app.sees('2 turns since they parted', 'dialog');
  await app.press('Close', 'dialog');

  await app.click('.cell', 'What is my name?');
  await app.press('Replay…');
  await app.click('.cell', 'My name is John.');
  await app.press('Replay', 'dialog');
  await app.shows('.bubble', ['Hello', 'My name is John.', 'What is my name?']);
  await app.sees('Your name is John.');
  await app.counts('.cell', 5);
});

test('deleting a branch says how much goes, and moves to what is left', async (t) => {
  const { app, server } = await startAtBob(t);
  await app.page.focus('.canvas');
  await app.page.keyboard.press('ArrowUp');
  await app.press('Delete…');
  await app.sees('“My name is Bob.” will be deleted, with the 1 turn after it', 'dialog');
  await app.press('Delete 2 turns');
  await app.shows('.bubble', ['Hello']);
  await app.shows('.cell b', ['Hello', 'My name is John.']);
  assert.equal(await app.snapshotId(), (await latestTree(server)).nodes[0].snapshotId);
});

test('the map marks running, failed and picked turns', async (t) => {
  const { app, model } = await startAtBob(t, hold);
  await app.send('More');
  await app.counts('.cell [aria-label=Running]', 2);
  (await model.nextCall()).fail();
  await app.counts('.cell [aria-label=Failed]', 1);
  const call = await model.nextCall();
  call.write('Yes');
  call.end();
  await app.idle();
  await app.press('Pick');
  await app.counts('.cell[aria-current] [aria-label=Picked]', 1);
});

test('a long run is folded, and once opened only its cells in view are drawn', async (t) => {
  const { app, server } = await start(t);
  const ids = await seedChain(server, null, numbered(60));
  await app.goto(`${server.url}/?snapshotId=${ids.at(-1)}`);
  await app.press('Map');
  await app.counts('.cell', 3);
  await app.click('.cell', '58 more turns');
  await app.find('.cell', 'Q5');
  assert.ok((await app.page.$$('.cell')).length < 15);
  await app.press('Show where I am');
  await app.find('.cell', 'Q59');
});
