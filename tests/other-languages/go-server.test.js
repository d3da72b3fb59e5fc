// Our client against a Genkit Go server; go-server/main.go says how its model replies.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { AgentError, collect, remoteAgent, streamed, texts } from '../npm/support.js';
import { startServerProcess } from '../support/index.js';
import { cached, folder, run } from './support.js';

let server;
before(async () => {
  const program = cached('genkit-go-server');
  await run('go', ['build', '-o', program, '.'], { cwd: join(folder, 'go-server') });
  server = await startServerProcess(program, []);
});
// Genkit takes SIGTERM for itself.
after(() => server?.stop('SIGKILL'));

const connect = (name = 'assistant') => remoteAgent({ url: `${server.url}/agents/${name}` });
const questionsOf = async (chat) => (await chat.send('history')).text;
const exchanges = (...questions) => questions.flatMap((question) => [question, `You said: ${question}`]);

for (const name of ['assistant', 'stateless']) {
  describe(`the ${name} agent`, () => {
    test('a turn streams its reply, and the next one remembers it', async () => {
      const chat = connect(name).chat();
      const turn = chat.sendStream('Zoë 👋');
      const chunks = await collect(turn.stream);
      const response = await turn.response;
      assert.deepEqual(chunks.map(({ text }) => text), ['You ', 'said: ', 'Zoë ', '👋', '']);
      assert.deepEqual([response.text, response.finishReason], ['You said: Zoë 👋', 'stop']);
      assert.equal(chat.snapshotId !== undefined, name === 'assistant');
      assert.equal(await questionsOf(chat), 'Zoë 👋, history');
      assert.equal(chat.sessionId, response.sessionId);
    });

    test('an empty reply can be continued', async () => {
      const chat = connect(name).chat();
      assert.equal((await chat.send('nothing')).text, '');
      assert.equal(await questionsOf(chat), 'nothing, history');
    });

    test('a failed turn keeps its status, and the chat goes on from the last good one', async () => {
      const chat = connect(name).chat();
      const good = await chat.send('A');
      const error = await chat.send('fail').catch((thrown) => thrown);
      assert.ok(error instanceof AgentError);
      assert.deepEqual([error.status, error.snapshotId], ['UNAVAILABLE', good.snapshotId]);
      assert.deepEqual(texts(chat.messages), exchanges('A'));
      assert.equal(await questionsOf(chat), 'A, history');
    });

    test('a stopped turn resolves as aborted, and leaves no trace', async () => {
      const chat = connect(name).chat();
      await chat.send('A');
      const turn = chat.sendStream('hang');
      await streamed(turn, 'Working…');
      await turn.abort();
      assert.equal((await turn.response).finishReason, 'aborted');
      assert.equal(await questionsOf(chat), 'A, history');
    });

    test('a tool call and its result join the history', async () => {
      const { text, messages } = await connect(name).chat().send('weather Oslo');
      assert.equal(text, 'Tools said: ["Sunny in Oslo"]');
      assert.deepEqual(messages.map(({ role }) => role), ['user', 'model', 'tool', 'model']);
    });

    test('an interrupt is answered, or restarted', async () => {
      const chat = connect(name).chat();
      const paused = await chat.send('ask Why?');
      const [ask] = paused.interrupts;
      assert.deepEqual([paused.finishReason, ask.name, ask.input], ['interrupted', 'ask', { text: 'Why?' }]);
      const stranger = { toolResponse: { name: 'ask', ref: 'other', output: '' } };
      await assert.rejects(chat.resume({ respond: [stranger] }), { status: 'INVALID_ARGUMENT' });
      const answered = await chat.resume({ respond: [ask.respond({ answer: 42 })] });
      assert.equal(answered.text, 'Tools said: [{"answer":42}]');
      const [confirm] = (await chat.send('confirm launch')).interrupts;
      const restarted = await chat.resume({ restart: [confirm.restart({ by: 'me' })] });
      assert.equal(restarted.text, 'Tools said: ["launch by me"]');
      assert.deepEqual(chat.messages.map(({ role }) => role), Array(2).fill(['user', 'model', 'tool', 'model']).flat());
    });

    test('patches add to the state and remove from it', async () => {
      const chat = connect(name).chat();
      const statesDuring = async (question) =>
        (await collect(chat.sendStream(question).stream)).flatMap(({ custom }) => custom ?? []);
      assert.deepEqual(await statesDuring('note milk'), [{ notes: ['milk'] }, { notes: ['milk'], count: 1 }]);
      await chat.send('A');
      assert.deepEqual(chat.state, { notes: ['milk'], count: 1 });
      assert.deepEqual(await statesDuring('forget'), [{ count: 1 }, {}]);
      assert.deepEqual(chat.state, {});
    });

    test('an artifact replaces the one of its name', async () => {
      const chat = connect(name).chat();
      for (const question of ['write plan North', 'write list Milk', 'write plan South', 'A']) await chat.send(question);
      const artifacts = chat.artifacts.map(({ name, parts }) => [name, parts[0].text]);
      assert.deepEqual(artifacts, [['plan', 'South'], ['list', 'Milk']]);
    });

    test('variants can be picked, regenerated and edited', async () => {
      const chat = connect(name).chat();
      await chat.send('A');
      const turns = chat.variants('B', 2);
      await Promise.all(turns.map(({ response }) => response));
      const id = turns[1].snapshotId;
      assert.notEqual(id, turns[0].snapshotId);
      await chat.pick(id);
      assert.equal(await questionsOf(chat), 'A, B, history');
      await chat.regenerate(id).response;
      assert.deepEqual(texts(chat.messages), exchanges('A', 'B'));
      await chat.edit(id, 'C').response;
      assert.equal(await questionsOf(chat), 'A, C, history');
    });

    test('what needs forkline is UNIMPLEMENTED', async () => {
      assert.equal(await connect(name).info(), undefined);
      await assert.rejects(connect(name).sessions(), { status: 'UNIMPLEMENTED' });
      await assert.rejects(connect(name).chat().send('A', { model: 'fixture/a' }), { status: 'UNIMPLEMENTED' });
    });
  });
}

