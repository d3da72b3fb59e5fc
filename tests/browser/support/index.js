import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import assert from 'node:assert/strict';
import { after } from 'node:test';
import { startForkline } from '../../support/index.js';
import { App } from './app.js';
import { launchBrowser } from './browser.js';
import { startHost } from './host.js';
import { startSeedableModel } from './seed.js';

export { hold, rememberNames } from '../../support/index.js';
export * from './app.js';
export * from './host.js';
export * from './seed.js';

export const PICK_BUTTONS = 'button[aria-label^=Pick]';

const browser = await launchBrowser();
after(() => browser.close());

/** Waits for a server to start, and stops it when the test ends. */
export async function during(t, starting) {
  const server = await starting;
  t.after(() => server.stop('SIGKILL'));
  return server;
}

/** Opens the app in a fresh browser context, which closes when the test ends. */
export async function open(t, url, viewport) {
  const app = await App.open(browser, url, viewport);
  t.after(() => app.close());
  return app;
}

/** Starts a mock model, and forkline on it. */
export async function serve(t, handler, options) {
  const model = await during(t, startSeedableModel(handler));
  return { model, server: await during(t, startForkline({ env: model.env, ...options })) };
}

/** Starts both, and opens a new chat that asks for `variants` replies. */
export async function start(t, { handler, variants, viewport, ...options } = {}) {
  const { model, server } = await serve(t, handler, options);
  const app = await open(t, server.url, viewport);
  await app.find('#sidebar-toggle');
  if (variants) await app.setVariants(variants);
  return { model, server, app };
}

/** Opens the app behind a host that can cut or refuse its calls. */
export async function startBehindHost(t, handler) {
  const { model, server } = await serve(t, handler);
  const host = await during(t, startHost({ upstream: server.url }));
  const app = await open(t, host.url);
  await app.find('#sidebar-toggle');
  await app.setVariants(1);
  return { app, host, model, server };
}

/** Ends a held call of the model with `text`. */
export function finish(call, text) {
  call.write(text);
  call.end();
}

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** Fails if axe-core finds anything on the page as it is, or if the page scrolls sideways. */
export async function audit({ page }) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(AXE);
  const found = await page.evaluate(async () => {
    const { violations } = await window.axe.run({ preload: false, resultTypes: ['violations'] });
    const frames = document.querySelectorAll('html, .shell, main, .dock, dialog');
    return [
      ...violations.flatMap(({ nodes }) => nodes.map((it) => `${it.html}: ${it.failureSummary}`)),
      ...[...frames].filter((it) => it.scrollWidth > it.clientWidth).map((it) => `${it.tagName} overflows`),
    ];
  });
  assert.deepEqual(found, []);
}
