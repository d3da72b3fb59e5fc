import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';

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

/** Stores a turn with a given reply after `parent`, or as a new chat. Resolves to its id. */
export async function seed(server, parent, question, reply = `Re: ${question}`) {
  const entry = {
    snapshotId: randomUUID(),
    base: parent ? { after: parent } : 'root',
    reply: { role: 'model', content: typeof reply === 'string' ? [{ text: reply }] : reply },
  };
  const input = { message: { role: 'user', content: [{ text: question }] } };
  await call(server, 'fan', { input, entries: [entry] });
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
