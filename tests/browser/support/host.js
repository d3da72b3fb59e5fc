import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import express from 'express';
import { root } from '../../support/index.js';

/**
 * Hosts the built app as plain files under `/some/path/`, as any web server would.
 *
 * `agent` is written into the page, as a host does by hand; set it before the page is opened.
 * `/api` is passed on to `upstream`, unless `answers` has a `[status, body]` for that endpoint,
 * or a function that writes the response.
 * `cut()` breaks those connections and refuses new ones, until `mend()`.
 */
export async function startHost({ agent = '/api/assistant', upstream } = {}) {
  const dist = join(root, 'dist');
  const relayed = new Set();
  let isCut = false;
  const app = express();
  app.get('/some/path/', (_, response) => {
    const page = readFileSync(join(dist, 'index.html'), 'utf8');
    response.send(page.replace('content="api/assistant"', `content="${host.agent}"`));
  });
  app.use('/some/path', express.static(dist));
  // As a Genkit server's author would, it opens only Genkit's routes to other origins.
  app.all(/^\/api\/\w+(\/getSnapshot|\/abort)?$/, (incoming, response, next) => {
    response.set({ 'access-control-allow-origin': '*', 'access-control-allow-headers': '*' });
    return incoming.method === 'OPTIONS' ? response.end() : next();
  });
  app.use('/api', (incoming, response) => {
    const answer = host.answers[incoming.path.split('/').at(-1)] ?? [];
    if (typeof answer === 'function') return answer(response.set('x-forkline', '1'));
    const [status, body] = answer;
    if (status) return response.status(status).set('x-forkline', '1').json(body);
    if (isCut) return response.destroy();
    const { method, headers, originalUrl } = incoming;
    const outgoing = request(upstream + originalUrl, { method, headers }, (reply) => {
      reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    });
    incoming.pipe(outgoing).on('error', () => response.destroy());
    relayed.add(response);
    response.on('close', () => relayed.delete(response) && outgoing.destroy());
  });
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  const host = {
    agent,
    origin,
    url: `${origin}/some/path/`,
    answers: {},
    cut() {
      isCut = true;
      relayed.forEach((response) => response.destroy());
    },
    mend: () => (isCut = false),
    stop: () => server.close().closeAllConnections(),
  };
  return host;
}