test('two branches of one snapshot know nothing of each other', async () => {
  const { snapshotId } = await connect().chat().send('A');
  for (const question of ['B', 'C']) {
    const branch = connect().chat({ snapshotId });
    const child = await branch.send(question);
    assert.deepEqual(texts(branch.messages), exchanges('A', question));
    assert.equal((await connect().getSnapshot(child.snapshotId)).parentId, snapshotId);
  }
});

test('a session is read, loaded and regenerated by its id', async () => {
  const [agent, sessionId] = [connect(), 'chosen by the client'];
  for (const question of ['A', 'B']) await connect().chat({ sessionId }).send(question);
  const { snapshotId, parentId, status, state } = await agent.getSnapshot({ sessionId });
  assert.deepEqual([status, texts(state.messages)], ['completed', exchanges('A', 'B')]);
  const chat = await connect().loadChat({ sessionId });
  const again = await chat.regenerate(snapshotId).response;
  assert.equal((await agent.getSnapshot(again.snapshotId)).parentId, parentId);
  assert.deepEqual(texts(chat.messages), exchanges('A', 'B'));
});

test('what is unknown reads as undefined', async () => {
  assert.equal(await connect().getSnapshot('nope'), undefined);
  assert.equal(await connect().abort('nope'), undefined);
  await assert.rejects(connect().loadChat('nope'), { status: 'NOT_FOUND' });
});

test('a rejection keeps its status', async () => {
  const { snapshotId } = await connect().chat().send('A');
  const rejections = [
    ['assistant', { snapshotId: 'nope' }, 'NOT_FOUND'],
    ['assistant', { snapshotId, sessionId: 'other' }, 'INVALID_ARGUMENT'],
    ['assistant', { state: { messages: [] } }, 'FAILED_PRECONDITION'],
    ['stateless', { sessionId: 'any' }, 'FAILED_PRECONDITION'],
  ];
  for (const [name, init, status] of rejections) await assert.rejects(connect(name).chat(init).send('B'), { status });
  await assert.rejects(connect('stateless').chat().detach('A'), { status: 'FAILED_PRECONDITION' });
});

test('a detached turn is waited for, and then continued', async () => {
  const chat = connect().chat();
  await chat.send('A');
  const task = await chat.detach('slow');
  assert.equal((await task.wait({ intervalMs: 10 })).status, 'completed');
  assert.deepEqual(texts(chat.messages), exchanges('A', 'slow'));
  await chat.detach('slow again');
  assert.equal(await questionsOf(chat), 'A, slow, slow again, history');
});

test('a detached turn that is stopped or fails does not cost the history before it', async () => {
  const chat = connect().chat();
  await chat.send('A');
  const task = await chat.detach('hang');
  // Go gives the status after the call.
  assert.equal(await task.abort(), 'aborted');
  assert.equal((await task.wait({ intervalMs: 10 })).status, 'aborted');
  assert.deepEqual(texts(chat.messages), exchanges('A'));
  assert.equal((await (await chat.detach('fail')).wait({ intervalMs: 10 })).status, 'failed');
  assert.equal(await questionsOf(chat), 'A, history');
});

test('a chat loaded at a running turn has the history before it, and goes on once it is stopped', async () => {
  const chat = connect().chat();
  await chat.send('A');
  const task = await chat.detach('hang');
  const loaded = await connect().loadChat({ sessionId: chat.sessionId });
  assert.deepEqual(texts(loaded.messages), exchanges('A'));
  await task.abort();
  const byId = await connect().loadChat(task.snapshotId);
  assert.deepEqual(texts(byId.messages), exchanges('A'));
  for (const each of [loaded, byId]) assert.equal(await questionsOf(each), 'A, history');
});

test('a chat opened by id detaches, and has the whole history once the turn has ended', async () => {
  for (const key of ['snapshotId', 'sessionId']) {
    const chat = connect().chat({ [key]: (await connect().chat().send('A'))[key] });
    await (await chat.detach('slow')).wait({ intervalMs: 10 });
    assert.deepEqual(texts(chat.messages), exchanges('A', 'slow'));
  }
});
