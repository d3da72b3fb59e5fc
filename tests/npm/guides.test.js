import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { snippets } from '../support/index.js';
import { entryUrl, useServer } from './support.js';

const world = useServer();

/** Runs the JavaScript of a page as one program, and returns what it printed. */
async function run(page) {
  const program = snippets(page, 'js')
    .join('\n')
    .replace("'remote-agent'", JSON.stringify(entryUrl))
    .replaceAll('http://127.0.0.1:8787', world.server.url);
  const args = ['--input-type=module', '--eval', program];
  return (await promisify(execFile)(process.execPath, args)).stdout;
}

test('the example in the README runs', async () => {
  assert.match(await run('README.md'), /Your name is Bob\./);
});

test('the guide to branching runs', async () => {
  const printed = await run('docs/branching.md');
  assert.match(printed, /^true .*removed.*Bob.*added.*John/s);
  assert.match(printed, /story/);
});

test('the guide to import and export runs', async () => {
  assert.match(await run('docs/import-export.md'), /Hello, Ada\..*Your name is Ada\./s);
});

test('the guide to search runs', async () => {
  assert.match(await run('docs/search.md'), /^How is Creme Brulee made\? You said: How is/m);
});
