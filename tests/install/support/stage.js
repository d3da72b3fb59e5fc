// An agent, a browser, and the origin of a site that may call the agent.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { after } from 'node:test';
import express from 'express';
import { launchBrowser } from '../../browser/support/browser.js';
import { MODEL_ARGS, rememberNames, startForkline, startMockModel } from '../../support/index.js';

/** The site's port is chosen first, since each of the two is built or started with the other's. */
async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts them for the rest of the test file. `answer` is the mock model's handler. */
export async function startStage(answer = rememberNames) {
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const model = await startMockModel(answer);
  const args = [...MODEL_ARGS, '--allow-origin', origin];
  const server = await startForkline({ env: model.env, args });
  const browser = await launchBrowser();
  after(() => Promise.all([browser.close(), server.stop(), model.stop()]));

  return {
    model,
    server,
    /** The arguments that have a tool listen at the site's origin, given its name for the host. */
    listenArgs: (hostOption) => [hostOption, '127.0.0.1', '--port', String(port)],

    /** Serves a folder as the site until the test ends. */
    async host(t, folder) {
      const site = express().use(express.static(folder)).listen(port, '127.0.0.1');
      await once(site, 'listening');
      t.after(() => site.close().closeAllConnections());
    },

    /** Opens a page until the test ends. An uncaught error in it fails the test. */
    async open(t, url = origin) {
      const page = await browser.newPage();
      const errors = [];
      page.on('pageerror', (error) => errors.push(error));
      t.after(async () => {
        await page.close();
        if (errors.length > 0) throw errors[0];
      });
      await page.goto(url);
      return page;
    },
  };
}

/** Waits until the elements that match `selector` have exactly these texts. */
export async function shows(page, selector, texts) {
  const read = `[...document.querySelectorAll(${JSON.stringify(selector)})].map((it) => it.textContent)`;
  const expected = JSON.stringify(texts);
  try {
    await page.waitForFunction(`JSON.stringify(${read}) === ${JSON.stringify(expected)}`);
  } catch {
    throw new Error(`${selector} shows ${JSON.stringify(await page.evaluate(read))}, not ${expected}`);
  }
}
