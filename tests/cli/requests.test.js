import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { MODEL_ARGS } from '../support/index.js';
import { eventually, mockModel, question, serve } from './support.js';

const HELLO = JSON.stringify(question('Hello'));
const PAGE = 'http://localhost:5173';

/** A server, and a way to send it requests with headers that `fetch` would not allow. */
async function start(t, flags = []) {
  const model = await mockModel(t);
  const server = await serve(t, [...MODEL_ARGS, '--store', 'memory', ...flags], model.env);
  async function send({ path = '/api/assistant', method = 'POST', headers, body } = {}) {
    const sent = request(server.url + path, { method, headers, agent: false });
    const [response] = await once(sent.end(body ?? (method === 'POST' ? HELLO : '')), 'response');
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }
  return { model, server, send };
}

test('only a loopback name is answered, on any port', async (t) => {
  const { send, model } = await start(t);
  for (const host of ['rebound.example', 'localhost.example:80', '127.0.0.1.example']) {
    assert.equal((await send({ headers: { host } })).status, 403, host);
    assert.equal((await send({ path: '/', method: 'GET', headers: { host } })).status, 403, host);
  }
  assert.equal(model.calls.length, 0);
  for (const host of ['localhost:3000', '127.0.0.1', '[::1]:8787']) {
    assert.equal((await send({ headers: { host } })).status, 200, host);
  }
});

test('a page from another origin is refused, and its own is not', async (t) => {
  const { send, server, model } = await start(t);
  for (const origin of ['https://other.example', PAGE, 'null']) {
    for (const method of ['POST', 'OPTIONS']) {
      const { status, headers, body } = await send({ method, headers: { origin } });
      assert.deepEqual([status, headers['access-control-allow-origin']], [403, undefined]);
      assert.match(body, /--allow-origin/);
    }
  }
  assert.equal(model.calls.length, 0);
  assert.equal((await send({ headers: { origin: server.url } })).status, 200);
  // With no colour codes between its words.
  await eventually(() => /Z +WARN [\w:]+ pages from the origin 'https:/.test(server.log()));
});

test('--allow-origin passes the preflight and the request of that origin alone', async (t) => {
  const { send } = await start(t, ['--allow-origin', `${PAGE}/`]);
  const asks = { 'access-control-request-headers': 'content-type, x-mine' };
  const { status, headers } = await send({ method: 'OPTIONS', headers: { origin: PAGE, ...asks } });
  assert.equal(status, 204);
  assert.equal(headers['access-control-allow-origin'], PAGE);
  assert.equal(headers['access-control-allow-methods'], 'POST');
  assert.equal(headers['access-control-allow-headers'], 'content-type, x-mine');

  for (const [body, expected] of [
    [HELLO, 200],
    ['{', 400],
  ]) {
    const { status, headers } = await send({ headers: { origin: PAGE }, body });
    assert.deepEqual([status, headers['access-control-allow-origin']], [expected, PAGE]);
  }
  assert.equal((await send({ headers: { origin: 'http://localhost:5174' } })).status, 403);
});

test('a malformed body is a 400 that shows nothing of the server', async (t) => {
  const { send, model } = await start(t);
  const bodies = ['', '{"data":', 'null', '{"data":7}', '['.repeat(100_000), Buffer.from([0xff])];
  for (const path of ['', '/getSnapshot', '/fan'].map((end) => `/api/assistant${end}`)) {
    for (const sent of bodies) {
      const { status, body } = await send({ path, body: sent });
      assert.equal(status, 400, `${path}: ${body}`);
      assert.match(body, /INVALID_ARGUMENT/);
      assert.doesNotMatch(body, /\.rs\b|\/\w+\/\w+|::/);
    }
  }
  assert.equal(model.calls.length, 0);
});

test('a body over the limit is a 413, whether or not its length is declared', async (t) => {
  const { server } = await start(t);
  const agent = server.agent();
  const large = JSON.stringify(question('x'.repeat(40 << 20)));
  for (const body of [large, new Blob([large]).stream()]) {
    const response = await fetch(agent.url, { method: 'POST', body, duplex: 'half' });
    assert.equal(response.status, 413);
    assert.match(await response.text(), /larger than the limit/);
  }
  assert.equal((await agent.send('Hello')).finishReason, 'stop');
});
