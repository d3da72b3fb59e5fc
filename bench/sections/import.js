// How the time and the memory of an import grow with the export.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

import pidusage from 'pidusage';

import { binary } from '../../tests/support/index.js';
import { newPrompt, replyTo } from '../prose.js';
import { atMost, figure, megabytes, row, table, times } from '../report.js';

const TURNS = 20;
const REGENERATE_EVERY = 5;
const SNAPSHOTS = TURNS + TURNS / REGENERATE_EVERY;

/** A conversation as ChatGPT exports it. */
function conversation(serial) {
  const mapping = { root: { id: 'root', parent: null, children: [], message: null } };
  const start = 1_700_000_000 + 1000 * serial;
  function add(parent, role, text) {
    const count = Object.keys(mapping).length;
    const id = `${serial}-${count}`;
    const content = { content_type: 'text', parts: [text] };
    const message = { id, author: { role }, create_time: start + count, content, recipient: 'all', metadata: {} };
    mapping[id] = { id, parent, children: [], message };
    mapping[parent].children.push(id);
    return id;
  }
  let last = 'root';
  for (let turn = 1; turn <= TURNS; turn++) {
    const prompt = newPrompt();
    const question = add(last, 'user', prompt);
    if (turn % REGENERATE_EVERY === 0) add(question, 'assistant', replyTo(prompt, turn, 0));
    last = add(question, 'assistant', replyTo(prompt, turn, 1));
  }
  return { id: `chat-${serial}`, title: `Chat ${serial}`, create_time: start, mapping, current_node: last };
}

/** Writes one list of about `bytes`, and resolves to the number of conversations in it. */
async function writeExport(path, bytes) {
  let count = 0;
  function* pieces() {
    for (let written = 0; written < bytes; count++) {
      const piece = (count === 0 ? '[' : ',') + JSON.stringify(conversation(count));
      written += piece.length;
      yield piece;
    }
    yield ']';
  }
  await writeFile(path, pieces());
  return count;
}

/** The most resident memory that `child` is seen to have before it exits. */
async function peakUntilExit(child) {
  let peak = 0;
  while (child.exitCode === null && child.signalCode === null) {
    // It may exit between the check and the sample.
    const usage = await pidusage(child.pid).catch(() => ({ memory: 0 }));
    peak = Math.max(peak, usage.memory);
    await sleep(20);
  }
  return peak;
}

async function measure(bytes) {
  const folder = mkdtempSync(join(tmpdir(), 'forkline-bench-'));
  const remove = () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  process.once('exit', remove);
  const file = join(folder, 'conversations.json');
  const count = await writeExport(file, bytes);
  const args = ['import', file, '--store', join(folder, 'chats.db'), '--json'];
  const started = performance.now();
  const run = promisify(execFile)(binary('forkline'), args);
  const [{ stdout }, peak] = await Promise.all([run, peakUntilExit(run.child)]);
  const seconds = (performance.now() - started) / 1000;
  const { added, snapshots, failed } = JSON.parse(stdout);
  assert.deepEqual({ added, snapshots, failed }, { added: count, snapshots: count * SNAPSHOTS, failed: 0 });
  assert.ok(peak > 0, 'no memory was sampled');
  const label = `${megabytes(statSync(file).size)}, ${figure(snapshots)} snapshots`;
  remove();
  return { label, seconds, peak };
}

export async function importing({ exportBytes }) {
  const [small, large] = [await measure(exportBytes / 10), await measure(exportBytes)];
  const growth = large.seconds / small.seconds;
  table('A ChatGPT export into SQLite', ['Measure', small.label, large.label, 'Target']);
  const time = `${figure(large.seconds)} s (${times(growth)})`;
  row('Time', `${figure(small.seconds)} s`, time, atMost(growth, 12, times));
  row('Peak memory', megabytes(small.peak), megabytes(large.peak), atMost(large.peak, 200e6, megabytes));
}
