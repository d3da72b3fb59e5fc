import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { MODEL_ARGS } from '../support/index.js';
import { assertExit, folderWith, mockModel, serve, textOf } from './support.js';

/** A running server that has stored one turn. */
async function liveStore(t) {
  const [model, folder] = [await mockModel(t), folderWith(t)];
  const [store, copy] = [join(folder, 'chats.db'), join(folder, 'copy.db')];
  const start = (file) => serve(t, [...MODEL_ARGS, '--store', file], model.env);
  const server = await start(store);
  return { store, copy, start, server, ...(await server.agent().send('My name is Ada')) };
}

test('a live store can be checked, and its backup served', async (t) => {
  const { store, copy, start, server, sessionId } = await liveStore(t);
  assertExit(0, /is sound: 1 snapshots/, 'check', '--store', store);
  assertExit(0, /copied/, 'backup', '--store', store, '--out', copy);
  await server.agent().send('My name is Bob', { sessionId });
  assertExit(1, /copy\.db: it exists/, 'backup', '--store', store, '--out', copy);
  assertExit(0, /is sound: 1 snapshots/, 'check', '--store', copy);
  if (process.platform !== 'win32') assert.equal(statSync(copy).mode & 0o777, 0o600);
  const { message } = await (await start(copy)).agent().send('What is my name?', { sessionId });
  assert.equal(textOf(message), 'Your name is Ada.');
});

test('a store that is missing is reported, and not created', (t) => {
  const folder = folderWith(t);
  const store = join(folder, 'typo', 'chats.db');
  assertExit(1, /there is no store at/, 'check', '--store', store);
  assertExit(1, /there is no store at/, 'backup', '--store', store, '--out', join(folder, 'b.db'));
  assert.deepEqual(readdirSync(folder), []);
});

test('a check of a damaged store fails, and names the damaged snapshot', async (t) => {
  const { store, server, snapshotId } = await liveStore(t);
  await server.stop();
  const bytes = readFileSync(store);
  writeFileSync(store, bytes.toString('latin1').replaceAll('completed', 'completex'), 'latin1');
  assertExit(1, new RegExp(snapshotId), 'check', '--store', store);
  writeFileSync(store, bytes.subarray(0, bytes.length / 2));
  assertExit(1, /malformed/, 'check', '--store', store);
});
