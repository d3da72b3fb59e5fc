// Plain flows, on Genkit's own server.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { after, test } from 'node:test';
import { expressHandler } from '@genkit-ai/express';
import express from 'express';
import { collect, runFlow, serve, streamFlow } from './support.js';

// The handler recognises only the error class of Genkit's CommonJS build.
const { InMemoryStreamManager, UserFacingError, genkit } = createRequire(import.meta.url)('genkit/beta');

const spell = genkit({}).defineFlow('spell', async (word, { sendChunk }) => {
  for (const letter of word) sendChunk(letter);
  if (word === 'no') throw new UserFacingError('PERMISSION_DENIED', 'not that word');
  return word.toUpperCase();
});
const server = express()
  .use(express.json())
  .post('/spell', expressHandler(spell, { streamManager: new InMemoryStreamManager() }))
  .listen(0, '127.0.0.1');
await once(server, 'listening');
after(() => server.close().closeAllConnections());
const url = `http://127.0.0.1:${server.address().port}/spell`;

test('runFlow resolves to the output, or rejects with the cause', async () => {
  assert.equal(await runFlow({ url, input: 'hé' }), 'HÉ');
  await assert.rejects(runFlow({ url, input: 'no' }), /HTTP 403.*not that word/);
});

test('streamFlow gives the chunks and the output, also to whoever joins by its id', async () => {
  const first = streamFlow({ url, input: 'hé😀' });
  const joined = streamFlow({ url, streamId: await first.streamId });
  for (const { stream, output } of [first, joined]) {
    assert.deepEqual(await collect(stream), ['h', 'é', '😀']);
    assert.equal(await output, 'HÉ😀');
  }
  await assert.rejects(streamFlow({ url, streamId: 'unknown' }).output, /NOT_FOUND/);
});

test('a flow that fails or is cut off throws from its stream', async (t) => {
  await assert.rejects(collect(streamFlow({ url, input: 'no' }).stream), /PERMISSION_DENIED: not that/);
  const cut = await serve(t, (response) => response.end('data: {"message":1}\n\n'));
  await assert.rejects(collect(streamFlow({ url: cut.url }).stream), /ended before the flow/);
});
