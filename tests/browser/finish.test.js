import assert from 'node:assert/strict';
import { test } from 'node:test';
import { NARROW, WIDE, audit, hold, numbered, seedChain, start } from './support/index.js';
import { RICH_REPLY } from './support/samples.js';

const looks = [
  ['light', WIDE],
  ['dark', NARROW],
];

for (const [scheme, viewport] of looks) {
  test(`axe-core finds nothing and nothing overflows, ${scheme} at ${viewport.width} px`, async (t) => {
    const handler = (call) => (call.prompt === 'Fail' ? call.fail() : [{ reasoning_content: 'Hm' }, RICH_REPLY]);
    const { app } = await start(t, { handler, viewport, variants: 4 });
    await app.page.evaluate((value) => (document.documentElement.style.colorScheme = value), scheme);
    await audit(app);
    await app.setVariants(2);
    await app.ask(`Explain${'!'.repeat(120)}`);
    await audit(app);
    await app.press('Compare');
    await app.find('.difference');
    await audit(app);
    await app.press('Close', 'dialog');
    await app.setVariants(1);
    await app.ask('Fail');
    await app.press('Edit question');
    await audit(app);
    await app.press('Map');
    await app.counts('.cell', 3);
    await audit(app);
    await app.press('Close map');
    await app.press('Sidebar');
    await audit(app);
  });
}

test('Enter sends, unless it has Shift or confirms what an IME has composed', async (t) => {
  const { app, model } = await start(t, { variants: 1 });
  await app.type('ni');
  await app.page.$eval('#composer', (field) => {
    for (const mark of [{ isComposing: true }, { keyCode: 229 }]) {
      field.dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter', bubbles: true, ...mark }));
    }
  });
  await app.page.keyboard.down('Shift');
  await app.page.keyboard.press('Enter');
  await app.page.keyboard.up('Shift');
  await app.ask('hao');
  assert.deepEqual(model.calls.map((call) => call.prompt), ['ni\nhao']);
});

test('Escape closes an editor, unless it drops what an IME has composed', async (t) => {
  const { app } = await start(t, { variants: 1 });
  await app.ask('ni');
  await app.press('Edit question');
  await app.find('.editor textarea');
  await app.page.$eval('.editor textarea', (field) => {
    for (const mark of [{ isComposing: true }, { keyCode: 229 }]) {
      field.dispatchEvent(new KeyboardEvent('keydown', { key: 'Escape', bubbles: true, ...mark }));
    }
  });
  await app.page.type('.editor textarea', 'hao');
  await app.page.keyboard.press('Escape');
  await app.counts('.editor', 0);
});

test('a chat can be held, picked from and forked with the keyboard alone', async (t) => {
  const { app } = await start(t);
  const { keyboard } = app.page;
  async function tabBackTo(name) {
    await keyboard.down('Shift');
    for (let left = 30; (await app.page.evaluate(() => document.activeElement.ariaLabel)) !== name; left--) {
      assert.ok(left > 0, `Tab never reached "${name}"`);
      await keyboard.press('Tab');
    }
    await keyboard.up('Shift');
  }
  for (const text of ['One', 'Two']) {
    await app.find('#composer:focus');
    await keyboard.type(`${text}\n`);
    await app.counts('.column .markdown', 2);
    await app.idle();
    await tabBackTo('Pick variant 2');
    await keyboard.press('Enter');
    await app.counts('.column', 0);
  }
  await tabBackTo('Fork from here');
  await keyboard.press('Enter');
  await app.reads('One', 'You said: One');
  await app.find('#composer:focus');
});

const atEnd = () => {
  const main = document.querySelector('main');
  return main.scrollTop > 0 && main.scrollHeight - main.clientHeight - main.scrollTop < 2;
};

test('scrolling follows a stream only while the reader is at the end', async (t) => {
  const { app, model } = await start(t, { handler: hold, variants: 1 });
  await app.send('Go');
  const call = await model.nextCall();
  async function grow(mark) {
    call.write(`${'Line\n\n'.repeat(40)}${mark}\n\n`);
    await app.sees(mark);
  }
  await grow('First');
  await app.until(atEnd);
  await app.page.$eval('main', (main) => (main.scrollTop = 100));
  await app.find('button', 'Go to the end');
  await grow('Second');
  assert.equal(await app.page.$eval('main', (main) => main.scrollTop), 100);
  await app.press('Go to the end');
  await grow('Third');
  await app.until(atEnd);
});

test('a long chat opens at its end, and grows upwards without moving what is read', async (t) => {
  const { app, server } = await start(t);
  const ids = await seedChain(server, null, numbered(45));
  await app.goto(`${server.url}/?snapshotId=${ids.at(-1)}`);
  await app.shows('.bubble', numbered(45).slice(-20));
  await app.until(atEnd);
  const oldest = await app.find('.bubble', 'Q26');
  const top = await oldest.evaluate((bubble) => {
    bubble.closest('main').scrollTop = 0;
    return bubble.getBoundingClientRect().top;
  });
  await app.counts('.bubble', 40);
  await app.until((bubble, was) => Math.abs(bubble.getBoundingClientRect().top - was) < 2, oldest, top);
  await app.page.$eval('main', (main) => (main.scrollTop = 0));
  await app.shows('.bubble', numbered(45));
  await app.counts('.thread > button', 0);
});
