import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { after, before, test } from 'node:test';
import { mockModel } from '../cli/support.js';
import {
  byPrompt,
  callFor,
  check,
  clientOf,
  eventually,
  startNginx,
  startNode,
  startPostgres,
  streamed,
  texts,
} from './support/index.js';

let postgres;
before(async () => (postgres = await startPostgres()));
after(() => postgres?.stop());

/** Two nodes that start together on an empty schema, and a client of the nginx before them. */
async function cluster(t) {
  const store = `${postgres.url}?schema=t${randomUUID().slice(0, 8)}`;
  const model = await mockModel(t, byPrompt);
  const nodes = await Promise.all([startNode(t, store, model), startNode(t, store, model)]);
  const nginx = await startNginx(nodes);
  t.after(nginx.stop);
  return { store, model, nodes, nginx, agent: clientOf(nginx) };
}

/** Starts a turn that the model holds after its first words, once those have come through. */
async function midReply(model, agent) {
  const question = `hold ${randomUUID()}`;
  const turn = agent.chat().sendStream(question);
  const call = await callFor(model, question);
  call.write('Once');
  await streamed(turn, 'Once');
  return { turn, call, question, id: turn.snapshotId };
}

async function stored(agent, id) {
  const { status, state } = await agent.getSnapshot(id);
  return [status, ...texts(state.messages)];
}

test('variants, a pick and forks agree, whichever node takes each call', async (t) => {
  const { agent, nginx, nodes } = await cluster(t);
  const chat = agent.chat();
  const { snapshotId: root, sessionId } = await chat.send('My name is Ada');
  const turns = chat.variants('Name my cat', 3);
  await Promise.all(turns.map((turn) => turn.response));
  await chat.pick(turns[1].snapshotId);
  for (const node of nodes) {
    const { head, nodes: tree } = await clientOf(node).tree(sessionId);
    assert.deepEqual([head, tree.length], [turns[1].snapshotId, 4]);
  }
  for (const name of ['Bob', 'John']) {
    const fork = clientOf(nginx).chat({ snapshotId: root });
    await fork.send(`My name is ${name}`);
    assert.equal((await fork.send('What is my name?')).text, `Your name is Ada and ${name}.`);
  }
  for (const node of nodes) assert.ok(nginx.served(node.port) >= 2);
});

test('a reply streams through nginx as it is written, also to those who attach', async (t) => {
  const { model, agent, nginx, nodes } = await cluster(t);
  const { turn, call, id } = await midReply(model, agent);
  const attached = [nginx, nginx, ...nodes].map((server) => clientOf(server).attach(id));
  await Promise.all(attached.map((each) => streamed(each, 'Once')));
  call.write(' upon');
  call.end();
  for (const each of [turn, ...attached]) assert.equal((await each.response).text, 'Once upon');
});

test('the other node can stop a turn, and delete one', async (t) => {
  const { model, agent, nodes } = await cluster(t);
  const [running, other] = nodes.map(clientOf);
  const stopped = await midReply(model, running);
  await other.abort(stopped.id);
  assert.deepEqual(await stored(agent, stopped.id), ['aborted', stopped.question, 'Once']);
  await stopped.call.closed;

  const deleted = await midReply(model, running);
  await other.deleteBranch(deleted.id);
  await deleted.call.closed;
  await assert.rejects(deleted.turn.response, /deleted/);
  for (const client of [running, other]) assert.ok(!(await client.getSnapshot(deleted.id)));
});

test('a node that is killed under load loses nothing that was acknowledged', async (t) => {
  const { store, model, agent, nginx, nodes } = await cluster(t);
  const lost = await midReply(model, clientOf(nodes[0]));
  await streamed(clientOf(nodes[1]).attach(lost.id), 'Once');

  const acknowledged = new Map();
  let isOver = false;
  async function talk() {
    while (!isOver) {
      const [chat, history] = [agent.chat(), ['completed']];
      for (let step = 0; step < 4; step++) {
        const question = randomUUID();
        const reply = await chat.send(question).catch(() => undefined);
        if (!reply) break;
        history.push(question, `You said: ${question}`);
        acknowledged.set(reply.snapshotId, [...history]);
      }
    }
  }
  const load = Promise.all(Array.from({ length: 6 }, talk));
  const moreTurns = (target = acknowledged.size + 15) =>
    eventually(() => acknowledged.size >= target);
  try {
    for (let kills = 0; kills < Number(process.env.FORKLINE_NODE_KILLS ?? 3); kills++) {
      await moreTurns();
      await nodes[0].stop('SIGKILL');
      await moreTurns();
      nodes[0] = await startNode(t, store, model, nodes[0].port);
      // nginx leaves a node alone for a while after it has failed.
      const served = nginx.served(nodes[0].port);
      await eventually(() => nginx.served(nodes[0].port) > served);
    }
  } finally {
    isOver = true;
    await load;
  }

  const survivor = clientOf(nodes[1]);
  await assert.rejects(survivor.attach(lost.id).response, /the server stopped/);
  assert.deepEqual(await stored(survivor, lost.id), ['failed', lost.question, 'Once']);
  for (const [id, history] of acknowledged) assert.deepEqual(await stored(agent, id), history);
  assert.match(await check(store), /is sound/);
  t.diagnostic(`${acknowledged.size} acknowledged turns`);
});

test('the nodes and a running turn outlive a crash of the database', async (t) => {
  const { store, model, agent, nodes } = await cluster(t);
  const { snapshotId } = await agent.chat().send('My name is Ada');
  const { turn, call, id } = await midReply(model, clientOf(nodes[0]));
  await postgres.crash();
  try {
    for (const node of nodes) {
      await assert.rejects(clientOf(node).sessions(), (error) => {
        assert.equal(error.status, 'UNAVAILABLE');
        return /the database failed/.test(error.message);
      });
    }
    // Until a lease of five seconds has lapsed, which must not count against a node that is alive.
    const failedRenewals = () => nodes[0].log().match(/could not save the progress/g) ?? [];
    await eventually(() => failedRenewals().length >= 5);
  } finally {
    await postgres.start();
  }

  assert.equal((await clientOf(nodes[1]).getSnapshot(id)).status, 'pending');
  call.end();
  assert.equal((await turn.response).text, 'Once');
  for (const node of nodes) {
    const reply = await clientOf(node).chat({ snapshotId }).send('What is my name?');
    assert.equal(reply.text, 'Your name is Ada.');
    assert.ok(!node.log().includes(postgres.password), node.log());
  }
  assert.match(await check(store), /is sound/);
});
