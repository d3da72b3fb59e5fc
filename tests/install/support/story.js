// What a visitor does with either example, however it was built.
import assert from 'node:assert/strict';
import { shows } from './stage.js';

const MESSAGES = '[aria-label=Messages] li';
const VARIANTS = '[aria-label=Variants] span';

async function send(page, text) {
  await page.locator('input').fill(text);
  await page.keyboard.press('Enter');
}

/** Streams, reloads, picks, restores and goes on. The stage's model must `hold` its calls. */
export async function visitExample(t, { model, open }) {
  const page = await open(t);
  await send(page, 'Name my cat');
  const calls = [await model.nextCall(), await model.nextCall()];
  calls.forEach((call) => call.write('Call her '));
  await shows(page, VARIANTS, ['Call her ', 'Call her ']);

  await page.reload();
  await shows(page, VARIANTS, ['Call her ', 'Call her ']);
  // Either call may be the first variant's, so the page has to tell which is which.
  calls[0].write('<b>Miso</b>');
  await page.locator('::-p-text(Miso)').wait();
  const misoIsFirst = await page.$eval(VARIANTS, (first) => first.textContent.includes('Miso'));
  calls[1].write('Biscuit');
  calls.forEach((call) => call.end());
  const replies = ['Call her <b>Miso</b>', 'Call her Biscuit'];
  if (!misoIsFirst) replies.reverse();
  await shows(page, VARIANTS, replies);

  await page.click('[aria-label=Variants] li:last-child button');
  await shows(page, VARIANTS, []);
  const picked = ['Name my cat', replies[1]];
  await shows(page, MESSAGES, picked);

  const restored = await open(t, await page.evaluate(() => location.href));
  await shows(restored, MESSAGES, picked);
  await shows(restored, VARIANTS, []);
  await send(restored, 'Why?');
  for (const call of [await model.nextCall(), await model.nextCall()]) {
    const history = call.messages.filter(({ role }) => role !== 'system').map(({ text }) => text);
    assert.deepEqual(history, [...picked, 'Why?']);
    call.fail(400, 'no reason');
  }
  await restored.locator('[role=alert]::-p-text(no reason)').wait();

  const lost = await open(t, new URL('?snapshotId=unknown', page.url()).href);
  await lost.locator('[role=alert]::-p-text(unknown)').wait();
}
