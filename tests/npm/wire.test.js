// The client against hand-written servers that frame, cut and refuse in every way.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { setTimeout as delay } from 'node:timers/promises';
import { AgentError, collect, remoteAgent, serve, streamed, texts } from './support.js';

const chunk = (...content) => ({ message: { modelChunk: { role: 'model', index: 0, content } } });
const result = (...content) => ({
  result: {
    snapshotId: 's',
    sessionId: 'x',
    finishReason: 'stop',
    message: { role: 'model', content },
  },
});
const frames = (...all) => all.map((frame) => `data: ${JSON.stringify(frame)}\n\n`).join('');
const reply = (text) => frames(chunk({ text }), result({ text }));

test('a character that is split across two reads arrives whole', async (t) => {
  const body = Buffer.from(reply('hé😀'));
  const { url } = await serve(t, async (response, request) => {
    const offset = Number(request.body.data.message.content[0].text);
    response.write(body.subarray(0, offset));
    await delay(2);
    response.end(body.subarray(offset));
  });
  const agent = remoteAgent({ url });
  for (let offset = 1; offset < body.length; offset++) {
    const turn = agent.chat().sendStream(`${offset}`);
    assert.equal((await collect(turn.stream)).at(-1).accumulatedText, 'hé😀');
    assert.equal((await turn.response).text, 'hé😀');
  }
});

const framings = {
  'no space after the colon': (body) => body.replaceAll('data: ', 'data:'),
  'CRLF endings': (body) => body.replaceAll('\n', '\r\n'),
  comments: (body) => body.replaceAll('data: ', ': ping\n\ndata: '),
  'id lines': (body) => body.replaceAll('data: ', 'id: 1\ndata: '),
  'keep-alives': (body) => frames({ message: {} }) + body,
};
for (const [name, reframe] of Object.entries(framings)) {
  test(`frames with ${name} read as usual`, async (t) => {
    const { url } = await serve(t, (response) => response.end(reframe(reply('Hi'))));
    const turn = remoteAgent({ url }).chat().sendStream('Hello');
    assert.deepEqual(
      (await collect(turn.stream)).map((it) => it.text),
      ['Hi'],
    );
    assert.equal((await turn.response).text, 'Hi');
  });
}

test('a body that ends without a result is an error, and the turn is not sent again', async (t) => {
  const { url, requests } = await serve(t, (response) =>
    response.end(frames(chunk({ text: 'a' }))),
  );
  const turn = remoteAgent({ url }).chat().sendStream('Hello');
  await assert.rejects(turn.response, { name: 'AgentError', status: 'UNAVAILABLE' });
  assert.equal(requests.length, 1);
});

test('a re-attach that is never answered ends in an error', async (t) => {
  const { url } = await serve(t, (response, { path }) => {
    if (!path.endsWith('/fan')) response.destroy();
  });
  await assert.rejects(remoteAgent({ url }).chat().send('Hello'), { status: 'UNAVAILABLE' });
});

test('a forkline server that keeps cutting the stream is given up within the retry budget', async (t) => {
  const { url, requests } = await serve(t, (response) => {
    response.writeHead(200, { 'x-forkline': '1' }).end();
  });
  const chat = remoteAgent({ url, retryBudgetMs: 200 }).chat();
  await assert.rejects(chat.send('Hello'), { status: 'UNAVAILABLE' });
  assert.ok(requests.length > 2 && requests.length < 8, `${requests.length} requests`);
});

test('a refused send keeps its status, and leaves nothing in the history', async (t) => {
  const { url } = await serve(t, (response) => {
    const error = { status: 'PERMISSION_DENIED', message: 'not yours', details: { who: 'you' } };
    response.writeHead(403).end(JSON.stringify(error));
  });
  const chat = remoteAgent({ url }).chat();
  for (const question of ['one', 'two']) {
    const error = await chat.send(question).catch((thrown) => thrown);
    assert.ok(error instanceof AgentError && error instanceof Error);
    assert.deepEqual(
      [error.status, error.message, error.details, error.response.finishReason],
      ['PERMISSION_DENIED', 'not yours', { who: 'you' }, 'failed'],
    );
  }
  assert.deepEqual(chat.messages, []);
});

test('a server that is down is UNAVAILABLE', async (t) => {
  const { url } = await serve(t, (response) => response.destroy());
  const agent = remoteAgent({ url });
  await assert.rejects(agent.chat().send('Hello'), { status: 'UNAVAILABLE' });
  await assert.rejects(agent.getSnapshot('s'), { status: 'UNAVAILABLE' });
  await assert.rejects(agent.info(), { status: 'UNAVAILABLE' });
});

