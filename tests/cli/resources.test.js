import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { binary, hold, MODEL_ARGS } from '../support/index.js';
import {
  eventually,
  folderWith,
  frameWhere,
  mockModel,
  question,
  serve,
  textOf,
} from './support.js';

const onLinux = { skip: process.platform !== 'linux' && 'it needs prlimit' };
const FULL = /its disk is full/;

/** A server whose writes fail between `fill()` and `free()`, by a limit on file size. */
async function serveOnDisk(t, handler) {
  const [model, store] = [await mockModel(t, handler), join(folderWith(t), 'chats.db')];
  // Otherwise a write past the limit would kill the process, which a full disk does not.
  const launcher = ['sh', '-c', 'trap "" XFSZ; exec "$@"', 'sh'];
  const server = await serve(t, [...MODEL_ARGS, '--store', store], model.env, launcher);
  const limit = (size) => execFileSync('prlimit', [`--pid=${server.pid}`, `--fsize=${size}:`]);
  return {
    model,
    server,
    agent: server.agent(),
    fill: () => limit(0),
    free: () => limit('unlimited'),
    check: () => execFileSync(binary('forkline'), ['check', '--store', store]).toString(),
  };
}

test('a full disk refuses changes, serves reads, and needs no restart', onLinux, async (t) => {
  const { agent, fill, free, check } = await serveOnDisk(t);
  const { sessionId, snapshotId } = await agent.send('My name is Ada');
  const before = await agent.snapshot(snapshotId);
  fill();
  for (const [path, body] of [
    ['', question('My name is Bob', { sessionId })],
    // Larger than SQLite's page cache, so that it fails before its commit.
    ['', question('long '.repeat(1e6), { sessionId })],
    ['/pick', { data: { snapshotId } }],
    ['/deleteSession', { data: { sessionId } }],
  ]) {
    const { status, message } = await (await agent.post(path, body)).json();
    assert.match(message, FULL);
    // Clients retry `UNAVAILABLE` for half a minute, and show this at once.
    assert.equal(status, 'RESOURCE_EXHAUSTED');
  }
  assert.deepEqual(await agent.snapshot(snapshotId), before);
  assert.equal((await agent.call('/tree', { sessionId })).nodes.length, 1);
  free();
  const { message } = await agent.send('What is my name?', { sessionId });
  assert.equal(textOf(message), 'Your name is Ada.');
  assert.match(check(), /is sound: 2 snapshots/);
});

/** A turn whose reply has ended while the disk is full, with the promise of its last frame. */
async function replyOnFullDisk(t) {
  const disk = await serveOnDisk(t, hold);
  const { id, frames } = await disk.agent.stream('Tell a story');
  const call = await disk.model.nextCall();
  disk.fill();
  call.write('Once upon a time');
  call.end();
  return { ...disk, id, end: frameWhere(frames, (frame) => frame.result || frame.error) };
}

test('a reply waits for room, past its lease, and is then stored whole', onLinux, async (t) => {
  const { agent, id, end, free, check } = await replyOnFullDisk(t);
  await eventually(async () => {
    const { status, heartbeatAt } = await agent.snapshot(id);
    assert.equal(status, 'pending');
    return Date.now() - Date.parse(heartbeatAt) > 6000;
  });
  assert.equal(await Promise.race([end, 'not acknowledged']), 'not acknowledged');
  free();
  assert.equal((await end).result.finishReason, 'stop');
  const { status, state } = await agent.snapshot(id);
  assert.deepEqual(
    [status, ...state.messages.map(textOf)],
    ['completed', 'Tell a story', 'Once upon a time'],
  );
  assert.match(check(), /is sound/);
});

test('a reply that waits for room ends in an error at a shutdown', onLinux, async (t) => {
  const { server, end, check } = await replyOnFullDisk(t);
  await eventually(() => server.log().includes('a reply waits to be saved'));
  const [{ result, error }] = await Promise.all([end, server.stop()]);
  assert.equal(result, undefined);
  assert.match(error.message, FULL);
  assert.match(check(), /is sound/);
});

test('a low soft limit on open files does not limit streams', onLinux, async (t) => {
  const model = await mockModel(t, hold);
  const launcher = ['prlimit', '--nofile=64:'];
  const server = await serve(t, [...MODEL_ARGS, '--store', 'memory'], model.env, launcher);
  for (let count = 0; count < 64; count++) {
    const { frames } = await server.agent().stream(`Question ${count}`);
    model.nextCall().then((call) => call.write('Hello'));
    await frameWhere(frames, (frame) => frame.message?.modelChunk);
  }
});
