// Calls an agent over `node:http`, which takes far less CPU than `fetch` with many streams open.

import { once } from 'node:events';
import { request } from 'node:http';
import { json } from 'node:stream/consumers';

/** The server answered, and said no. */
export class Rejection extends Error {
  constructor({ status, message }) {
    super(`${status}: ${message}`);
    this.status = status;
  }
}

export const textOf = (message) => message?.content.map((part) => part.text ?? '').join('') ?? '';

/** The input of a turn. */
export const inputOf = (text) => ({ message: { role: 'user', content: [{ text }] } });

async function post(server, path, body) {
  const sent = request(`${server.url}/api/assistant${path}`, { method: 'POST' });
  // Once the response has begun, reading it throws the same error.
  sent.on('error', () => {});
  const [response] = await once(sent.end(JSON.stringify(body)), 'response');
  if (response.statusCode !== 200) throw new Rejection(await json(response));
  return response;
}

/** The result of a unary endpoint. */
export async function call(server, path, data) {
  return (await json(await post(server, path, { data }))).result;
}

/** The frames of a streaming endpoint. Throws if the connection is cut. */
export async function* frames(server, path, body) {
  let unfinished = '';
  for await (const text of (await post(server, path, body)).setEncoding('utf8')) {
    const events = (unfinished + text).split('\n\n');
    unfinished = events.pop();
    for (const event of events) yield JSON.parse(event.slice('data: '.length));
  }
}
