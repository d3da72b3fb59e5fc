// The same scenarios for each client on each server, so Genkit on Genkit shows what is right.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import * as theirs from 'genkit/beta/client';
import * as ours from '../npm/support.js';
import { startForkline } from '../support/index.js';
import { startGenkit } from './genkit-server.js';

const { callFor, collect, texts, useServer } = ours;

const scenarios = {
  async 'a turn streams its reply, and the next one remembers it'({ agent }) {
    const chat = agent.chat();
    const turn = chat.sendStream('My name is Zoë😀.');
    const chunks = await collect(turn.stream);
    const response = await turn.response;
    assert.equal(chunks.map(({ text }) => text).join(''), 'You said: My name is Zoë😀.');
    assert.equal(chunks.at(-1).accumulatedText, response.text);
    assert.equal(chunks.at(-1).raw.turnEnd.snapshotId, response.snapshotId);
    assert.deepEqual([response.finishReason, response.message.role], ['stop', 'model']);
    assert.deepEqual([chat.snapshotId, chat.sessionId], [response.snapshotId, response.sessionId]);
    await chat.send('My name is Bob.');
    assert.match((await chat.send('What is my name?')).text, /Zo.* and Bob/);
    assert.equal(chat.messages.length, 6);
  },

  async 'two branches of one snapshot know nothing of each other'({ agent }) {
    const { snapshotId, sessionId } = await agent.chat().send('Hello');
    for (const name of ['Bob', 'John']) {
      const branch = agent.chat({ snapshotId });
      await branch.send(`My name is ${name}.`);
      assert.equal((await branch.send('What is my name?')).text, `Your name is ${name}.`);
      assert.equal(branch.sessionId, sessionId);
    }
  },

  async 'a snapshot and a session can be read and loaded'({ agent }) {
    const chat = agent.chat({ sessionId: 'chosen by the client' });
    const [first, second] = [await chat.send('A'), await chat.send('B')];
    for (const lookup of [
      { snapshotId: second.snapshotId },
      { sessionId: 'chosen by the client' },
    ]) {
      const { parentId, status, state } = await agent.getSnapshot(lookup);
      assert.deepEqual([parentId, status], [first.snapshotId, 'completed']);
      assert.deepEqual(texts(state.messages), ['A', 'You said: A', 'B', 'You said: B']);
      assert.deepEqual((await agent.loadChat(lookup)).messages, state.messages);
    }
    const loaded = await agent.loadChat({ snapshotId: first.snapshotId });
    assert.deepEqual(texts((await loaded.send('C')).messages), [
      'A',
      'You said: A',
      'C',
      'You said: C',
    ]);
    await assert.rejects(agent.loadChat({ snapshotId: 'nope' }), /not found|does not exist/);
  },

  async 'a failed turn throws, and the chat goes on from the last good one'({ agent, client }) {
    const chat = agent.chat();
    const good = await chat.send('A');
    const error = await chat.send('fail').catch((thrown) => thrown);
    assert.ok(error instanceof client.AgentError);
    assert.match(error.message, /refused/);
    assert.deepEqual([error.snapshotId, error.response.finishReason], [good.snapshotId, 'failed']);
    const { state } = await agent.getSnapshot((await chat.send('B')).snapshotId);
    assert.deepEqual(texts(state.messages), ['A', 'You said: A', 'B', 'You said: B']);
  },

  async 'a turn from an unknown snapshot, or with a state, is refused with its status'({ agent }) {
    await assert.rejects(agent.chat({ snapshotId: 'nope' }).send('A'), { status: 'NOT_FOUND' });
    const withState = agent.chat({ state: { messages: [] } });
    await assert.rejects(withState.send('A'), { status: 'FAILED_PRECONDITION' });
  },

  async 'a stopped turn resolves as aborted, and the chat can go on'({ agent, model }) {
    const chat = agent.chat();
    await chat.send('A');
    const turn = chat.sendStream('hold stop');
    (await callFor(model, 'hold stop')).write('abc');
    for await (const chunk of turn.stream) if (chunk.text === 'abc') turn.abort();
    assert.equal((await turn.response).finishReason, 'aborted');
    assert.equal((await chat.send('B')).text, 'You said: B');
  },

  async 'a detached turn is polled to its end, and then continued'({ agent, model }) {
    const chat = agent.chat();
    await chat.send('A');
    const task = await chat.detach('hold detach');
    const call = await callFor(model, 'hold detach');
    const statuses = [];
    for await (const { status } of task.poll({ intervalMs: 5 })) {
      if (statuses.push(status) > 1) continue;
      call.write('Done');
      call.end();
    }
    assert.deepEqual([...new Set(statuses)], ['pending', 'completed']);
    const history = ['A', 'You said: A', 'hold detach', 'Done'];
    assert.deepEqual(texts((await task.wait()).state.messages), history);
    const { state } = await agent.getSnapshot((await chat.send('B')).snapshotId);
    assert.deepEqual(texts(state.messages), [...history, 'B', 'You said: B']);
  },

  async 'abort stops a detached turn, and leaves a finished one alone'({ agent, model }) {
    const chat = agent.chat();
    const { snapshotId } = await chat.send('A');
    assert.equal(await chat.abort(), 'completed');
    assert.equal((await agent.getSnapshot(snapshotId)).status, 'completed');
    const task = await chat.detach('hold abort');
    await callFor(model, 'hold abort');
    assert.equal(await task.abort(), 'pending');
    assert.equal((await task.wait({ intervalMs: 5 })).status, 'aborted');
    assert.equal(await agent.abort('unknown'), undefined);
  },
};

for (const [serverName, start] of Object.entries({
  Genkit: startGenkit,
  forkline: startForkline,
})) {
  for (const [clientName, client] of Object.entries({
    "Genkit's client": theirs,
    'remote-agent': ours,
  })) {
    describe(`${clientName} on ${serverName}`, () => {
      const world = useServer(start);
      for (const [name, scenario] of Object.entries(scenarios)) {
        const { remoteAgent } = client;
        test(name, () => scenario({ ...world, client, agent: remoteAgent({ url: world.url }) }));
      }
    });
  }
}
