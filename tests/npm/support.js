import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { after, before } from 'node:test';
import { pathToFileURL } from 'node:url';
import { npmPackage, rememberNames, startForkline, startMockModel } from '../support/index.js';

export const entryUrl = pathToFileURL(join(npmPackage, 'esm', 'node.js')).href;
export const { AgentError, applyPatch, remoteAgent, runFlow, streamFlow } = await import(entryUrl);

/** The text of each message. */
export const texts = (messages) =>
  messages.map(({ content }) => content.map((part) => part.text ?? '').join(''));

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** Resolves to the first view of `chat` that `matches`. */
export async function viewWhere(chat, matches) {
  let unsubscribe;
  const view = await new Promise((resolve) => {
    unsubscribe = chat.subscribe((view) => matches(view) && resolve(view));
  });
  unsubscribe();
  return view;
}

/** Resolves once `turn` has streamed `text`. */
export async function streamed(turn, text) {
  for await (const chunk of turn.stream) if (chunk.accumulatedText === text) return;
  throw new Error(`the turn ended before it had streamed '${text}'`);
}

/** Holds a question that starts with "hold", refuses one with "fail", and answers the rest. */
export function byPrompt(call) {
  if (call.prompt.startsWith('hold')) return undefined;
  if (call.prompt.startsWith('fail')) return call.fail();
  return rememberNames(call);
}

/** Takes the mock model's calls up to the next one for `prompt`, and returns that. */
export async function callFor(model, prompt) {
  for (;;) {
    const call = await model.nextCall();
    if (call.prompt === prompt) return call;
  }
}

/** Runs a server on a mock model for the tests around it. The fields are set once they begin. */
export function useServer(start = startForkline) {
  const world = {};
  before(async () => {
    world.model = await startMockModel(byPrompt);
    world.server = await start({ env: world.model.env });
    world.url = `${world.server.url}/api/assistant`;
    world.agent = remoteAgent({ url: world.url });
  });
  after(async () => {
    await world.server?.stop();
    await world.model.stop();
  });
  return world;
}

/**
 * Serves `respond(response, { path, headers, body })` on loopback until the test ends.
 * Resolves to the agent's URL and the requests so far.
 */
export async function serve(t, respond) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const [path] = request.url.split('?');
    const received = {
      path,
      url: request.url,
      headers: request.headers,
      body: await json(request),
    };
    requests.push(received);
    await respond(response, received);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/api/assistant`, requests };
}

/** Relays to forkline. `cuts(read, request)` may ask for the connection to drop after a read. */
export function relay(t, server, cuts = () => false) {
  return serve(t, async (response, request) => {
    const { accept, 'content-type': type } = request.headers;
    const upstream = await fetch(server.url + request.url, {
      method: 'POST',
      headers: { accept, 'content-type': type },
      body: JSON.stringify(request.body),
    });
    request.bytes = 0;
    response.writeHead(upstream.status, { 'x-forkline': upstream.headers.get('x-forkline') });
    for await (const read of upstream.body) {
      request.bytes += read.length;
      await new Promise((resolve) => response.write(read, resolve));
      if (cuts(Buffer.from(read).toString(), request)) return response.destroy();
    }
    response.end();
  });
}
