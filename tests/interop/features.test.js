// Tools, interrupts, state and artifacts: each client on each server, with a store and without.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import * as theirs from 'genkit/beta/client';
import * as ours from '../npm/support.js';
import { startFixtureServer } from '../support/index.js';
import { startGenkitFixture } from './genkit-fixture.js';

const { collect, texts } = ours;
const roles = (messages) => messages.map(({ role }) => role);
const documents = (artifacts) => artifacts.map(({ name, parts }) => `${name}: ${parts[0].text}`);

const scenarios = {
  async 'tool calls are streamed, and their results answered'(chat) {
    const turn = chat.sendStream('weather Oslo & weather Rome');
    const calls = (await collect(turn.stream)).flatMap(({ toolRequests }) => toolRequests);
    assert.deepEqual(
      calls.map(({ toolRequest }) => toolRequest.input.city),
      ['Oslo', 'Rome'],
    );
    const { text, toolRequests, interrupts } = await turn.response;
    assert.deepEqual(
      [text, toolRequests, interrupts],
      ['Tools said: ["Sunny in Oslo","Sunny in Rome"]', [], []],
    );
  },

  async 'an interrupt is answered with a response'(chat) {
    const paused = await chat.send('ask colour');
    const [{ name, ref, input }] = paused.interrupts;
    assert.deepEqual(
      [paused.finishReason, name, ref, input],
      ['interrupted', 'interruptTool', 'call-0', { query: 'colour' }],
    );
    const turn = chat.resumeStream({ respond: [paused.interrupts[0].respond({ answer: 'red' })] });
    assert.equal(
      (await collect(turn.stream)).at(-1).accumulatedText,
      'Tools said: [{"answer":"red"}]',
    );
    assert.equal((await chat.send('history')).text, 'ask colour, history');
  },

  async 'an interrupt is restarted, and a call that finished beside it keeps its result'(chat) {
    const { interrupts } = await chat.send('weather Oslo & confirm pay');
    const restart = interrupts.map((it) => ({ ...it.restart(), metadata: { resumed: true } }));
    assert.equal(
      (await chat.resume({ restart })).text,
      'Tools said: ["Sunny in Oslo",{"result":"confirmed: pay"}]',
    );
  },

  async 'an answer to an unknown call fails, and the right one still works'(chat) {
    const [interrupt] = (await chat.send('ask colour')).interrupts;
    const unknown = { toolResponse: { name: 'interruptTool', ref: 'other', output: 'red' } };
    await assert.rejects(chat.resume({ respond: [unknown] }), { status: 'INVALID_ARGUMENT' });
    assert.equal(
      (await chat.resume({ respond: [interrupt.respond('red')] })).text,
      'Tools said: ["red"]',
    );
  },

  async 'custom state arrives patch by patch, and carries over'(chat) {
    assert.equal(chat.state, undefined);
    await chat.send('note milk');
    const turn = chat.sendStream('note eggs');
    const states = (await collect(turn.stream)).flatMap(({ custom }) => custom ?? []);
    const notes = ['milk', 'eggs'];
    assert.deepEqual(states, [
      { notes, count: 1 },
      { notes, count: 2 },
    ]);
    for (const { state } of [chat, await turn.response, await chat.send('Hello')]) {
      assert.deepEqual(state, { notes, count: 2 });
    }
  },

  async 'an artifact is streamed, and replaces the one of its name'(chat) {
    await chat.send('write a one');
    await chat.send('write b two');
    const turn = chat.sendStream('write a three');
    const streamed = (await collect(turn.stream)).flatMap(({ artifact }) => artifact ?? []);
    assert.deepEqual(documents(streamed), ['a: three']);
    for (const { artifacts } of [await turn.response, chat]) {
      assert.deepEqual(documents(artifacts), ['a: three', 'b: two']);
    }
  },

  async 'a failure keeps the state and the history before it'(chat) {
    await chat.send('note milk');
    await assert.rejects(chat.send('fail'), /the model is down/);
    assert.deepEqual(chat.state, { notes: ['milk'], count: 1 });
    assert.equal((await chat.send('history')).text, 'note milk, history');
  },
};

