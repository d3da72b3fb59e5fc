// What a long chat and a large map cost in the app, in Chromium.

import { App } from '../../tests/browser/support/app.js';
import { launchBrowser } from '../../tests/browser/support/browser.js';
import { seed, startSeedableModel } from '../../tests/browser/support/seed.js';
import { hold, startForkline } from '../../tests/support/index.js';
import { newPrompt } from '../prose.js';
import { atMost, median, ms, ratioOf, row, table, times } from '../report.js';

const CHUNKS = 100;
const PAN_FRAMES = 120;
const FRAME_MS = 1000 / 60;

const newReply = () => Array.from({ length: 5 }, newPrompt).join('\n\n');
const nextFrame = () => new Promise(requestAnimationFrame);

/** Stores a chat of `turns` turns with `variants` replies each, and resolves to its last id. */
async function grow(server, title, turns, variants = 1) {
  let last;
  for (let turn = 0; turn < turns; turn++) {
    const [parent, question] = [last, turn === 0 ? title : newPrompt()];
    for (let count = 0; count < (turn === 0 ? 1 : variants); count++) {
      last = await seed(server, parent, question, newReply());
    }
  }
  return last;
}

/** The CPU time, in ms, that the page's thread spends on `work()`: script, style and layout. */
async function pageCpu({ page }, work) {
  const session = await page.createCDPSession();
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  async function read() {
    const { metrics } = await session.send('Performance.getMetrics');
    return 1000 * metrics.find(({ name }) => name === 'TaskDuration').value;
  }
  const start = await read();
  await work();
  const used = (await read()) - start;
  await session.detach();
  return used;
}

/** From a click in the sidebar, with nothing cached, until the chat has been painted. */
async function openingTime({ app, server }, title) {
  await app.goto(server.url);
  const link = await app.find('nav a', title);
  return link.evaluate(async (element) => {
    const start = performance.now();
    element.click();
    await new Promise((resolve) => {
      const isDrawn = () => document.querySelector('.markdown p') && resolve();
      new MutationObserver(isDrawn).observe(document.body, { childList: true, subtree: true });
    });
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - start;
  });
}

/** Each chunk is drawn before the next is sent, so that none share a frame. */
async function chunkCpu({ app, server, model }, parent) {
  await app.goto(`${server.url}/?snapshotId=${parent}`);
  await app.find('.markdown p');
  await app.send('Go on');
  const call = await model.nextCall();
  await app.find('.typing');
  const chunks = newReply().match(/.{1,10}/gs).slice(0, CHUNKS);
  const used = await pageCpu(app, async () => {
    for (const chunk of chunks) {
      const before = await app.page.$eval('.exchange:last-of-type', (it) => it.textContent);
      call.write(`${chunk}.`);
      await app.page.evaluate(async (old) => {
        const exchange = document.querySelector('.exchange:last-of-type');
        while (exchange.textContent === old) await new Promise(requestAnimationFrame);
      }, before);
    }
  });
  call.end();
  await app.idle();
  return used / chunks.length;
}

/** Pans up and down by half a row in each frame. */
async function panCpu({ app, server }, tip) {
  await app.goto(`${server.url}/?snapshotId=${tip}`);
  await app.press('Map');
  await app.find('.cell[aria-current]');
  await app.page.evaluate(nextFrame);
  const pan = async (canvas, frames) => {
    for (let frame = 0; frame < frames; frame++) {
      canvas.dispatchEvent(new WheelEvent('wheel', { deltaY: frame % 40 < 20 ? -40 : 40 }));
      await new Promise(requestAnimationFrame);
    }
  };
  return (await pageCpu(app, () => app.page.$eval('.canvas', pan, PAN_FRAMES))) / PAN_FRAMES;
}

export async function app({ load, turns }) {
  const long = 10 * turns;
  table('The app', ['Cost', 'Short', 'Long', 'Times more', 'Target']);
  const model = await startSeedableModel(hold);
  const server = await startForkline({ env: model.env });
  const browser = await launchBrowser();
  try {
    const first = await grow(server, 'Tiny', 1);
    await grow(server, 'Short', 20);
    const last = await grow(server, 'Long', long);
    const maps = [await grow(server, 'Small map', 21, 2), await grow(server, 'Large map', long / 2 + 1, 2)];
    const subject = { app: await App.open(browser, server.url), server, model };
    await subject.app.setVariants(1);

    async function compare(label, measure, sides, rounds, verdict) {
      const samples = [[], []];
      for (let round = 0; round <= rounds; round++) {
        for (const side of [0, 1]) samples[side].push(await measure(subject, sides[side]));
      }
      const [short, large] = samples.map((values) => values.slice(1));
      const { ratio, text } = ratioOf(large, short);
      const outcome = verdict?.(median(large)) ?? atMost(ratio, 1.5, times);
      row(label, ms(median(short)), ms(median(large)), text, outcome);
    }
    const { rounds } = load;
    await compare(`time to open a chat of 20 or ${long} turns`, openingTime, ['Short', 'Long'], 3 * rounds);
    await compare(`CPU for a chunk at turn 2 or ${long + 1}`, chunkCpu, [first, last], rounds);
    const fitsFrame = (cost) => atMost(cost, FRAME_MS, ms);
    await compare(`CPU for a frame of panning, at 41 or ${long + 1} snapshots`, panCpu, maps, rounds, fitsFrame);
  } finally {
    await Promise.all([browser.close(), server.stop(), model.stop()]);
  }
}
