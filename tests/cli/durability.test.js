import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { hold, MODEL_ARGS } from '../support/index.js';
import {
  eventually,
  folderWith,
  frameWhere,
  mockModel,
  question,
  serve,
  textOf,
} from './support.js';

/** A server on a file, and the means to start another on the same one. */
async function serveOnFile(t, handler) {
  const [model, folder] = [await mockModel(t, handler), folderWith(t)];
  const start = () => serve(t, [...MODEL_ARGS, '--store', join(folder, 'chats.db')], model.env);
  return { model, folder, start, server: await start() };
}

/** Starts a turn, and resolves once its first words have reached the client. */
async function midReply(model, server) {
  const turn = await server.agent().stream('Tell a story');
  const call = await model.nextCall();
  call.write('Once upon');
  await frameWhere(turn.frames, (frame) => frame.message?.modelChunk);
  return { ...turn, call };
}

async function assertFailed(server, id, texts) {
  const { status, state } = await server.agent().snapshot(id);
  assert.deepEqual([status, ...state.messages.map(textOf)], ['failed', ...texts]);
}

const resultOf = async (frames) => (await frameWhere(frames, (frame) => frame.result)).result;

test('chats survive a restart, and a clean stop leaves one file', async (t) => {
  const { server, start, folder } = await serveOnFile(t);
  const { sessionId } = await server.agent().send('My name is Ada');
  await server.stop();
  assert.deepEqual(readdirSync(folder), ['chats.db']);
  const { message } = await (await start()).agent().send('What is my name?', { sessionId });
  assert.equal(textOf(message), 'Your name is Ada.');
});

test('a finished turn survives a kill', async (t) => {
  const { server, start } = await serveOnFile(t);
  const { snapshotId } = await server.agent().send('Hi');
  await server.stop('SIGKILL');
  const { status, state } = await (await start()).agent().snapshot(snapshotId);
  assert.deepEqual([status, ...state.messages.map(textOf)], ['completed', 'Hi', 'You said: Hi']);
});

test('a model that is down fails the turn, and the question is kept', async (t) => {
  const { server, model } = await serveOnFile(t);
  await model.stop();
  const { id, frames } = await server.agent().stream('Anyone there?');
  const { finishReason, error } = await resultOf(frames);
  assert.deepEqual([finishReason, error.status], ['failed', 'UNAVAILABLE']);
  assert.match(error.message, /openai\/a/);
  await assertFailed(server, id, ['Anyone there?']);
});

test('a stream that is cut short fails the turn, with its question and its text', async (t) => {
  const { server, model } = await serveOnFile(t, hold);
  const { id, frames, call } = await midReply(model, server);
  call.cut();
  assert.equal((await resultOf(frames)).finishReason, 'failed');
  await assertFailed(server, id, ['Tell a story', 'Once upon']);
});

test('after a kill in mid-reply, the snapshot fails with the text last saved', async (t) => {
  const { server, model, start } = await serveOnFile(t, hold);
  const { id, frames } = await midReply(model, server);
  // A heartbeat saves the text, and the first to follow may have begun before it arrived.
  const beats = new Set();
  await eventually(async () => beats.add((await server.agent().snapshot(id)).heartbeatAt).size > 2);
  await Promise.all([assert.rejects(resultOf(frames)), server.stop('SIGKILL')]);

  const restarted = await start();
  await eventually(async () => (await restarted.agent().snapshot(id)).status !== 'pending');
  await assertFailed(restarted, id, ['Tell a story', 'Once upon']);
});

test('SIGTERM lets a reply finish that ends soon, and takes no new turn', async (t) => {
  const { server, model } = await serveOnFile(t, (call) =>
    call.prompt === 'Hi' ? 'Hi' : undefined,
  );
  const { frames, call } = await midReply(model, server);
  const stopped = server.stop();
  await eventually(async () => (await server.agent().post('', question('Hi'))).status === 503);
  call.write(' a time');
  call.end();
  assert.equal(textOf((await resultOf(frames)).message), 'Once upon a time');
  await stopped;
});

for (const signal of ['SIGTERM', 'SIGINT']) {
  test(`${signal} in mid-reply ends the stream with a result, and keeps the text`, async (t) => {
    const { server, model, start } = await serveOnFile(t, hold);
    const { id, frames } = await midReply(model, server);
    const [result] = await Promise.all([resultOf(frames), server.stop(signal)]);
    assert.deepEqual([result.finishReason, result.error.status], ['failed', 'UNAVAILABLE']);
    await assertFailed(await start(), id, ['Tell a story', 'Once upon']);
  });
}
