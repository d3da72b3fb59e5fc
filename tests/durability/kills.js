// Kills a server again and again while clients change its store, and verifies what is left.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { binary, startForkline, startMockModel } from '../support/index.js';
import { Ledger, replyChunks } from './ledger.js';

const CLIENTS = 5;
const TURNS_PER_SESSION = 20;
const KILLS_PER_CHECK = 25;
/** The lease of a running turn, and a little more. */
const LEASE_MS = 5500;
const CONNECTION_LOST = ['ECONNRESET', 'ECONNREFUSED', 'EPIPE'];

/** A function that gives whole numbers below its argument, the same ones for the same seed. */
function seeded(seed) {
  let calls = 0;
  return (limit) =>
    createHash('sha256').update(`${seed} ${calls++}`).digest().readUInt32BE() % limit;
}

async function reply(model, call) {
  model.calls.length = 0;
  let isOpen = true;
  call.closed.then(() => (isOpen = false));
  for (const chunk of replyChunks(call.prompt)) {
    if (!isOpen) return;
    call.write(chunk);
    await setTimeout(10);
  }
  call.end();
}

function change(server, session, random, pace) {
  const finished = [...session.turns].filter(([, turn]) => turn.isFinished).map(([id]) => id);
  const target = finished.length > 0 ? finished[random(finished.length)] : undefined;
  const roll = random(100);
  if (!target || roll < 65) {
    return session.ask(server, target, `${pace} ${randomUUID()}`, roll < 40 ? 1 : 3);
  }
  if (roll < 88) return session.pick(server, target);
  return session.delete(server, roll < 98 ? target : undefined);
}

/** `forkline check` must pass; its output is in the error if it does not. */
const check = (store) => execFileSync(binary('forkline'), ['check', '--store', store]).toString();

/**
 * Kills a server on the SQLite file `store` that many times, and resolves to counts of what was
 * verified. The seed fixes the delays and the clients' dice, but not how threads are scheduled.
 */
export async function killUnderLoad({ store, kills, seed, report = () => {} }) {
  const counts = { turns: 0, picks: 0, deletes: 0, interrupted: 0, interruptedWithText: 0 };
  const model = await startMockModel((call) => reply(model, call));
  const start = () => startForkline({ env: model.env, store });
  const sessions = [];
  const newSession = () => sessions[sessions.push(new Ledger(counts)) - 1];
  // One client's replies outlast every server, so that they are cut after some text was saved.
  const clients = Array.from({ length: CLIENTS }, (_, index) => ({
    random: seeded(`${seed} client ${index}`),
    pace: index === 0 ? 'slow' : 'quick',
    session: newSession(),
  }));
  const random = seeded(seed);
  let server, isKilled;

  async function work(client, touched) {
    try {
      for (;;) {
        if (client.session.turns.size >= TURNS_PER_SESSION) client.session = newSession();
        touched.add(client.session);
        await change(server, client.session, client.random, client.pace);
      }
    } catch (error) {
      if (!isKilled || !CONNECTION_LOST.includes(error.code)) throw error;
    }
  }

  try {
    server = await start();
    for (let kill = 1; kill <= kills; kill++) {
      const touched = new Set();
      isKilled = false;
      // Text is saved once a second, so every fourth server lives longer than that.
      const lifetime = kill % 4 === 1 ? 1000 + random(1000) : random(400);
      const working = Promise.all(clients.map((client) => work(client, touched)));
      await Promise.race([working, setTimeout(lifetime)]);
      isKilled = true;
      await Promise.all([working, server.stop('SIGKILL')]);
      // Not each time, since recovering the file should mostly be left to the server.
      if (kill % KILLS_PER_CHECK === 0) report(`${kill} kills: ${check(store).trim()}`);
      server = await start();
      for (const session of touched) await session.verify(server);
    }
    await setTimeout(LEASE_MS);
    for (const session of sessions) await session.verify(server, { isFinal: true });
    const snapshots = sessions.reduce((sum, session) => sum + session.turns.size, 0);
    assert.match(check(store), new RegExp(`is sound: ${snapshots} snapshots`));
    return counts;
  } finally {
    await Promise.all([server?.stop('SIGKILL'), model.stop()]);
  }
}
