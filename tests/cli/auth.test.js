import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { MODEL_ARGS } from '../support/index.js';
import { SECRET, bearer, inSeconds, serveJwt, serveWith, token } from './access.js';
import { eventually, folderWith, question, refusal } from './support.js';

const VISITOR = ['--auth', 'visitor'];
const cookieOf = (response) => response.headers.getSetCookie()[0].split(';')[0];
const statusOf = async (server, headers) =>
  (await server.post('/info', { data: {} }, headers)).status;

test('a visitor keeps their chats by a cookie that only the server can make', async (t) => {
  const server = await serveWith(t, VISITOR);
  const first = await server.post('', question('Mine'));
  assert.match(first.headers.get('set-cookie'), /; Path=\/; Max-Age=\d+; HttpOnly; SameSite=Lax$/);
  assert.match(first.headers.get('cache-control'), /private/);
  const cookie = cookieOf(first);
  assert.deepEqual(await server.titles({ cookie: `other=é; ${cookie}` }), ['Mine']);
  const [named] = cookie.split('.');
  const strangers = cookieOf(await server.post('/info', { data: {} })).split('.')[1];
  for (const wrong of ['', named, `${named}.`, `${named}.${strangers}`]) {
    assert.deepEqual(await server.titles({ cookie: wrong }), [], wrong);
  }
});

test('the page gives a visitor their cookie, and renews it', async (t) => {
  const server = await serveWith(t, VISITOR);
  const cookie = cookieOf(await fetch(server.url));
  assert.equal(cookieOf(await fetch(server.url, { headers: { cookie } })), cookie);
  const lasting = cookieOf(await server.post('', question('Mine'), { cookie }));
  for (const either of [cookie, lasting]) {
    assert.deepEqual(await server.titles({ cookie: either }), ['Mine']);
  }
});

test('a late answer to a first read does not cost a visitor their first chat', async (t) => {
  const server = await serveWith(t, VISITOR);
  const firsts = [server.post('', question('Mine')), server.post('/sessions', { data: {} })];
  const cookies = (await Promise.all(firsts)).map(cookieOf);
  assert.notEqual(...cookies.map((cookie) => cookie.split('=')[0]));
  assert.deepEqual(await server.titles({ cookie: cookies.toReversed().join('; ') }), ['Mine']);
});

test('an import gives a new visitor the lasting cookie, as a first turn does', async (t) => {
  const server = await serveWith(t, VISITOR);
  const messages = ['user', 'assistant'].map((role) => ({ role, content: 'Mine' }));
  const cookie = cookieOf(await server.post('/import', { messages }));
  const late = cookieOf(await server.post('/sessions', { data: {} }));
  assert.match(cookie, /^forkline=/);
  assert.deepEqual(await server.titles({ cookie: `${late}; ${cookie}` }), ['Mine']);
});

test('behind TLS the cookie is secure, and no other site can use it', async (t) => {
  const server = await serveWith(t, VISITOR);
  const tls = { 'x-forwarded-proto': 'https' };
  const first = await server.post('', question('Mine'), tls);
  assert.match(first.headers.get('set-cookie'), /^__Host-.*; Secure$/);
  const cookie = cookieOf(first);
  assert.deepEqual(await server.titles({ ...tls, cookie }), ['Mine']);
  assert.deepEqual(await server.titles({ ...tls, cookie: cookie.replace('__Host-', '') }), []);
  const from = async (origin) => {
    const headers = { host: 'chat.example', origin, cookie };
    const sent = request(`${server.agent().url}/info`, { method: 'POST', headers, agent: false });
    return (await once(sent.end('{}'), 'response'))[0].resume().statusCode;
  };
  assert.equal(await from('https://chat.example'), 200);
  for (const origin of ['https://other.example', 'https://www.chat.example', 'null']) {
    assert.equal(await from(origin), 403, origin);
  }
});

