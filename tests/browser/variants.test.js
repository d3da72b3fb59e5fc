import assert from 'node:assert/strict';
import { test } from 'node:test';
import { PICK_BUTTONS, finish, hold, latestTree, start } from './support/index.js';

const byModel = ({ model, prompt }) => `${model} on ${prompt}`;

/** Starts a chat whose second column has the second model. */
async function startWithTwoModels(t, handler, variants) {
  const started = await start(t, { handler, variants });
  await (await started.app.find('select', 'Model 2')).select('openai/b');
  return started;
}

test('a number key picks, except while a message is being typed', async (t) => {
  const { app, server } = await startWithTwoModels(t, byModel, 4);
  await app.ask('Hi');
  await app.shows('.column .model', ['a', 'b', 'a', 'a']);
  await app.type('2');
  await app.hasDraft('2');
  await app.counts(PICK_BUTTONS, 4);
  await app.page.keyboard.press('Escape');
  await app.page.keyboard.press('2');
  await app.reads('Hi', 'b on Hi');
  await app.shows('.answer .switch', ['2/4']);
  const picked = (await latestTree(server)).nodes.filter((node) => node.picked);
  assert.deepEqual(picked.map((node) => node.snapshotId), [await app.snapshotId()]);
});

test('sending before picking continues from the marked variant', async (t) => {
  const handler = (call) => (call.model === 'a' && call.prompt === 'Hi' ? call.fail() : byModel(call));
  const { app } = await startWithTwoModels(t, handler);
  await app.ask('Hi');
  await app.sees('the mock model refused', '.column:first-child [role=alert]');
  await app.sees('continue from variant 2');
  await app.shows('.column.next .model', ['b']);
  await app.counts(PICK_BUTTONS, 1);
  await app.ask('More');
  await app.reads('Hi', 'b on Hi', 'More', 'a on More', 'b on More');
  await app.sees('continue from variant 1');
  await app.counts('[role=alert]', 0);
});

test('a reload in mid-reply picks up every variant, and one can be picked as it streams', async (t) => {
  const { app, model } = await startWithTwoModels(t, hold);
  await app.send('Hi');
  const calls = [await model.nextCall(), await model.nextCall()];
  calls.forEach((call) => call.write(call.model));
  await app.reads('Hi', 'a', 'b');
  await app.reload();
  await app.reads('Hi', 'a', 'b');
  calls.forEach((call) => call.write('1'));
  await app.reads('Hi', 'a1', 'b1');
  await app.press('Pick variant 2');
  await app.reads('Hi', 'b1');
  calls.forEach((call) => finish(call, '2'));
  await app.idle();
  await app.reload();
  await app.reads('Hi', 'b12');
});

test('any two variants can be compared word by word, and all merged', async (t) => {
  const handler = ({ model, messages }) => {
    const shown = JSON.stringify(messages);
    if (shown.includes('red') && shown.includes('blue')) return 'A purple cat';
    return model === 'a' ? 'A red cat' : 'A blue cat';
  };
  const { app } = await startWithTwoModels(t, handler, 3);
  await app.ask('Which cat?');
  await app.press('Compare');
  await app.shows('dialog :is(del, ins)', ['red', 'blue']);
  await (await app.find('select', 'Second reply')).select('2');
  await app.shows('dialog .difference', ['A red cat', 'A red cat']);
  await app.page.keyboard.press('Escape');
  await app.counts('dialog', 0);
  await app.press('Merge');
  await app.reads('Which cat?', 'A purple cat');
  await app.sees('merged', '.facts');
  await app.shows('.answer .switch', ['4/4']);
});

test('lanes keep their own histories, also after a reload, until one is picked', async (t) => {
  const { app, model } = await start(t, { handler: byModel });
  await app.ask('Shared');
  await app.click('label', 'Lanes');
  await app.ask('One');
  await app.reload();
  await app.sees('goes to every lane');
  await app.ask('Two');
  const shared = ['Shared', 'a on Shared'];
  await app.reads(...shared, 'One', 'a on One', 'b on One', 'Two', 'a on Two', 'b on Two');
  const asked = model.calls.filter((call) => call.prompt === 'Two');
  const before = asked.map((call) => `${call.model} saw ${call.messages.at(-2).text}`);
  assert.deepEqual(before.toSorted(), ['a saw a on One', 'b saw b on One']);
  await app.press('Pick lane 2');
  await app.reads(...shared, 'One', 'b on One', 'Two', 'b on Two');
  await app.counts('input[type=checkbox]:checked', 0);
  await app.reload();
  await app.reads(...shared, 'One', 'b on One', 'Two', 'b on Two');
});

test('variants that all fail are one alert, and are tried again together', async (t) => {
  let isDown = true;
  const { app } = await start(t, { handler: (call) => (isDown ? call.fail() : 'Back') });
  await app.ask('Hi');
  await app.counts('.column .error', 2);
  await app.counts('[role=alert]', 1);
  await app.counts(PICK_BUTTONS, 0);
  isDown = false;
  await app.press('Try again');
  await app.reads('Hi', 'Back', 'Back');
});

test('a message sent while variants stream settles which one it follows', async (t) => {
  const { app, model } = await startWithTwoModels(t, hold);
  await app.send('Hi');
  const calls = [await model.nextCall(), await model.nextCall()];
  await app.send('More');
  await app.sees('Your message will follow variant 1.');
  await app.counts(`${PICK_BUTTONS}:disabled`, 2);
  calls.forEach((call) => finish(call, call.model));
  await app.reads('Hi', 'a', 'More');
});
