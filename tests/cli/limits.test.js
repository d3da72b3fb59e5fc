import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { describe, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { hold } from '../support/index.js';
import { bearer, serveJwt, serveWith, token } from './access.js';
import { eventually, question } from './support.js';

const [ANN, BOB] = ['ann', 'bob'].map((sub) => bearer(token({ sub })));
const NOTHING = { data: {} };

async function assertExhausted(response, reason) {
  assert.equal(response.status, 429);
  assert.match(response.headers.get('retry-after'), /^[1-9]\d?$/);
  assert.match((await response.json()).message, reason);
}

test('an owner at their limits can still follow and stop their turn', async (t) => {
  const limits = ['--max-running-turns', '1', '--max-requests-per-minute', '4'];
  const { post, model } = await serveJwt(t, limits, { handler: hold });
  const named = (id) => post(`?stream=true&newSnapshotId=${id}`, question('Hello'), ANN);
  await named('first');
  await model.nextCall();
  await assertExhausted(await named('second'), /running turns/);
  await assertExhausted(await post('', question('Hello'), ANN), /running turns/);
  const retry = await named('first');
  assert.equal(retry.status, 200);
  await assertExhausted(await post('/info', NOTHING, ANN), /requests in a minute/);
  assert.equal((await post('/info', NOTHING, BOB)).status, 200);
  assert.equal((await post('/abort', { data: { snapshotId: 'first' } }, ANN)).status, 200);
  assert.match(await retry.text(), /"finishReason":"aborted"/);
  assert.equal(model.calls.length, 0);
});

test('a repeated request is not counted as another turn', async (t) => {
  const { post } = await serveJwt(t, ['--max-turns-per-minute', '2']);
  const named = (id) => post(`?newSnapshotId=${id}`, question('Hello'), ANN);
  for (const id of ['one', 'one', 'one', 'two', 'one']) assert.equal((await named(id)).status, 200);
  await assertExhausted(await named('three'), /turns in a minute/);
});

test('dropping the cookie, or naming another address, does not escape the limits', async (t) => {
  for (const proxies of ['0', '1']) {
    const flags = ['--auth', 'visitor', '--max-turns-per-minute', '1', '--proxies', proxies];
    const { post } = await serveWith(t, flags);
    const from = (addresses) => post('', question('Hello'), { 'x-forwarded-for': addresses });
    let served = 0;
    while (served < 30 && (await from(`192.0.2.${served}, 198.51.100.1`)).ok) served++;
    // One more is earned every six seconds.
    assert.ok(served >= 10 && served < 15, `${served} turns`);
    assert.equal((await from('198.51.100.2')).status, proxies === '1' ? 200 : 429);
  }
});

test("a share's readers are limited by their address", async (t) => {
  const { post } = await serveJwt(t, ['--max-requests-per-minute', '1']);
  const reads = Array.from({ length: 15 }, () => post('/getShared', { data: { token: '0' } }));
  const refused = (await Promise.all(reads)).find(({ status }) => status !== 404);
  await assertExhausted(refused, /from your address/);
});

/** Opens a connection and writes `text`. `heard()` is what has come back. */
async function open(t, server, text) {
  const socket = connect(server.port, '127.0.0.1').on('error', () => {});
  t.after(() => socket.destroy());
  let heard = '';
  socket.on('data', (bytes) => (heard += bytes));
  const closed = new Promise((resolve) => socket.on('close', resolve));
  await once(socket, 'connect');
  socket.write(text);
  return { socket, closed, heard: () => heard };
}

const head = (path, bytes) =>
  `POST /api/assistant${path} HTTP/1.1\r\nhost: localhost\r\ncontent-length: ${bytes}\r\n\r\n`;

test('large bodies share a bounded memory, which small ones never wait for', async (t) => {
  const server = await serveWith(t, ['--max-body-bytes', '200000']);
  const unfinished = head('/info', 200_000) + ' '.repeat(199_000);
  const uploads = await Promise.all(Array.from({ length: 16 }, () => open(t, server, unfinished)));
  await eventually(() => uploads.some(({ heard }) => heard().includes(' 503 ')));
  assert.equal((await server.post('/info', NOTHING)).status, 200);
  for (const { socket } of uploads) socket.destroy();
  await eventually(async () => (await server.post('/info', { data: 'x'.repeat(199_000) })).ok);
  assert.equal((await server.post('/info', { data: 'x'.repeat(200_000) })).status, 413);
});

describe('with a short client timeout', { concurrency: true, timeout: 30_000 }, () => {
  const SHORT = ['--client-timeout', '1'];

  test('a silent, a half-sent and an idle connection are closed', async (t) => {
    const server = await serveWith(t, SHORT);
    const texts = ['', 'POST /api/assistant HTTP/1.1\r\nho', `${head('/info', 2)}{}`];
    const connections = await Promise.all(texts.map((text) => open(t, server, text)));
    await Promise.all(connections.map(({ closed }) => closed));
    assert.match(connections[2].heard(), /^HTTP\/1.1 200/);
  });

  test('a body that trickles gets 408', async (t) => {
    const { socket, heard } = await open(t, await serveWith(t, SHORT), head('', 10_000));
    await eventually(() => socket.write(' ') && heard());
    assert.match(heard(), /^HTTP\/1.1 408/);
  });

  test('a turn that is silent for longer is not cut', async (t) => {
    const handler = () => setTimeout(2500, ['Late']);
    const { post } = await serveWith(t, SHORT, { handler });
    const turns = ['', '?stream=true'].map((query) => post(query, question('Hello')));
    for (const turn of turns) assert.match(await (await turn).text(), /"result".*Late/);
  });

  test('a reader that stops reading gives up its place to the next connection', async (t) => {
    const server = await serveWith(t, [...SHORT, '--max-connections', '1'], {
      handler: () => Array(8).fill('x'.repeat(1 << 20)),
    });
    const body = JSON.stringify(question('Hello'));
    const stalled = await open(t, server, head('?stream=true', body.length) + body);
    await once(stalled.socket, 'data');
    stalled.socket.pause();
    assert.equal((await server.post('/info', NOTHING)).status, 200);
    stalled.socket.resume();
    await stalled.closed;
    assert.ok(!stalled.heard().endsWith('\r\n0\r\n\r\n'), 'the response was whole');
  });
});