test('a cookie outlives a restart, by a private file or by the variable', async (t) => {
  for (const env of [{}, { FORKLINE_COOKIE_SECRET: SECRET }]) {
    const store = join(folderWith(t), 'new', 'chats.db');
    const before = await serveWith(t, VISITOR, { store, env });
    const cookie = cookieOf(await before.post('', question('Mine')));
    await before.stop();
    const after = await serveWith(t, VISITOR, { store, env });
    assert.deepEqual(await after.titles({ cookie }), ['Mine']);
    const file = statSync(`${store}.secret`, { throwIfNoEntry: false });
    assert.equal(file && file.mode & 0o777, env.FORKLINE_COOKIE_SECRET ? undefined : 0o600);
    const rekeyed = { store, env: { FORKLINE_COOKIE_SECRET: `another ${SECRET}` } };
    assert.deepEqual(await (await serveWith(t, VISITOR, rekeyed)).titles({ cookie }), []);
  }
});

test("a token's subject is the owner, and never one of another mode", async (t) => {
  const store = join(folderWith(t), 'chats.db');
  await (await serveWith(t, [], { store })).post('', question('Local'));
  const visit = await (await serveWith(t, VISITOR, { store })).post('', question('Visited'));
  const id = /=(\w+)\./.exec(cookieOf(visit))[1];
  const server = await serveJwt(t, [], { store });
  await server.post('', question('Mine'), bearer(token()));
  assert.deepEqual(await server.titles(bearer(token({ aud: 'any', iss: 'any' }))), ['Mine']);
  for (const sub of ['bob', 'local', id, `visitor:${id}`]) {
    assert.deepEqual(await server.titles(bearer(token({ sub }))), [], sub);
  }
  assert.equal((await fetch(server.url)).status, 200);
});

test('a token that falls short is refused with the reason', async (t) => {
  const server = await serveJwt(t, ['--jwt-issuer', 'us', '--jwt-audience', 'chat']);
  const ours = (claims, ...rest) => token({ iss: 'us', aud: ['chat', 'mail'], ...claims }, ...rest);
  assert.equal(await statusOf(server, bearer(ours())), 200);
  const noAlgorithm = Buffer.from('{"alg":"none"}').toString('base64url');
  const unsigned = `${noAlgorithm}.${ours().split('.')[1]}.`;
  for (const [jwt, reason] of [
    [undefined, /sign in/],
    ['nonsense', /not a signed/],
    [unsigned, /not a signed/],
    [ours({}, { alg: 'HS256' }, 'another secret'), /not signed by a key/],
    [ours({ exp: undefined }), /no 'exp'/],
    [ours({ exp: inSeconds(-30) }), /expired/],
    [ours({ nbf: inSeconds(600) }), /not valid yet/],
    [ours({ iss: 'them' }), /another issuer/],
    [ours({ iss: undefined }), /no 'iss'/],
    [ours({ aud: 'mail' }), /another audience/],
    [ours({ aud: undefined }), /no 'aud'/],
    [ours({ sub: undefined }), /'sub'/],
    [ours({ sub: '' }), /1 to 512 bytes/],
  ]) {
    const response = await server.post('', question('Hello'), jwt && bearer(jwt));
    assert.equal(response.status, 401, String(reason));
    assert.equal(response.headers.get('www-authenticate'), 'Bearer');
    assert.equal(response.headers.get('x-forkline'), '1');
    assert.match((await response.json()).message, reason);
  }
  assert.equal(server.model.calls.length, 0);
});

function keyPair(kid, alg, ...kind) {
  const { publicKey, privateKey } = generateKeyPairSync(...kind);
  const jwk = { ...publicKey.export({ format: 'jwk' }), kid };
  const signed = (header) => bearer(token({}, { alg, kid, ...header }, privateKey));
  return { jwk, publicKey, signed };
}

