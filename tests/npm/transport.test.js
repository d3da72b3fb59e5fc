// How requests leave: through Node's dispatcher, the global `fetch`, or the caller's own.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { createGzip } from 'node:zlib';
import { entryUrl, remoteAgent, serve, streamed } from './support.js';

const { remoteAgent: browserAgent } = await import(new URL('index.js', entryUrl));

const frame = (value) => `data: ${JSON.stringify(value)}\n\n`;
const chunk = (text) =>
  frame({ message: { modelChunk: { role: 'model', index: 0, content: [{ text }] } } });
const result = (text) =>
  frame({ result: { snapshotId: 's', message: { role: 'model', content: [{ text }] } } });
const answer = (response) => response.end(chunk('Hi') + result('Hi'));
const say = async (agent) => (await agent.chat().send('Hello')).text;

const ways = {
  "Node's dispatcher": remoteAgent,
  'the global fetch': browserAgent,
  "the caller's fetch": (options) => remoteAgent({ ...options, fetch }),
};
for (const [way, agentOf] of Object.entries(ways)) {
  describe(`through ${way}`, () => {
    test('a redirect is followed, and another origin gets no credentials', async (t) => {
      const target = await serve(t, answer);
      const { url } = await serve(t, (response) => response.writeHead(308, { location: target.url }).end());
      assert.equal(await say(agentOf({ url, headers: { Authorization: 'secret' } })), 'Hi');
      assert.equal(target.requests.length, 1);
      assert.equal(target.requests[0].headers.authorization, undefined);
    });

    test('a compressed answer streams', async (t) => {
      const gzip = createGzip();
      const { url } = await serve(t, (response) => {
        response.writeEarlyHints({ link: '</a>; rel=preload' });
        gzip.pipe(response.writeHead(200, { 'Content-Encoding': 'gzip' })).on('error', () => {});
        gzip.write(chunk('Hi'), () => gzip.flush());
      });
      const turn = agentOf({ url }).chat().sendStream('Hello');
      await streamed(turn, 'Hi');
      gzip.end(result('Hi'));
      assert.equal((await turn.response).text, 'Hi');
    });

    test('an answer of many megabytes arrives whole', async (t) => {
      const title = 'é'.repeat(4 << 20);
      const { url } = await serve(t, (response) => {
        response.writeHead(200, { 'x-forkline': '1' }).end(JSON.stringify({ result: { title } }));
      });
      assert.ok((await agentOf({ url }).tree('x')).title === title);
    });

    test('a connection that the server closed while it was idle is not used again', async (t) => {
      const sockets = [];
      const { url } = await serve(t, (response) => sockets.push(response.socket) && answer(response));
      const agent = agentOf({ url });
      await say(agent);
      await once(sockets[0].end(), 'close');
      assert.equal(await say(agent), 'Hi');
    });

    test('stopping a turn closes its connection', async (t) => {
      let closed;
      const { url } = await serve(t, (response) => {
        closed = once(response, 'close');
        response.write(chunk('a'));
      });
      const turn = agentOf({ url }).chat().sendStream('Hello');
      await streamed(turn, 'a');
      await turn.abort();
      await closed;
    });

    test('a connection that breaks is UNAVAILABLE, and the request is not sent again', async (t) => {
      const { url, requests } = await serve(t, (response) => response.write('{', () => response.destroy()));
      await assert.rejects(agentOf({ url }).getSnapshot('s'), { status: 'UNAVAILABLE' });
      assert.equal(requests.length, 1);
    });
  });
}

test('a URL that is not valid is an argument error', async () => {
  for (const agentOf of [remoteAgent, browserAgent]) {
    for (const url of ['no url', 'http://name:secret@127.0.0.1/api']) {
      await assert.rejects(agentOf({ url }).getSnapshot('s'), { status: 'INVALID_ARGUMENT' });
    }
  }
});

test("under Node, requests go to fetch's dispatcher and not through fetch", async (t) => {
  const { url, requests } = await serve(t, answer);
  await say(remoteAgent({ url }));
  assert.equal(requests[0].headers['user-agent'], 'node');
  const dispatch = t.mock.method(globalThis[Symbol.for('undici.globalDispatcher.1')], 'dispatch');
  const fetched = t.mock.method(globalThis, 'fetch');
  await say(remoteAgent({ url }));
  assert.deepEqual([dispatch.mock.callCount(), fetched.mock.callCount()], [1, 0]);
});

test("the caller's fetch gets the URL as it was given, and plain headers", async () => {
  const calls = [];
  const fetch = (url, { headers }) => calls.push([url.split('?')[0], headers]) && new Response(result('Hi'));
  assert.equal(await say(remoteAgent({ url: '/api', headers: { Token: 'a' }, fetch })), 'Hi');
  const headers = { token: 'a', accept: 'text/event-stream', 'content-type': 'application/json' };
  assert.deepEqual(calls[0], ['/api', headers]);
});

test('whatever a fetch rejects with becomes an error', async (t) => {
  for (const thrown of ['offline', undefined, Object.create(null), Symbol('why')]) {
    const fetch = t.mock.method(globalThis, 'fetch', () => Promise.reject(thrown));
    const url = 'http://127.0.0.1/api';
    for (const agent of [browserAgent({ url }), remoteAgent({ url, fetch })]) {
      await assert.rejects(agent.getSnapshot('s'), { name: 'AgentError', status: 'UNAVAILABLE' });
    }
    fetch.mock.restore();
  }
});

test('a fetch that is no function, or gives no response, is an error', async () => {
  assert.throws(() => remoteAgent({ url: '/api', fetch: 'fetch' }), { message: /'fetch'/ });
  const agent = remoteAgent({ url: '/api', fetch: async () => ({ body: 'text' }) });
  await assert.rejects(agent.getSnapshot('s'), { message: /must resolve to a Response/ });
});
