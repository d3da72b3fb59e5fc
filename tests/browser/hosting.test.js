import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startGenkit } from '../interop/genkit-server.js';
import { MODEL_ARGS, startMockModel } from '../support/index.js';
import { PICK_BUTTONS, during, open, serve, startHost } from './support/index.js';

test('the binary serves the app with a strict policy, and lets only hashed files be kept', async (t) => {
  const { server } = await serve(t);
  const page = await fetch(server.url);
  const html = await page.text();
  const own = /Content-Security-Policy" content="([^"]*)"/.exec(html)[1];
  assert.match(own, /^default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self';/);
  const narrowed = `${own.replace('connect-src *', "connect-src 'self'")}; frame-ancestors 'none'`;
  assert.equal(page.headers.get('content-security-policy'), narrowed);
  assert.equal(page.headers.get('cache-control'), 'no-cache');
  const head = (name) => fetch(`${server.url}/${name}`, { method: 'HEAD' });
  assert.equal((await head('start.js')).headers.get('cache-control'), 'no-cache');
  const wasm = await head(/data-wasm="\.\/([^"]*)"/.exec(html)[1]);
  assert.equal(wasm.headers.get('content-type'), 'application/wasm');
  assert.match(wasm.headers.get('cache-control'), /immutable/);
  assert.equal((await head('missing.js')).status, 404);
});

test('static files work under any path, and reach only the agent that the host names', async (t) => {
  const host = await during(t, startHost());
  const { server } = await serve(t, undefined, { args: [...MODEL_ARGS, '--allow-origin', host.origin] });
  const other = await during(t, startHost());
  host.agent = `${server.url}/api/assistant`;
  const app = await open(t, host.url);
  await app.ask('Hi');
  await app.press('Pick variant 2');
  await app.reads('Hi', 'You said: Hi');
  assert.ok((await app.url()).startsWith(`${host.url}?snapshotId=`));
  await app.reload();
  await app.reads('Hi', 'You said: Hi');
  assert.deepEqual(app.errors, []);

  app.page.removeAllListeners('console').removeAllListeners('pageerror');
  const refused = await app.page.evaluate((url) => {
    fetch(url, { mode: 'no-cors' }).catch(() => {});
    return new Promise((resolve) => {
      document.addEventListener('securitypolicyviolation', (event) => resolve(event.effectiveDirective));
    });
  }, other.url);
  assert.equal(refused, 'connect-src');
});

test('on a Genkit server at another origin, the app offers only what works there', async (t) => {
  let count = 0;
  const model = await during(t, startMockModel(({ messages }) => `Reply ${++count} to ${messages.length}`));
  const genkit = await during(t, startGenkit(model));
  const { origin } = await during(t, startHost({ upstream: genkit.url }));
  const host = await during(t, startHost({ agent: `${origin}/api/assistant` }));
  const app = await open(t, host.url);
  await app.ask('One');
  await app.counts('[aria-label^=Export]', 0);
  await app.counts(PICK_BUTTONS, 2);
  const picked = await app.page.$eval('.column:last-child .markdown', (it) => it.textContent);
  await app.shows('.offer-bar button, nav, select, #map-toggle', ['']);
  await app.press('Pick variant 2');
  await app.setVariants(1);
  await app.ask('Two');
  await app.press('Regenerate');
  await app.reads('One', picked, 'Two', 'Reply 4 to 3');
  await app.idle();
  await app.reload();
  await app.reads('One', picked, 'Two', 'Reply 4 to 3');
  await app.press('Edit question');
  await app.rewrite('.editor textarea', 'Three');
  await app.reads('One', picked, 'Three', 'Reply 5 to 3');
  await app.counts('[aria-label="Edit reply"], .switch, [role=alert]', 0);
  await app.press('New chat');
  await app.shows('.welcome button', ['Play the Bob and John story']);
});
