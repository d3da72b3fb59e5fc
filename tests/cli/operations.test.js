import assert from 'node:assert/strict';
import { test } from 'node:test';
import { hold } from '../support/index.js';
import { SECRET, bearer, serveJwt, serveWith, token } from './access.js';
import { eventually, question } from './support.js';

test('a draining server is alive but not ready, and lets its turn end', async (t) => {
  const server = await serveJwt(t, ['--drain', '600'], { handler: hold });
  const status = async (path) => (await fetch(server.url + path)).status;
  assert.deepEqual([await status('/healthz'), await status('/readyz')], [200, 200]);
  const turn = server.post('', question('Hello'), bearer(token()));
  const call = await server.model.nextCall();
  const stopped = server.stop();
  await eventually(async () => (await status('/readyz')) === 503);
  assert.equal(await status('/healthz'), 200);
  call.write('Done');
  call.end();
  assert.equal((await (await turn).json()).result.finishReason, 'stop');
  await stopped;
});

test('with no time to drain, a running turn fails at once', async (t) => {
  const server = await serveWith(t, ['--drain', '0'], { handler: hold });
  const turn = server.post('', question('Hello'));
  await server.model.nextCall();
  await server.stop();
  assert.match((await (await turn).json()).result.error.message, /shut down/);
});

test('metrics count turns, tokens and requests, on their own address only', async (t) => {
  const handler = (call) => {
    if (call.prompt === 'fail') call.fail();
    if (call.prompt !== 'Hello') return;
    call.write('Hi');
    call.end('stop', { prompt_tokens: 7, completion_tokens: 2 });
  };
  const server = await serveWith(t, ['--metrics-listen', '127.0.0.1:0'], { handler });
  const [url] = await eventually(() => /http:\S+\/metrics/.exec(server.log()));
  const agent = server.agent();
  await agent.ask('Hello');
  await agent.send('fail');
  await agent.stream('hold');
  await agent.call('/abort', { snapshotId: (await agent.stream('hold')).id });
  await server.post('/tree', { data: { sessionId: 'unknown' } });
  const lines = (await (await fetch(url)).text()).split('\n');
  for (const line of [
    'running_turns{agent="assistant"} 1',
    'turns_total{agent="assistant",outcome="completed"} 1',
    'turns_total{agent="assistant",outcome="failed"} 1',
    'turns_total{agent="assistant",outcome="aborted"} 1',
    'tokens_total{agent="assistant",kind="input"} 7',
    'tokens_total{agent="assistant",kind="output"} 2',
    'turn_duration_seconds_bucket{agent="assistant",le="300"} 3',
    'first_token_seconds_count{agent="assistant"} 1',
    'requests_total{endpoint="turn",status="200"} 3',
    'requests_total{endpoint="tree",status="404"} 1',
  ]) {
    assert.ok(lines.includes(`forkline_${line}`), `${line} is not in\n${lines.join('\n')}`);
  }
  assert.equal((await fetch(`${server.url}/metrics`)).status, 404);
});

test('the log is JSON, and at its most talkative holds no text, key or token', async (t) => {
  const handler = (call) =>
    call.prompt.includes('fail') ? call.fail(400, call.prompt) : ['PRIVATE'];
  const env = { FORKLINE_JWT_SECRET: SECRET, OPENAI_API_KEY: 'PRIVATE-key' };
  const flags = ['--log-format', 'json', '--log-level', 'trace'];
  const server = await serveJwt(t, flags, { handler, env });
  const jwt = token({ sub: 'PRIVATE' });
  await server.post('?newSnapshotId=PRIVATE', question('PRIVATE'), bearer(jwt));
  await server.post('', question('PRIVATE fail'), bearer(jwt));
  await server.post('', { data: 'PRIVATE' }, bearer(jwt));
  await server.post('/getShared', { data: { token: 'PRIVATE' } });
  await server.post('/info', {}, bearer('PRIVATE'));
  await eventually(() => /"status":401.*\n/.test(server.log()));
  for (const secret of ['PRIVATE', SECRET, jwt]) assert.ok(!server.log().includes(secret), secret);
  const events = server.log().match(/^\{.*/gm).map((line) => JSON.parse(line));
  const all = (message, key) => events.filter((it) => it.message === message).map((it) => it[key]);
  assert.deepEqual(all('request', 'status'), [200, 200, 400, 404, 401]);
  assert.deepEqual(all('turn', 'outcome'), ['completed', 'failed']);
});
