import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { test } from 'node:test';
import { certificate, mockModel } from '../cli/support.js';
import { check, clientOf, eventually, startNode, startPostgres } from './support/index.js';

async function postgresFor(t, options) {
  const postgres = await startPostgres(options);
  t.after(postgres.stop);
  return postgres;
}

/** Relays to PostgreSQL, but drops the answer to one commit after `dropAfter(word)`. */
async function lossyRelay(t, postgres) {
  const relay = { dropped: 0, dropAfter: (word) => (relay.word = word) };
  const server = createServer((node) => {
    const database = connect(postgres.port, '127.0.0.1');
    let [hasSeenWord, drops] = [false, false];
    node.on('data', (bytes) => {
      if (relay.word && bytes.includes(relay.word)) [hasSeenWord, relay.word] = [true, undefined];
      drops = hasSeenWord && bytes.includes('COMMIT\0');
      database.write(bytes);
    });
    database.on('data', (bytes) => {
      if (!drops) return node.write(bytes);
      relay.dropped++;
      node.destroy();
    });
    node.on('close', () => database.destroy()).on('error', () => {});
    database.on('close', () => node.destroy()).on('error', () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  relay.url = postgres.url.replace(`:${postgres.port}/`, `:${server.address().port}/`);
  return relay;
}

test('sslmode decides what is checked, and no refusal shows the password', async (t) => {
  const [own, other] = [certificate(t), certificate(t)];
  const files = {
    'server.crt': own.cert,
    'server.key': own.key,
    'pg_hba.conf': 'hostssl all all 127.0.0.1/32 scram-sha-256\n',
  };
  const { url, password } = await postgresFor(t, { settings: ['ssl=on'], files });
  const refused = (store, cause) =>
    assert.rejects(check(store), ({ stderr }) => {
      assert.match(stderr, cause);
      return !stderr.includes(password);
    });
  await refused(url, /there is no store/);
  const node = await startNode(t, url, await mockModel(t));
  assert.match(node.log(), /chats +postgres:\/\/127\.0\.0\.1:\d+\/postgres\?schema=forkline/);

  const misnamed = `${url.replace('127.0.0.1', 'other.invalid')}?hostaddr=127.0.0.1`;
  await check(`${url}?sslmode=require`);
  await check(`${url}?sslmode=verify-full&sslrootcert=${own.path}`);
  await check(`${misnamed}&sslmode=verify-ca&sslrootcert=${own.path}`);
  await check(url.replace(`:${password}`, ''), { PGPASSWORD: password });
  await refused(`${misnamed}&sslmode=verify-full&sslrootcert=${own.path}`, /not valid for name/);
  await refused(`${url}?sslmode=require&sslrootcert=${other.path}`, /invalid peer certificate/);
  await refused(`${url}?sslmode=verify-full`, /invalid peer certificate/);
  await refused(`${url}?sslmode=disable`, /no pg_hba.conf entry/);
  await refused(url.replace(password, `${password}x`), /password authentication failed/);
});

test('a commit whose answer is lost neither loses a reply nor doubles a turn', async (t) => {
  const [postgres, model] = [await postgresFor(t), await mockModel(t)];
  await assert.rejects(check(`${postgres.url}?sslmode=require`), /does not support TLS/);
  const relay = await lossyRelay(t, postgres);
  const node = await startNode(t, relay.url, model);
  const agent = clientOf(node);

  relay.dropAfter('completed');
  const reply = await agent.chat().send('saved');
  assert.deepEqual([reply.text, relay.dropped], ['You said: saved', 1]);

  relay.dropAfter('question in doubt');
  const turn = agent.chat().sendStream('question in doubt');
  await assert.rejects(turn.response, { status: 'UNAVAILABLE' });
  await eventually(async () => (await agent.getSnapshot(turn.snapshotId)).status === 'failed');
  assert.deepEqual([relay.dropped, model.calls.length], [2, 1]);
  assert.match(await check(postgres.url), /is sound: 2 snapshots/);
});
