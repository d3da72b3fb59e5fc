// The ways to a provider: TLS, HTTP/2, proxies, and connections that are kept between calls.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import { connect } from 'node:net';
import { test } from 'node:test';
import { MODEL_ARGS } from '../support/index.js';
import { certificate, serve, textOf } from './support.js';

const onLinux = { skip: process.platform !== 'linux' && 'it needs SSL_CERT_FILE' };

/** A name that only the tests' proxy knows. */
const HOST = 'model.test';
const CREDENTIALS = `Basic ${btoa('ada:s3cret')}`;

/** Starts `server` on loopback, as a model that says `describe(request)`. */
async function listen(t, server, describe) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket));
  server.on('request', (request, response) => {
    const choices = [{ delta: { content: describe(request) }, finish_reason: 'stop' }];
    request.resume().on('end', () => response.end(`data: ${JSON.stringify({ choices })}\n\n`));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => [server.close(), ...sockets.map((socket) => socket.destroy())]);
  return { sockets, address: `127.0.0.1:${server.address().port}`, port: server.address().port };
}

const arrival = ({ httpVersion, headers, url }) =>
  `${httpVersion} ${headers.host ?? headers[':authority']} ${url}`;

async function agentFor(t, url, env) {
  env = { OPENAI_BASE_URL: `${url}/v1`, NO_PROXY: '', no_proxy: '', ...env };
  const agent = (await serve(t, [...MODEL_ARGS, '--store', 'memory'], env)).agent();
  return { ...agent, says: async () => textOf((await agent.send('Hi')).message) };
}

for (const [version, create] of [
  ['1.1', https.createServer],
  ['2.0', http2.createSecureServer],
]) {
  test(`HTTP/${version} over TLS keeps its connection until that is closed`, onLinux, async (t) => {
    const { path, cert, key } = certificate(t);
    const { address, sockets } = await listen(t, create({ cert, key }), arrival);
    const agent = await agentFor(t, `https://${address}`, { SSL_CERT_FILE: path });
    const expected = `${version} ${address} /v1/chat/completions`;
    assert.deepEqual([await agent.says(), await agent.says()], [expected, expected]);
    assert.equal(sockets.length, 1);
    sockets[0].destroy();
    assert.equal(await agent.says(), expected);
    assert.equal(sockets.length, 2);
  });
}

test('calls that run at once share one HTTP/2 connection', onLinux, async (t) => {
  const { path, cert, key } = certificate(t);
  const { address, sockets } = await listen(t, http2.createSecureServer({ cert, key }), arrival);
  const agent = await agentFor(t, `https://${address}`, { SSL_CERT_FILE: path });
  await agent.says();
  await Promise.all(Array.from({ length: 20 }, agent.says));
  assert.equal(sockets.length, 1);
});

test('a certificate of another issuer or another name is refused', onLinux, async (t) => {
  const [own, other] = [certificate(t, `DNS:${HOST}`), certificate(t)];
  const { address } = await listen(t, https.createServer(own), () => assert.fail('it was asked'));
  const refusal = async ({ path }) => {
    const agent = await agentFor(t, `https://${address}`, { SSL_CERT_FILE: path });
    return (await agent.send('Hi')).error.message;
  };
  const [stranger, misnamed] = await Promise.all([refusal(other), refusal(own)]);
  assert.match(stranger, /could not be reached.*invalid peer certificate/);
  assert.match(misnamed, /could not be reached.*not valid for name/);
});

test('a proxy is sent plain requests whole, but none for this machine', async (t) => {
  const forwarded = (request) => `${arrival(request)} ${request.headers['proxy-authorization']}`;
  const proxy = await listen(t, http.createServer(), forwarded);
  const env = { HTTP_PROXY: `http://ada:s3cret@${proxy.address}` };
  const far = await agentFor(t, `http://${HOST}`, env);
  assert.equal(await far.says(), `1.1 ${HOST} http://${HOST}/v1/chat/completions ${CREDENTIALS}`);

  const { address } = await listen(t, http.createServer(), forwarded);
  const near = await agentFor(t, `http://${address}`, env);
  assert.equal(await near.says(), `1.1 ${address} /v1/chat/completions undefined`);
});

test('a proxy is asked for a tunnel to a provider with TLS', onLinux, async (t) => {
  const { path, cert, key } = certificate(t, `DNS:${HOST}`);
  const seen = (request) => `${arrival(request)} ${request.headers['proxy-authorization']}`;
  const { port } = await listen(t, http2.createSecureServer({ cert, key }), seen);
  const tunnels = [];
  const server = http.createServer().on('connect', ({ url, headers }, socket) => {
    tunnels.push([url, headers['proxy-authorization']]);
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  const proxy = await listen(t, server, () => assert.fail('it was sent the request'));
  const env = { HTTPS_PROXY: `http://ada:s3cret@${proxy.address}`, SSL_CERT_FILE: path };
  const agent = await agentFor(t, `https://${HOST}`, env);
  assert.equal(await agent.says(), `2.0 ${HOST} /v1/chat/completions undefined`);
  assert.deepEqual(tunnels, [[`${HOST}:443`, CREDENTIALS]]);
});
