import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startFixtureServer } from '../support/index.js';
import { NARROW, audit, during, open, startHost } from './support/index.js';

async function startWithTools(t, viewport) {
  const server = await during(t, startFixtureServer());
  const app = await open(t, server.url, viewport);
  await app.find('#sidebar-toggle');
  return { app, server, emails: async () => (await fetch(`${server.url}/emails`)).json() };
}

test('tool calls, results and artifacts are shown, with tokens and cost', async (t) => {
  const { app } = await startWithTools(t);
  await app.setVariants(1);
  await app.ask('weather Oslo');
  await app.shows('summary', ['Call weather', 'Result weather']);
  await app.sees('Sunny in Oslo', 'details');
  await app.until(() => /^a · \d+ → 10 tokens · .+ · cost 0\.0000\d\d$/.test(document.querySelector('.facts').textContent));
  await app.ask('write plan.md **First**');
  await app.ask('write plan.md **Second**');
  await app.click('summary', 'Artifact plan.md');
  await app.shows('.artifacts details[open] strong', ['Second']);
  await audit(app);
  await app.press('Fork from here');
  await app.shows('.artifacts strong', ['First']);
});

test('approving a call in one variant picks it, and runs the tool once', async (t) => {
  const { app, emails } = await startWithTools(t, NARROW);
  await app.ask('email ann');
  await app.counts('.approval', 2);
  await audit(app);
  assert.equal(await emails(), 0);
  await app.press('Approve');
  await app.sees('Tools said: [{"sent":1}]');
  await app.idle();
  await app.shows('summary', ['Call sendEmail', 'Result sendEmail']);
  await app.shows('.switch', ['2/2']);
  await app.counts('.approval', 0);
  assert.equal(await emails(), 1);
});

test('a turn resumes once each paused call is answered or declined, also after a reload', async (t) => {
  const { app } = await startWithTools(t);
  await app.setVariants(1);
  await app.ask('ask colour & confirm launch');
  await app.reload();
  await app.press('Decline');
  await app.sees('has your answer');
  await (await app.find('.approval:enabled input')).type('blue\n');
  await app.sees('Tools said: ["blue",{"error":"The user declined this call."}]');
});

test('an agent without a store can be chatted with, and gets no link', async (t) => {
  const server = await during(t, startFixtureServer());
  const host = await during(t, startHost({ agent: '/api/stateless', upstream: server.url }));
  const app = await open(t, host.url);
  await app.send('One');
  await app.reads('One', 'You said: One', 'You said: One');
  await app.idle();
  await app.press('Pick variant 2');
  await app.setVariants(1);
  await app.send('history');
  await app.reads('One', 'You said: One', 'history', 'One, history');
  await app.hasDraft('');
  assert.equal(await app.snapshotId(), null);
});
