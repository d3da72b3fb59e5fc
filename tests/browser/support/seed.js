import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { rememberNames, startMockModel } from '../../support/index.js';

/** The reply to the turn that is being seeded. */
const planned = [];

/** Calls one of the agent's endpoints, and resolves to the body of its answer. */
export async function call(server, endpoint, data) {
  const response = await fetch(`${server.url}/api/assistant/${endpoint}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ data }),
  });
  const body = await response.text();
  assert.equal(response.status, 200, body);
  return body;
}

/** The tree of the session that was last active. */
export async function latestTree(server) {
  const [{ sessionId }] = JSON.parse(await call(server, 'sessions', {})).result.sessions;
  return JSON.parse(await call(server, 'tree', { sessionId })).result;
}

/** Starts a mock model that answers `seed` itself, and leaves all other calls to `handler`. */
export async function startSeedableModel(handler = rememberNames) {
  const model = await startMockModel((request) => {
    if (planned.length === 0) return handler(request);
    model.calls.pop();
    return [planned.pop()];
  });
  return model;
}

/** Stores a turn after `parent`, or as a new chat. The question is a text or parts. */
export async function seed(server, parent, question, reply = `Re: ${question}`) {
  const entry = { snapshotId: randomUUID(), base: parent ? { after: parent } : 'root' };
  const content = Array.isArray(question) ? question : [{ text: question }];
  planned.push(reply);
  await call(server, 'fan', { input: { message: { role: 'user', content } }, entries: [entry] });
  return entry.snapshotId;
}

/** Stores one turn after another, and resolves to their ids. */
export async function seedChain(server, parent, questions, reply) {
  const ids = [];
  for (const question of questions) ids.push(await seed(server, ids.at(-1) ?? parent, question, reply));
  return ids;
}

/** `Q1`, `Q2` and so on. */
export function numbered(count) {
  return Array.from({ length: count }, (_, index) => `Q${index + 1}`);
}
