// Each test is a script in a process of its own, to see what is collected and how the process ends.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { callFor, entryUrl, useServer } from './support.js';

const world = useServer();

/** Runs `script({ agent, collectGarbage })` in a new process, and resolves to what it returns. */
async function inProcess(script, options = {}) {
  const source = `
    import { setTimeout } from 'node:timers/promises';
    import { remoteAgent } from ${JSON.stringify(entryUrl)};
    async function collectGarbage() {
      for (let round = 0; round < 8; round++) await setTimeout(1).then(() => gc());
    }
    const agent = remoteAgent(${JSON.stringify({ url: world.url, ...options })});
    console.log(JSON.stringify(await (${script})({ agent, collectGarbage })));`;
  const args = ['--expose-gc', '--input-type=module', '--eval', source];
  return JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
}

test('a failed turn whose response is never read is no unhandled rejection', async () => {
  const finishReason = await inProcess(async ({ agent }) => {
    agent.chat().sendStream('fail unread');
    try {
      for await (const chunk of agent.chat().sendStream('fail').stream) void chunk;
    } catch (error) {
      return error.response.finishReason;
    }
  });
  assert.equal(finishReason, 'failed');
});

test('no timer is left to keep a finished script alive', async () => {
  const timers = await inProcess(async ({ agent }) => {
    const chat = agent.chat();
    chat.subscribe(() => {});
    await chat.send('A');
    await Promise.all(chat.variants('B', 2).map(({ response }) => response));
    await chat.sendStream('hold timers').abort();
    const task = await chat.detach('hold polled');
    for await (const snapshot of task.poll({ intervalMs: 60_000 })) if (snapshot) break;
    await task.abort();
    await new Promise((resolve) => setImmediate(resolve));
    return process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout');
  });
  assert.deepEqual(timers, []);
});

test('a listener hears a running turn to its end, though nothing holds the chat', async () => {
  const heard = inProcess(async ({ agent, collectGarbage }) => {
    const { EventEmitter, once } = await import('node:events');
    const events = new EventEmitter();
    (() => {
      const chat = agent.chat();
      chat.sendStream('hold collected');
      chat.subscribe(({ running, messages }) => running || events.emit('end', messages.at(-1)));
    })();
    const ended = once(events, 'end');
    await collectGarbage();
    await agent.chat().send('Collected');
    return (await ended)[0].content;
  });
  const call = await callFor(world.model, 'hold collected');
  await callFor(world.model, 'Collected');
  call.write('Still here');
  call.end();
  assert.deepEqual(await heard, [{ text: 'Still here' }]);
});

test('a chat that was dropped is freed with its messages, also if it was never unsubscribed', async () => {
  const alive = await inProcess(
    async ({ agent, collectGarbage }) => {
      const references = await (async () => {
        const chat = agent.chat();
        chat.subscribe(() => chat.messages);
        for await (const chunk of chat.sendStream('A').stream) void chunk.raw;
        await Promise.all(chat.variants('B', 2).map(({ response }) => response));
        return [chat, ...chat.messages].map((object) => new WeakRef(object));
      })();
      await collectGarbage();
      return references.map((reference) => reference.deref() !== undefined);
    },
    { cacheBytes: 0 },
  );
  assert.deepEqual(alive, [false, false, false, false, false]);
});

test('a listener that throws is reported, and disturbs neither the turn nor other listeners', async () => {
  const outcome = await inProcess(async ({ agent }) => {
    const reported = new Set();
    process.on('uncaughtException', (error) => reported.add(error.message));
    const chat = agent.chat();
    let last;
    chat.subscribe(({ messages }) => {
      if (messages.length > 0) throw new Error('from a listener');
    });
    chat.subscribe((view) => (last = view));
    const { text } = await chat.send('A');
    return [text, last.messages.length, [...reported]];
  });
  assert.deepEqual(outcome, ['You said: A', 2, ['from a listener']]);
});
