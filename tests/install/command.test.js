import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { remoteAgent } from '../npm/support.js';
import { MODEL_ARGS, root, startServerProcess } from '../support/index.js';
import { Project } from './support/project.js';
import { clone, gitUrl, publicCrates } from './support/rust.js';
import { startStage } from './support/stage.js';

// In a shared build folder, `cargo install` would reuse the crates of an earlier commit.
const repository = await clone();
const packages = (await publicCrates(repository)).map((name) => `--package=${name}`);
await repository.run('cargo', ['clean', '--release', ...packages]);

const stage = await startStage();

/** Installs the command, and serves with it from an empty folder until the test ends. */
async function installAndServe(t, env) {
  const home = new Project();
  const args = ['install', '--locked', '--git', gitUrl(root), 'forkline', '--root', home.folder];
  await home.run('cargo', args, { env });
  const server = await startServerProcess(
    join(home.folder, 'bin', 'forkline'),
    ['serve', '--listen', '127.0.0.1:0', '--store', 'chats.db', ...MODEL_ARGS],
    { cwd: new Project().folder, env: stage.model.env },
  );
  t.after(() => server.stop());
  return server;
}

test('the installed command has the app, in which a variant is picked', async (t) => {
  const server = await installAndServe(t);
  const page = await stage.open(t, server.url);
  await page.locator('::-p-aria(Message[role="textbox"])').fill('Hello!');
  await page.keyboard.press('Enter');
  await page.locator('main ::-p-text(You said: Hello!)').wait();
  await page.locator('main button::-p-text(Pick)').click();
  await page.waitForSelector('main button::-p-text(Pick)', { hidden: true });
  await page.reload();
  await page.locator('main ::-p-text(You said: Hello!)').wait();

  const rules = () => Array.from(document.styleSheets, ({ cssRules }) => cssRules.length);
  const counts = await page.evaluate(rules);
  assert.ok(counts.length > 0 && !counts.includes(0));
  const wasm = await page.$eval('[data-wasm]', ({ dataset }) => dataset.wasm);
  const { headers } = await fetch(new URL(wasm, server.url));
  assert.equal(headers.get('content-encoding'), 'gzip');
  assert.doesNotMatch(server.log(), /without its app/);
});

test('without the app it serves the agent, and says how to get the app', async (t) => {
  const server = await installAndServe(t, { FORKLINE_APP: new Project().folder });
  const chat = remoteAgent({ url: `${server.url}/api/assistant` }).chat();
  assert.equal((await chat.send('Hello!')).text, 'You said: Hello!');
  const advice = /without its app.*rustup target add wasm32-unknown-unknown/s;
  assert.match(await (await fetch(server.url)).text(), advice);
  assert.match(server.log(), advice);
});