/** A server that takes its keys from a mock issuer. With no `keys`, the issuer fails. */
async function serveJwks(t, keys) {
  const issuer = { keys, fetches: 0 };
  const mock = createServer((_, response) => {
    issuer.fetches++;
    response.writeHead(issuer.keys ? 200 : 500).end(JSON.stringify({ keys: issuer.keys }));
  });
  await once(mock.listen(0, '127.0.0.1'), 'listening');
  t.after(() => mock.close().closeAllConnections());
  const url = `http://127.0.0.1:${mock.address().port}/keys`;
  return { issuer, server: await serveWith(t, ['--auth', 'jwt', '--jwks-url', url]) };
}

test('a published key verifies only the algorithms of its kind', async (t) => {
  const rsa = keyPair('rsa', 'RS256', 'rsa', { modulusLength: 2048 });
  const ec = keyPair('ec', 'ES256', 'ec', { namedCurve: 'P-256' });
  const ed = keyPair('ed', 'EdDSA', 'ed25519');
  const { server } = await serveJwks(t, [
    { kty: 'unheard of' },
    { kty: 'oct', kid: 'oct', k: Buffer.from(SECRET).toString('base64url') },
    { ...rsa.jwk, alg: 'RS256' },
    { ...ec.jwk, kid: 'enc', use: 'enc' },
    ec.jwk,
    ed.jwk,
  ]);
  for (const headers of [rsa.signed(), ec.signed(), ed.signed(), ed.signed({ kid: undefined })]) {
    assert.equal(await statusOf(server, headers), 200);
  }
  const pem = rsa.publicKey.export({ type: 'spki', format: 'pem' });
  for (const headers of [
    bearer(token({}, { alg: 'HS256', kid: 'rsa' }, pem)),
    bearer(token({}, { alg: 'HS256', kid: 'oct' })),
    rsa.signed({ alg: 'RS512' }),
    ec.signed({ kid: 'enc' }),
    ec.signed({ kid: 'rsa' }),
  ]) {
    assert.equal(await statusOf(server, headers), 401);
  }
});

test('keys rotate, and unknown ones do not flood the issuer', { concurrency: true }, async (t) => {
  const [old, next] = ['old', 'next'].map((kid) => keyPair(kid, 'EdDSA', 'ed25519'));
  const rotation = t.test('a new key replaces the old', async (t) => {
    const { server, issuer } = await serveJwks(t, [old.jwk]);
    assert.equal(await statusOf(server, old.signed()), 200);
    issuer.keys = [next.jwk];
    await eventually(async () => (await statusOf(server, next.signed())) === 200);
    assert.equal(issuer.fetches, 2);
    assert.equal(await statusOf(server, old.signed()), 401);
  });
  const outage = t.test('known keys work while the issuer is down', async (t) => {
    const { server, issuer } = await serveJwks(t, [old.jwk]);
    assert.equal(await statusOf(server, old.signed()), 200);
    issuer.keys = undefined;
    await eventually(async () => (await statusOf(server, next.signed())) === 503);
    assert.equal(await statusOf(server, old.signed()), 200);
  });
  await Promise.all([rotation, outage]);
});

test('an unsafe way to start is refused, with what to do instead', async () => {
  const jwt = ['--auth', 'jwt'];
  for (const [flags, env, reason] of [
    [jwt, {}, /FORKLINE_JWT_SECRET and --jwks-url/],
    [jwt, { FORKLINE_JWT_SECRET: 'short' }, /FORKLINE_JWT_SECRET: .* 32 bytes/],
    [VISITOR, { FORKLINE_COOKIE_SECRET: '' }, /FORKLINE_COOKIE_SECRET: .* 32 bytes/],
    [[...jwt, '--jwks-url', 'keys.json'], {}, /https:\/\//],
    [[...VISITOR, '--jwt-issuer', 'us'], {}, /need --auth jwt/],
  ]) {
    const args = [...MODEL_ARGS, '--store', 'memory', ...flags];
    assert.match(await refusal(args, { OPENAI_API_KEY: 'unused', ...env }), reason);
  }
});
