import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { binary, MODEL_ARGS } from '../support/index.js';
import { bearer, serveJwt, token } from './access.js';
import { assertExit, eventually, folderWith, mockModel, question, serve } from './support.js';

const chat = (...texts) => ({
  messages: texts.map((content, at) => ({ role: at % 2 ? 'assistant' : 'user', content })),
});
const jsonl = (chats) => chats.map((one) => `${JSON.stringify(one)}\n`).join('');

/** Paths in a new folder that holds `files`, and the arguments that name a store in it. */
function workplace(t, files) {
  const folder = folderWith(t, files);
  const at = (name) => join(folder, name);
  return { folder, at, store: ['--store', at('chats.db')] };
}

test('an import reports what came in and what did not, and a second adds nothing', (t) => {
  const lines = `${jsonl([chat('Hello', 'Hi')])}{"messages": [\n${jsonl([chat('Bye', 'Bye')])}`;
  const { at, store } = workplace(t, { 'chats.txt': lines });
  assertExit(0, /2 new.*2 snapshots added\nCould not read 1:/, 'import', at('chats.txt'), ...store);
  assertExit(0, /0 new, 0 extended, 2 there already/, 'import', at('chats.txt'), ...store);
  const report = JSON.parse(assertExit(0, /^\{/, 'import', at('chats.txt'), '--json', ...store));
  assert.deepEqual([report.unchanged, report.failed], [2, 1]);
});

test('an import of nothing readable fails, and one of a missing file makes no store', (t) => {
  const { at, store } = workplace(t, { 'notes.txt': 'Milk, eggs', 'empty.json': '[]' });
  assertExit(1, /cannot read .*typo\.json/, 'import', at('typo.json'), ...store);
  assert.ok(!existsSync(at('chats.db')));
  assertExit(1, /cannot import .*notes\.txt/, 'import', at('notes.txt'), ...store);
  assertExit(1, /cannot import .*empty\.json/, 'import', at('empty.json'), ...store);
});

test('an import that is killed leaves whole conversations, and the next adds the rest', async (t) => {
  const turns = Array.from({ length: 20 }, (_, at) => `message ${at}`);
  const chats = Array.from({ length: 1200 }, (_, at) => chat(`chat ${at}`, ...turns.slice(1)));
  const { at, store } = workplace(t, { 'chats.jsonl': jsonl(chats) });
  const server = await serve(t, [...MODEL_ARGS, ...store], (await mockModel(t)).env);
  const child = spawn(binary('forkline'), ['import', at('chats.jsonl'), ...store]);
  const closed = once(child, 'close');
  await eventually(async () => (await server.agent().call('/sessions')).sessions.length > 0);
  child.kill('SIGKILL');
  await closed;

  const report = JSON.parse(assertExit(0, /^\{/, 'import', at('chats.jsonl'), '--json', ...store));
  assert.ok(report.added > 0 && report.unchanged > 0, 'it was not cut in the middle');
  assert.deepEqual([report.updated, report.snapshots], [0, report.added * 10]);
  assert.equal(report.added + report.unchanged, chats.length);
});

test('--owner names the user that a token signs in as', async (t) => {
  const { at, store } = workplace(t, { 'chats.jsonl': jsonl([chat('Hello', 'Hi')]) });
  assertExit(0, /1 new/, 'import', at('chats.jsonl'), '--owner', 'ann', ...store);
  const server = await serveJwt(t, [], { store: store[1] });
  assert.deepEqual(await server.titles(bearer(token())), ['Hello']);
  assert.deepEqual(await server.titles(bearer(token({ sub: 'bob' }))), []);
  assertExit(1, /no chats of the owner 'local'/, 'export', '--out', at('none'), ...store);
  assertExit(0, /## User\n\nHello/, 'export', '--format', 'markdown', '--out', '-', '--owner', 'ann', ...store);
});

test('an export of all owners moves each with their share links', async (t) => {
  const { at, store } = workplace(t);
  const [ann, bob] = [bearer(token()), bearer(token({ sub: 'bob' }))];
  const old = await serveJwt(t, [], { store: store[1] });
  const resultOf = async (server, ...call) => (await (await server.post(...call)).json()).result;
  const { snapshotId } = await resultOf(old, '', question('I am Ann'), ann);
  await resultOf(old, '', question('I am Bob'), bob);
  const share = await resultOf(old, '/share', { data: { snapshotId } }, ann);

  assertExit(0, /from 2 conversations/, 'export', '--all-owners', '--out', at('all'), ...store);
  assertExit(1, /all owners/, 'import', at('all'), '--owner', 'bob', '--store', at('new.db'));
  assertExit(0, /2 new/, 'import', at('all'), '--store', at('new.db'));
  const moved = await serveJwt(t, [], { store: at('new.db') });
  assert.deepEqual([await moved.titles(ann), await moved.titles(bob)], [['I am Ann'], ['I am Bob']]);
  const shared = await resultOf(moved, '/getShared', { data: { token: share.token } });
  assert.equal(shared.messages.length, 2);
});

test('an export replaces no database or Genkit store, and no id leads out of its folder', async (t) => {
  const { folder, at, store } = workplace(t);
  const server = await serve(t, [...MODEL_ARGS, ...store], (await mockModel(t)).env);
  await server.agent().send('Hello', { sessionId: '../../../escaped' });
  await server.stop();
  const before = readFileSync(store[1]);
  assertExit(1, /is a database/, 'export', '--out', store[1], ...store);
  assert.deepEqual(readFileSync(store[1]), before);

  const genkit = ['export', '--format', 'genkit', '--out', at('genkit'), ...store];
  assertExit(0, /Replaced 1 id/, ...genkit);
  assertExit(1, /holds a Genkit store already/, ...genkit);
  assert.deepEqual(readdirSync(folder).sort(), ['chats.db', 'genkit']);
  assert.deepEqual(readdirSync(at('genkit')), ['global']);
});
