import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { MODEL_ARGS } from '../support/index.js';
import { folderWith, mockModel, refusal, serve } from './support.js';

test('start-up prints the address, the models and the store', async (t) => {
  const server = await serve(t, MODEL_ARGS, (await mockModel(t)).env);
  const [, store] = /chats {2}(.*)\n/.exec(server.log());
  assert.ok(server.log().startsWith(`forkline is running at ${server.url}\n`));
  assert.match(server.log(), /\/api\/assistant, on openai\/a, openai\/b\n/);
  assert.ok(store.startsWith(server.home) && existsSync(store), store);
});

/** What the command says to `args`, once it is clear that it made no store. */
async function refusalOf(t, args) {
  const model = await mockModel(t);
  const env = { ...model.env, ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: '' };
  const folder = folderWith(t);
  const said = await refusal([...args, '--store', 'data/chats.db'], env, folder);
  assert.deepEqual(readdirSync(folder), []);
  return said;
}

test('a missing key names its variable', async (t) => {
  assert.match(
    await refusalOf(t, ['--model', 'anthropic/m']),
    /needs a key: set ANTHROPIC_API_KEY/,
  );
});

test('an unknown provider lists the known ones', async (t) => {
  assert.match(
    await refusalOf(t, ['--model', 'acme/m']),
    /`acme\/m` is not a model.*googleai, openai/,
  );
});

test('a busy port points to --listen', async (t) => {
  const busy = new URL((await mockModel(t)).url).host;
  const said = await refusalOf(t, [...MODEL_ARGS, '--listen', busy]);
  assert.ok(said.includes(`cannot listen on ${busy}; choose another address with --listen`), said);
});

test('an address that is not loopback, or has no port, is refused', async (t) => {
  assert.match(
    await refusalOf(t, [...MODEL_ARGS, '--listen', '0.0.0.0:0']),
    /not a loopback address/,
  );
  assert.match(await refusalOf(t, [...MODEL_ARGS, '--listen', '8787']), /is not a HOST:PORT/);
});

/** Puts a store at `path`, with the four bytes at `offset` of its SQLite header changed. */
const storeWithHeader = (offset, number) => async (t, path, env) => {
  await (await serve(t, [...MODEL_ARGS, '--store', path], env)).stop();
  const bytes = readFileSync(path);
  bytes.writeUInt32BE(number, offset);
  writeFileSync(path, bytes);
};

const BAD_STORES = {
  'is a folder': (t, path) => mkdirSync(path),
  'is not a SQLite database': (t, path) => writeFileSync(path, 'Dear diary,\n'.repeat(100)),
  "is another program's database": storeWithHeader(68, 0),
  'has format 99, from a newer forkline': storeWithHeader(60, 99),
};

for (const [problem, create] of Object.entries(BAD_STORES)) {
  test(`a store that ${problem} is refused and left as it was`, async (t) => {
    const [{ env }, folder] = [await mockModel(t), folderWith(t)];
    const path = join(folder, 'chats.db');
    await create(t, path, env);
    const contents = () =>
      readdirSync(folder, { recursive: true, withFileTypes: true }).map((entry) => [
        entry.name,
        entry.isFile() && readFileSync(join(folder, entry.name), 'base64'),
      ]);
    const before = contents();
    const said = await refusal([...MODEL_ARGS, '--store', path], env);
    assert.ok(said.includes(`cannot use ${path} as a store: it ${problem}`), said);
    assert.deepEqual(contents(), before);
  });
}

test('a store URL is refused without its password', async (t) => {
  const args = [...MODEL_ARGS, '--store', 'mysql://me:5ecret@127.0.0.1/chats'];
  const said = await refusal(args, (await mockModel(t)).env);
  assert.match(said, /--store takes/);
  assert.doesNotMatch(said, /5ecret/);
});
