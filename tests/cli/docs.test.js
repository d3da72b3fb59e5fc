// The manual's shell commands and configuration, as they are written. Only addresses and folders are replaced.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { MODEL_ARGS, binary, root, snippets } from '../support/index.js';
import { program, startOverHttp } from './notes-server.js';
import { assertExit, callTools, configArgs, folderWith, mockModel, serve, textOf } from './support.js';

const read = (page) => readFileSync(join(root, 'docs', page), 'utf8').replaceAll('\r\n', '\n');
const scriptsOf = (page) => snippets(`docs/${page}`, 'sh');

/** Runs the shell blocks of a page beside a server on `chats.db`, and resolves to what they print. */
async function run(t, page, files) {
  const [model, cwd] = [await mockModel(t), folderWith(t, files)];
  const server = await serve(t, [...MODEL_ARGS, '--store', join(cwd, 'chats.db')], model.env);
  await server.agent().send('My name is Ada');
  const PATH = dirname(binary('forkline')) + delimiter + process.env.PATH;
  const own = { PATH, HOME: cwd, XDG_DATA_HOME: cwd, no_proxy: '127.0.0.1' };
  const options = { cwd, env: { ...process.env, ...own } };
  const script = scriptsOf(page)
    .join('')
    .replaceAll('http://127.0.0.1:8787', server.url)
    .replaceAll('~/Downloads/', '')
    .replaceAll(/postgres:\S+/g, 'other.db');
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

test('the commands that import and export work', async (t) => {
  const messages = [{ role: 'user', content: 'Hi' }];
  const files = { 'chatgpt-export.zip': JSON.stringify({ messages }) };
  assert.match(await run(t, 'import-export.md', files), /OpenAI messages.*forkline/s);
});

test('the agents in TOML work', async (t) => {
  const [model, tracker] = [await mockModel(t, callTools), await startOverHttp('a-token')];
  t.after(tracker.stop);
  const config = snippets('docs/server.md', 'toml')[0]
    .replace('http://gpu-box:8000', model.url)
    .replace('https://tracker.example.com/mcp', tracker.url);
  const files = {
    'translator.md': 'Translate.',
    'notes-server.js': `import('${pathToFileURL(program)}').then((it) => it.startOverStdio());`,
  };
  const env = { ...model.env, QWEN_KEY: 'a-key', TRACKER_TOKEN: 'a-token' };
  const server = await serve(t, configArgs(t, config, files), env);
  const { message } = await server.agent().send('notes__read; tracker__read');
  assert.equal(textOf(message), 'buy milk; buy milk');
  assert.match(server.log(), /\/api\/translator, on vllm\/qwen3-8b/);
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
