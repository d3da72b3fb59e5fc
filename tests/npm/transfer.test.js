import assert from 'node:assert/strict';
import { test } from 'node:test';
import { texts, useServer } from './support.js';

const world = useServer();

const line = (question) => {
  const messages = [
    { role: 'user', content: question },
    { role: 'assistant', content: 'Grüezi 你好' },
  ];
  return `${JSON.stringify({ messages })}\n`;
};
const lines = (name, length) => Array.from({ length }, (_, at) => line(`${name} ${at}`)).join('');

test('a file is imported as a Blob, as bytes or as text', async () => {
  const text = line('Hello');
  const { added, latest } = await world.agent.import(new Blob([text]));
  assert.equal(added, 1);
  assert.deepEqual(texts((await world.agent.loadChat(latest)).messages), ['Hello', 'Grüezi 你好']);
  for (const same of [text, Buffer.from(text), new TextEncoder().encode(text).buffer]) {
    assert.equal((await world.agent.import(same)).unchanged, 1);
  }
  await assert.rejects(world.agent.import({}), { status: 'INVALID_ARGUMENT' });
});

test('an import that reads nothing rejects with its report', async () => {
  const error = await world.agent.import('{"messages": 7}').catch((thrown) => thrown);
  assert.deepEqual([error.name, error.status], ['AgentError', 'INVALID_ARGUMENT']);
  assert.equal(error.details.failed, 1);
});

test('an import shows its progress, and can be aborted', async () => {
  const [controller, seen] = [new AbortController(), []];
  const onProgress = (progress) => controller.abort(seen.push(progress) && undefined);
  const importing = world.agent.import(lines('many', 5000), { onProgress, abortSignal: controller.signal });
  await assert.rejects(importing, { name: 'AbortError' });
  assert.equal(seen.length, 1);
  assert.ok(seen[0].conversations > 0 && seen[0].fraction > 0);
});

test('an export is a response, and a refusal an error', async () => {
  const chat = world.agent.chat();
  const { snapshotId } = await chat.send('My name is Ada');
  const markdown = await world.agent.export({ format: 'markdown', snapshotId });
  assert.match(await markdown.text(), /^# My name is Ada\n\n## User/);
  const file = await (await world.agent.export({ format: 'genkit', sessionId: chat.sessionId })).blob();
  assert.equal((await world.agent.import(file)).unchanged, 1);
  await (await world.agent.export()).body.cancel();
  await assert.rejects(world.agent.export({ format: 'pdf' }), { status: 'INVALID_ARGUMENT' });
});