test('chunks and responses give their parts by kind', async (t) => {
  const media = { url: 'data:image/png;base64,AA==', contentType: 'image/png' };
  const call = { toolRequest: { name: 'look', input: { ratio: 0.24285714285714285 } } };
  const parts = [
    { reasoning: 'Hm' },
    { text: 'a' },
    { media },
    { data: { n: 1 } },
    call,
    { text: 'b' },
  ];
  const { url } = await serve(t, (response) =>
    response.end(frames(chunk(...parts), result(...parts))),
  );
  const turn = remoteAgent({ url }).chat().sendStream('Hello');
  const [first] = await collect(turn.stream);
  for (const it of [first, await turn.response]) {
    assert.deepEqual(
      [it.text, it.reasoning, it.media, it.data, it.toolRequests],
      ['ab', 'Hm', media, { n: 1 }, [call]],
    );
  }
  assert.deepEqual(first.raw, chunk(...parts).message);
  assert.deepEqual((await turn.response).raw, result(...parts).result);
});

test('assertValid throws for a blocked reply', async (t) => {
  const blocked = { result: { snapshotId: 's', finishReason: 'blocked' } };
  const { url } = await serve(t, (response) => response.end(frames(blocked)));
  const response = await remoteAgent({ url }).chat().send('Hello');
  assert.deepEqual([response.text, response.media, response.data], ['', null, null]);
  assert.throws(response.assertValid, /blocked/);
});

test('half an emoji in a chunk does not fail the turn', async (t) => {
  const halves = '😀'.split('').map((text) => chunk({ text }));
  const { url } = await serve(t, (response) =>
    response.end(frames(...halves, result({ text: '😀' }))),
  );
  const chat = remoteAgent({ url }).chat();
  await chat.send('Hello');
  assert.deepEqual(texts(chat.messages), ['Hello', '😀']);
});

test('stopping a turn on a Genkit server closes the connection, whatever the reason', async (t) => {
  let closed;
  const { url } = await serve(t, (response) => {
    closed = once(response, 'close');
    response.write(frames(chunk({ text: 'a' })));
  });
  const controller = new AbortController();
  const turn = remoteAgent({ url }).chat().sendStream('Hello', { abortSignal: controller.signal });
  await streamed(turn, 'a');
  controller.abort('a reason that is no Error');
  assert.equal((await turn.response).finishReason, 'aborted');
  await closed;
});

test('headers come from an object, a Headers or a function that is asked each time', async (t) => {
  const { url, requests } = await serve(t, (response) => response.end(reply('Hi')));
  let count = 0;
  const fresh = async () => ({ authorization: `fresh ${++count}` });
  const sources = [
    { authorization: 'object', absent: undefined },
    new Headers({ authorization: 'class' }),
  ];
  for (const headers of [...sources, fresh, fresh])
    await remoteAgent({ url, headers }).chat().send('Hello');
  assert.deepEqual(
    requests.map(({ headers }) => headers.authorization),
    ['object', 'class', 'fresh 1', 'fresh 2'],
  );
  assert.ok(!('absent' in requests[0].headers));
});

test('whatever a headers function throws becomes an error, and nothing is sent', async (t) => {
  const { url, requests } = await serve(t, (response) => response.end(reply('Hi')));
  const cases = [
    [new Error('no token'), /no token/],
    ['text', /text/],
    [undefined, /undefined/],
    [Object.create(null), /no text/],
  ];
  for (const [thrown, message] of cases) {
    const fail = () => {
      throw thrown;
    };
    for (const headers of [fail, async () => fail()]) {
      await assert.rejects(remoteAgent({ url, headers }).chat().send('Hello'), {
        name: 'AgentError',
        message,
      });
    }
  }
  const invalid = remoteAgent({ url, headers: { token: 'line\nbreak' } });
  await assert.rejects(invalid.chat().send('Hello'), {
    status: 'INVALID_ARGUMENT',
    message: /'token'/,
  });
  assert.deepEqual(requests, []);
});

test('getSnapshotUrl and abortUrl replace the usual paths', async (t) => {
  const { url, requests } = await serve(t, (response) => {
    response.end(JSON.stringify({ result: { snapshotId: 's', status: 'pending' } }));
  });
  const agent = remoteAgent({ url, getSnapshotUrl: `${url}-read`, abortUrl: `${url}-stop` });
  assert.equal((await agent.getSnapshot('s')).snapshotId, 's');
  assert.equal(await agent.abort('s'), 'pending');
  assert.deepEqual(
    requests.map(({ path }) => path),
    ['/api/assistant-read', '/api/assistant-stop'],
  );
});

test('lone surrogates and undefined values in an input are sent as valid JSON', async (t) => {
  const { url, requests } = await serve(t, (response) => response.end(reply('Hi')));
  const agent = remoteAgent({ url, headers: undefined, abortUrl: undefined });
  const content = [{ text: 'cut \ud83d', media: undefined }];
  await agent.chat({ snapshotId: undefined }).send('cut \ud83d', { abortSignal: undefined });
  await agent.chat(undefined).send({ message: { role: 'user', content }, resume: undefined });
  const data = { message: { role: 'user', content: [{ text: 'cut \ufffd' }] } };
  assert.deepEqual(
    requests.map(({ body }) => body),
    [
      { data, init: {} },
      { data, init: {} },
    ],
  );
});
