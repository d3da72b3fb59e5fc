// Calls an agent over Genkit's protocol, and checks every answer.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';

import { checkReply, newPrompt } from './prose.js';

const SILENCE_LIMIT_MS = 120_000;

/** The text of a message or a chunk. */
export const textOf = (message) => message?.content?.map((part) => part.text ?? '').join('') ?? '';

async function post(url, body, accept) {
  const headers = { 'content-type': 'application/json', accept };
  const call = request(url, { method: 'POST', headers, timeout: SILENCE_LIMIT_MS });
  call.on('timeout', () => call.destroy(new Error(`${url} did not answer`)));
  const [response] = await once(call.end(JSON.stringify(body)), 'response');
  const answer = await text(response);
  assert.equal(response.statusCode, 200, answer);
  return answer;
}

/** The result of a unary endpoint. */
export async function unary(agentUrl, endpoint, data) {
  return JSON.parse(await post(`${agentUrl}/${endpoint}`, { data }, 'application/json')).result;
}

/**
 * Streams a turn after `parent`, or a first turn, and resolves to the parent of the next.
 * With `whole: false`, the server may leave old turns out of what the model is shown.
 */
export async function turn(agentUrl, parent, { prompt = newPrompt(), whole = true } = {}) {
  const data = { message: { role: 'user', content: [{ text: prompt }] } };
  const init = { snapshotId: parent?.snapshotId };
  const stream = await post(agentUrl, { data, init }, 'text/event-stream');
  const lines = stream.trimEnd().split('\n\n');
  const frames = lines.map((line) => JSON.parse(line.slice(line.indexOf('{'))));
  const { result } = frames.at(-1);
  assert.equal(result?.finishReason, 'stop', lines.at(-1));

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
