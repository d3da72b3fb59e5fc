// The manual's shell commands, as they are written. Only addresses and folders are replaced.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { MODEL_ARGS, binary, root } from '../support/index.js';
import { assertExit, folderWith, mockModel, serve } from './support.js';

const read = (page) => readFileSync(join(root, 'docs', page), 'utf8').replaceAll('\r\n', '\n');
const scriptsOf = (page) => Array.from(read(page).matchAll(/^```sh\n(.*?)^```/gms), (it) => it[1]);

/** Runs the shell blocks of a page beside a server on `chats.db`, and resolves to what they print. */
async function run(t, page) {
  const [model, cwd] = [await mockModel(t), folderWith(t)];
  const server = await serve(t, [...MODEL_ARGS, '--store', join(cwd, 'chats.db')], model.env);
  await server.agent().send('My name is Ada');
  const PATH = dirname(binary('forkline')) + delimiter + process.env.PATH;
  const options = { cwd, env: { ...process.env, PATH, no_proxy: '127.0.0.1' } };
  const script = scriptsOf(page).join('').replaceAll('http://127.0.0.1:8787', server.url);
  return (await promisify(execFile)('sh', ['-e', '-c', script], options)).stdout;
}

test('the requests in the HTTP reference work', async (t) => {
  const printed = await run(t, 'http.md');
  assert.match(printed, /You said: Hello!/);
  assert.equal(printed.match(/^data: .*"result".*You said: Name my cat/gm).length, 2);
  assert.match(printed, /"unchanged":3/);
  assert.doesNotMatch(printed, /"error"/);
});

test('the commands that check and back up a store work', async (t) => {
  assert.match(await run(t, 'durability.md'), /chats\.db is sound.*\ncopied .* to copy\.db\n/);
});

test('the command that serves other people works', async (t) => {
  const [command] = scriptsOf('deploying.md');
  const words = command.replace('forkline serve', '').match(/[^\s\\]+/g);
  const folder = folderWith(t);
  const args = words.map((word) => word.replace('/var/lib', folder).replace(':9187', ':0'));
  const server = await serve(t, args, (await mockModel(t)).env);
  assert.equal((await server.agent().send('Hello')).finishReason, 'stop');
});

test('the README names a larger model as the server takes it', async (t) => {
  const [, variable, args] = /^(\w+)=… cargo xtask demo (.*)$/m.exec(read('../README.md'));
  const env = { [variable]: 'a-key', GOOGLE_GEMINI_BASE_URL: (await mockModel(t)).url };
  const server = await serve(t, args.split(' '), env);
  assert.match(server.log(), /\/api\/assistant, on googleai\//);
});

test('the manual names every flag of the server, and no other', () => {
  const flagsIn = (text) => [...new Set(text.match(/(?<![\w-])--[a-z][a-z-]*/g))].sort();
  const flags = flagsIn(assertExit(0, /Usage/, 'serve', '--help')).filter((it) => it !== '--help');
  assert.deepEqual(flagsIn(read('server.md') + read('deploying.md')), flags);
});
