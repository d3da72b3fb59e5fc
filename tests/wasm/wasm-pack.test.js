// Starts the server for crates/remote-agent/tests/browser.rs, and runs that in each browser.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { after, test } from 'node:test';

import { MODEL_ARGS, rememberNames, root, startForkline, startMockModel } from '../support/index.js';

function answer(call) {
  switch (call.prompt) {
    case 'Say which model you are.':
      return `I am ${call.model}.`;
    case 'Never finish.':
      return call.write('Once upon a time');
    case 'Break off.':
      call.write('Half a');
      return call.cut();
    default:
      return rememberNames(call);
  }
}

async function freeAddress() {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  await once(listener.close(), 'close');
  return `127.0.0.1:${port}`;
}

// The server has to be told the test page's origin before that page is served.
const pageAddress = await freeAddress();
const model = await startMockModel(answer);
const args = [...MODEL_ARGS, '--allow-origin', `http://${pageAddress}`];
const server = await startForkline({ args, env: model.env });
after(() => Promise.all([server.stop(), model.stop()]));

const env = {
  ...process.env,
  FORKLINE_TEST_AGENT_URL: `${server.url}/api/assistant`,
  WASM_BINDGEN_TEST_ADDRESS: pageAddress,
  WASM_BINDGEN_TEST_TIMEOUT: '120',
  WASM_BINDGEN_TEST_DRIVER_TIMEOUT: '60',
};

const browsers = { chrome: process.env.FORKLINE_CHROMIUM, firefox: process.env.FORKLINE_FIREFOX };
const installed = Object.keys(browsers).filter((name) => browsers[name]);
assert.notEqual(installed.length, 0, 'no browser was named; run `cargo xtask test wasm`');

for (const browser of installed) {
  test(`the Rust client passes its tests in ${browser}`, async () => {
    const command = ['test', '--headless', `--${browser}`, '--', '--test', 'browser'];
    const cwd = join(root, 'crates', 'remote-agent');
    const [code] = await once(spawn('wasm-pack', command, { cwd, env, stdio: 'inherit' }), 'exit');
    assert.equal(code, 0);
  });
}
