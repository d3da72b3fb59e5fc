// Calls an agent over Genkit's protocol, and checks every answer.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';

import { checkReply, newPrompt } from './prose.js';

const SILENCE_LIMIT_MS = 120_000;

/** The text of a message or a chunk. */
export const textOf = (message) => message?.content?.map((part) => part.text ?? '').join('') ?? '';

/** Posts `body`, and resolves to the response once its head has arrived. */
export async function open(url, body, accept) {
  const headers = { 'content-type': 'application/json', accept };
  const call = request(url, { method: 'POST', headers, timeout: SILENCE_LIMIT_MS });
  call.on('timeout', () => call.destroy(new Error(`${url} did not answer`)));
  const [response] = await once(call.end(JSON.stringify(body)), 'response');
  if (response.statusCode !== 200) assert.fail(`${response.statusCode}: ${await text(response)}`);
  return response;
}

const post = async (url, body, accept) => text(await open(url, body, accept));

/** The JSON of each event in `stream`. */
export const framesOf = (stream) =>
  stream
    .split('\n\n')
    .filter((event) => event.includes('{'))
    .map((event) => JSON.parse(event.slice(event.indexOf('{'))));

/** The request for a turn after `parent`, or for a first turn. */
export const turnBody = (prompt, parent) => ({
  data: { message: { role: 'user', content: [{ text: prompt }] } },
  init: { snapshotId: parent?.snapshotId },
});

/** The result of a unary endpoint. */
export async function unary(agentUrl, endpoint, data) {
  return JSON.parse(await post(`${agentUrl}/${endpoint}`, { data }, 'application/json')).result;
}

/**
 * Streams a turn after `parent`, or a first turn, and resolves to the parent of the next.
 * With `whole: false`, the server may leave old turns out of what the model is shown.
 */
export async function turn(agentUrl, parent, { prompt = newPrompt(), whole = true } = {}) {
  const stream = await post(agentUrl, turnBody(prompt, parent), 'text/event-stream');
  return checkTurn(stream, prompt, parent, whole);
}

/** Throws unless `stream` is a whole answer to `prompt`, and returns the parent of the next turn. */
export function checkTurn(stream, prompt, parent, whole = true) {
  const frames = framesOf(stream);
  const { result } = frames.at(-1);
  assert.equal(result?.finishReason, 'stop', stream.slice(-500));

  const depth = (parent?.depth ?? 0) + 1;
  const reply = textOf(result.message);
  checkReply(reply, prompt, whole ? depth : undefined);
  assert.equal(frames.map((frame) => textOf(frame.message?.modelChunk)).join(''), reply);
  return { snapshotId: result.snapshotId, sessionId: result.sessionId, depth, prompt, reply, parent };
}

/** Adds `turns` turns after `parent`, one after another, and resolves to the last. */
export async function converse(agentUrl, turns, parent, options) {
  for (let count = 0; count < turns; count++) parent = await turn(agentUrl, parent, options);
  return parent;
}

/** Throws unless `messages` is the history that ends in the turn `last`. */
export function checkHistory(messages, last) {
  assert.equal(messages.length, 2 * last.depth);
  for (let step = last; step; step = step.parent) {
    assert.equal(textOf(messages[2 * step.depth - 2]), step.prompt);
    assert.equal(textOf(messages[2 * step.depth - 1]), step.reply);
  }
}
