// Retakes the README's picture from a running server with an empty store:
// node tests/browser/screenshot.js http://127.0.0.1:8787

import { join } from 'node:path';
import { root } from '../support/index.js';
import { App } from './support/app.js';
import { launchBrowser } from './support/browser.js';

const VIEWPORT = { width: 1280, height: 700, deviceScaleFactor: 2 };

const browser = await launchBrowser();
try {
  const app = await App.open(browser, process.argv[2], VIEWPORT);
  app.page.setDefaultTimeout(600_000);
  await app.press('Play the Bob and John story');
  await app.counts('.cell', 5);
  await app.idle();
  await app.ask('Suggest one name for my cat, and say why.');
  await app.counts('.cell', 7);
  await app.counts('.spinner', 0);
  // Tall enough to start at the question where the story forks.
  const hidden = await app.page.$eval('.exchange:nth-of-type(2)', (exchange) => {
    const main = exchange.closest('main');
    return Math.round(main.scrollTop - exchange.offsetTop + 14);
  });
  await app.page.setViewport({ ...VIEWPORT, height: VIEWPORT.height + hidden });
  await app.page.screenshot({ path: join(root, 'docs', 'screenshot.png') });
} finally {
  await browser.close();
}
