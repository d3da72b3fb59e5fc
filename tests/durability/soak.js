// Holds many slow streams open on one server while turns end and start, and watches its memory.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import pidusage from 'pidusage';
import { startForkline, startMockModel } from '../support/index.js';
import { frames, inputOf, textOf } from './wire.js';

const MEMORY_LIMIT_MB = 300;
/** How far the last third's mean memory may be above the middle third's. The first fills caches. */
const GROWTH_LIMIT = 0.05;
const RAMP_MS = 20_000;
const CHUNK_PAUSE_MS = 2000;
const TURNS_PER_SESSION = 5;

const { values } = parseArgs({
  options: {
    streams: { type: 'string', default: '2000' },
    minutes: { type: 'string', default: '10' },
  },
});
const [streams, minutes] = [Number(values.streams), Number(values.minutes)];
assert.ok(streams >= 1 && minutes >= 1, '--streams and --minutes take numbers from 1 up');

/** 10 to 40 chunks of 100 bytes, which depend on the prompt: an id. */
function chunksFor(prompt) {
  const length = 10 + (parseInt(prompt.slice(0, 4), 16) % 31);
  return Array.from({ length }, (_, index) => `${prompt} ${index} `.padEnd(100, 'and so on '));
}

const model = await startMockModel(async (call) => {
  model.calls.length = 0;
  for (const chunk of chunksFor(call.prompt)) {
    call.write(chunk);
    await setTimeout(CHUNK_PAUSE_MS);
  }
  call.end();
});
const folder = mkdtempSync(join(tmpdir(), 'forkline-soak-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
const server = await startForkline({ env: model.env, store: join(folder, 'soak.db') });
let [open, turns] = [0, 0];

async function turn(parent) {
  const id = randomUUID();
  const body = { data: inputOf(id), init: { snapshotId: parent } };
  let [streamed, last] = ['', undefined];
  for await (const frame of frames(server, `?stream=true&newSnapshotId=${id}`, body)) {
    const text = textOf(frame.message?.modelChunk);
    if (text && !streamed) open++;
    [streamed, last] = [streamed + text, frame];
  }
  assert.equal(last?.result?.finishReason, 'stop', JSON.stringify(last));
  const expected = chunksFor(id).join('');
  assert.deepEqual([streamed, textOf(last.result.message)], [expected, expected]);
  open--;
  turns++;
  return id;
}

/** Never ends. A wrong reply is an unhandled rejection, which ends the process. */
async function keepTalking(delay) {
  await setTimeout(delay);
  for (;;) {
    let parent;
    for (let depth = 0; depth < TURNS_PER_SESSION; depth++) parent = await turn(parent);
  }
}

for (let index = 0; index < streams; index++) keepTalking((index / streams) * RAMP_MS);
// On a busy machine, opening them all takes longer than the ramp.
for (let waited = 0; open < streams && waited < 10 * RAMP_MS; waited += 100) await setTimeout(100);

const [samples, start] = [[], Date.now()];
const seconds = () => Math.round((Date.now() - start) / 1000);
while (seconds() < minutes * 60) {
  await setTimeout(1000);
  const mb = (await pidusage(server.pid)).memory / 1e6;
  samples.push({ mb, open });
  if (samples.length % 30 === 0) {
    console.log(`${seconds()} s: ${open} streams, ${turns} turns ended, ${mb.toFixed(0)} MB`);
  }
}

const mean = (some, key) => some.reduce((sum, sample) => sum + sample[key], 0) / some.length;
const third = Math.floor(samples.length / 3);
const middle = mean(samples.slice(third, -third), 'mb');
const last = mean(samples.slice(-third), 'mb');
const [peak, meanOpen] = [Math.max(...samples.map(({ mb }) => mb)), mean(samples, 'open')];
console.log(
  `${meanOpen.toFixed(0)} streams on average, ${turns} turns; peak ${peak.toFixed(0)} MB, ` +
    `middle third ${middle.toFixed(0)} MB, last third ${last.toFixed(0)} MB`,
);
assert.ok(meanOpen >= streams * 0.98, 'too few streams were open');
assert.ok(peak < MEMORY_LIMIT_MB, `memory passed ${MEMORY_LIMIT_MB} MB`);
assert.ok(last <= middle * (1 + GROWTH_LIMIT), 'memory is still growing');
process.exit();
