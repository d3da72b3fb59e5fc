// The app as an interface. Each call makes its page ready, and returns the action that is timed.

import { App, WIDE } from '../../tests/browser/support/app.js';
import { textOf } from '../driver.js';
import { timed } from './interfaces.js';

const at = (url, snapshotId) => `${url}/?snapshotId=${snapshotId}`;

async function openChat(app, url, snapshotId) {
  await app.goto(at(url, snapshotId));
  await app.find('main .markdown');
  await app.idle();
}

async function openMap(app, url, snapshotId) {
  await openChat(app, url, snapshotId);
  await app.press('Map');
  await app.find('.cell[aria-current]');
}

async function attach(field, url) {
  const transfer = new DataTransfer();
  const bytes = Uint8Array.from(atob(url.split(',')[1]), (letter) => letter.charCodeAt(0));
  transfer.items.add(new File([bytes], 'noise.png', { type: 'image/png' }));
  field.files = transfer.files;
  field.dispatchEvent(new Event('change'));
}

const sending = (choose) => async (app, url, { snapshotId, message, count, shows }) => {
  await openChat(app, url, snapshotId);
  await choose(app, count);
  for (const { media } of message.content.slice(1)) {
    await app.page.$eval('input[type=file][multiple]', attach, media.url);
    await app.find('.thumbnail');
  }
  await app.page.focus('#composer');
  await app.page.keyboard.sendCharacter(textOf(message));
  return async () => {
    await app.page.keyboard.press('Enter');
    await app.until(
      (part, wanted) => document.querySelector('main[aria-busy=false]')?.textContent.split(part).length > wanted,
      shows,
      count,
    );
  };
};

/** Finding the button is not timed. */
async function clicking(app, selector, name, then) {
  const button = await app.find(selector, name);
  return () => button.evaluate((it) => it.click()).then(then);
}

const CALLS = {
  sessions: (app, url, { shows }) => () => app.goto(url).then(() => app.sees(shows, 'nav li:first-child')),
  history: (app, url, { snapshotId, shows }) => () => app.goto(at(url, snapshotId)).then(() => app.sees(shows)),
  async tree(app, url, { snapshotId, shows }) {
    await openChat(app, url, snapshotId);
    return clicking(app, 'button', 'Map', () => app.sees(shows, '.cell[aria-current]'));
  },
  async compare(app, url, { a, shows }) {
    await openChat(app, url, a);
    return clicking(app, 'main button', 'Compare', () => app.sees(shows, 'dialog ins'));
  },
  async search(app, url, { query, shows }) {
    await app.goto(url);
    await (await app.find('#search')).focus();
    return () => app.page.keyboard.sendCharacter(query).then(() => app.sees(shows, 'nav [role=status]'));
  },
  async export(app, url, { shows }) {
    await app.goto(url);
    await app.press('Export all');
    // The file is made in the page, but kept out of the user's downloads.
    await app.page.evaluate(() => (HTMLAnchorElement.prototype.click = () => {}));
    return clicking(app, 'dialog button', 'forkline', () => app.sees(shows, 'dialog'));
  },
  async import(app, url, { path, shows }) {
    await app.goto(url);
    const field = await app.find('#import-files');
    return () => field.uploadFile(path).then(() => app.sees(shows, '.import .summary'));
  },
  variants: sending((app, count) => app.setVariants(count)),
  lanes: sending((app) => app.page.$eval('input[type=checkbox]', (lanes) => lanes.checked || lanes.click())),
  async replay(app, url, { to, shows }) {
    await openMap(app, url, to);
    await app.press('Replay…');
    await (await app.find('.cell', 'Q0')).evaluate((cell) => cell.click());
    return clicking(app, 'dialog button', 'Replay', () => app.sees(shows, 'main[aria-busy=false]'));
  },
  async delete(app, url, { snapshotId, hides }) {
    await openMap(app, url, snapshotId);
    await app.sees(hides, '.cell[aria-current]');
    await app.press('Delete…');
    const isGone = (part) => document.querySelector('.plane:has([aria-current])')?.textContent.includes(part) === false;
    return clicking(app, 'dialog button', 'Delete', () => app.until(isGone, hides));
  },
};

/** Every call loads the page anew, and waits for the right text in it, so there is no answer to check. */
export const appIn = (browser) => ({
  name: 'app',
  has: (call) => call in CALLS,
  checksItself: true,
  async connect({ url }) {
    const app = new App(await (await browser.createBrowserContext()).newPage());
    await app.page.setViewport(WIDE);
    return {
      time: async (call, request) => timed(await CALLS[call](app, url, request)),
      close: () => app.close(),
    };
  },
});