/** Genkit's client leaves tool messages out of `messages`, and has no branch calls. */
const ourScenarios = {
  async 'messages hold the tool calls, their results and a resolved interrupt'(chat, agent) {
    await chat.send('weather Oslo');
    assert.deepEqual(roles(chat.messages), ['user', 'model', 'tool', 'model']);
    const [interrupt] = (await chat.send('confirm pay')).interrupts;
    assert.deepEqual(interrupt.reason, { requiresConfirmation: true });
    assert.deepEqual(
      chat.getView().interrupts.map(({ input }) => input),
      [{ action: 'pay' }],
    );
    const { snapshotId, raw } = await chat.resume({ restart: [interrupt.restart(true)] });
    const { messages } = raw.state ?? (await agent.getSnapshot(snapshotId)).state;
    assert.equal(messages.length, 8);
    assert.deepEqual([chat.messages, chat.getView().messages], [messages, messages]);
    assert.deepEqual(chat.getView().interrupts, []);
  },

  async 'state and artifacts fork with their branch'(chat) {
    await chat.send('note milk & write a one');
    const second = chat.sendStream('note eggs & write a two');
    await second.response;
    await chat.edit(second.snapshotId, 'note tea').response;
    assert.deepEqual([chat.state.notes, documents(chat.artifacts)], [['milk', 'tea'], ['a: one']]);
    await chat.checkout(second.snapshotId);
    assert.deepEqual([chat.state.notes, documents(chat.artifacts)], [['milk', 'eggs'], ['a: two']]);
  },

  async 'a variant is picked, and continued'(chat) {
    await chat.send('A');
    const turns = chat.variants('B', 2);
    await Promise.all(turns.map(({ response }) => response));
    await chat.pick(turns[1].snapshotId);
    assert.equal((await chat.send('history')).text, 'A, B, history');
  },
};

const servers = { Genkit: startGenkitFixture, forkline: startFixtureServer };
for (const [serverName, start] of Object.entries(servers)) {
  for (const [clientName, client] of Object.entries({
    "Genkit's client": theirs,
    'remote-agent': ours,
  })) {
    describe(`${clientName} on ${serverName}`, () => {
      let server;
      before(async () => (server = await start()));
      after(() => server.stop());
      const connect = (name) => client.remoteAgent({ url: `${server.url}/api/${name}` });

      for (const [name, scenario] of Object.entries({
        ...scenarios,
        ...(client === ours && ourScenarios),
      })) {
        for (const agentName of ['assistant', 'stateless']) {
          test(`${name} (${agentName})`, () => {
            const agent = connect(agentName);
            return scenario(agent.chat(), agent);
          });
        }
      }

      test('a loaded chat has its state and artifacts', async () => {
        const { snapshotId } = await connect('assistant').chat().send('note milk & write a one');
        const chat = await connect('assistant').loadChat({ snapshotId });
        assert.deepEqual([chat.state.notes, documents(chat.artifacts)], [['milk'], ['a: one']]);
      });

      test('a custom agent answers with a message that it does not store', async () => {
        const agent = connect('customAgentWithCustomStateStore');
        const chat = agent.chat();
        await chat.send('A');
        const { text, state, snapshotId } = await chat.send('B');
        assert.deepEqual([text, state], ['done', { counter: 2 }]);
        assert.deepEqual(texts((await agent.getSnapshot(snapshotId)).state.messages), ['A', 'B']);
      });

      test('the state of an agent without a store moves to a new client', async () => {
        const first = await connect('stateless').chat().send('note milk');
        assert.equal(first.snapshotId, undefined);
        const chat = connect('stateless').chat({
          state: JSON.parse(JSON.stringify(first.raw.state)),
        });
        assert.deepEqual([chat.messages.length, chat.state.notes], [4, ['milk']]);
        const next = await chat.send('history');
        assert.deepEqual([next.text, next.sessionId], ['note milk, history', first.sessionId]);
      });

      test('an agent without a store refuses ids', async () => {
        const agent = connect('stateless');
        await assert.rejects(agent.chat({ snapshotId: 'a' }).send('A'), {
          status: 'FAILED_PRECONDITION',
        });
        await assert.rejects(agent.loadChat({ snapshotId: 'a' }), /store/);
      });
    });
  }
}
