// The built package in a browser, from another origin than the agent's and with no bundler.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { after, before, test } from 'node:test';
import express from 'express';
import { launchBrowser } from '../browser/support/browser.js';
import { MODEL_ARGS, npmPackage, startForkline } from '../support/index.js';
import { useServer } from './support.js';

const site = express()
  .get('/', (_, response) => response.send('<!doctype html><title>Page</title>'))
  .use(express.static(npmPackage))
  .listen(0, '127.0.0.1');
await once(site, 'listening');
const origin = `http://127.0.0.1:${site.address().port}`;
const args = [...MODEL_ARGS, '--allow-origin', origin];
const world = useServer(({ env }) => startForkline({ env, args }));

let browser;
before(async () => (browser = await launchBrowser()));
after(async () => {
  await browser?.close();
  site.close().closeAllConnections();
});

const main = `import { remoteAgent } from '${origin}/esm/index.js';`;
const slim = `
  import { init, remoteAgent } from '${origin}/esm/slim.js';
  await init('${origin}/remote-agent.wasm');`;

/** Runs variants and a pick after `setUp`, and resolves to the text that the module reports. */
async function runModule(setUp, inWorker) {
  const source = `${setUp}
    const chat = remoteAgent({ url: '${world.url}' }).chat();
    await chat.send('My name is Bob.');
    const [, second] = chat.variants('What is my name?', 2);
    await chat.pick(second.snapshotId);
    postMessage((await second.response).text);`;
  const page = await browser.newPage();
  await page.goto(origin);
  const start = (source, inWorker) =>
    new Promise((resolve, reject) => {
      const src = URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
      const script = Object.assign(document.createElement('script'), { type: 'module', src });
      const scope = inWorker ? new Worker(src, { type: 'module' }) : window;
      scope.onmessage = ({ data }) => resolve(data);
      scope.onerror = script.onerror = (error) => reject(new Error(error.message ?? error));
      if (!inWorker) document.head.append(script);
    });
  return page.evaluate(start, source, inWorker);
}

test('a module script runs a turn', async () => {
  assert.equal(await runModule(main, false), 'Your name is Bob.');
});

test('a worker runs a turn', async () => {
  assert.equal(await runModule(main, true), 'Your name is Bob.');
});

test('the slim entry point fetches the plain wasm file', async () => {
  assert.equal(await runModule(slim, false), 'Your name is Bob.');
});
