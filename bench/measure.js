// CPU time per call and peak memory.

import pidusage from 'pidusage';

const MEMORY_SAMPLE_MS = 20;

/** Bounds a batch whose subject uses next to no CPU. */
const MAX_WAVES = 200;

/** The time in ms, on a clock that all threads share. */
export const now = () => Number(process.hrtime.bigint()) / 1e6;

/** A clock of the CPU time, in ms, that a process has used on all its threads. */
export const cpuOf = (pid) => async () => (await pidusage(pid)).ctime;

/** The same clock for this process. */
export function ownCpu() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Makes `calls` calls of `call(caller)` from `callers` callers at once. */
export async function concurrently(callers, calls, call) {
  const keepCalling = async (_, caller) => {
    while (calls-- > 0) await call(caller);
  };
  await Promise.all(Array.from({ length: callers }, keepCalling));
}

// The system counts CPU in steps of 10 ms, so a fast subject gets more calls.
async function batch({ cpu, call }, { callers, calls, cpuMs }) {
  const start = await cpu();
  for (let waves = 1; ; waves++) {
    await concurrently(callers, calls, call);
    const used = (await cpu()) - start;
    if (used >= cpuMs || waves === MAX_WAVES) return used / (waves * calls);
  }
}

/**
 * For each of `subjects`, given as `{ cpu, call }`, its CPU ms per call in each round.
 * The subjects take turns, so that a change in the machine's load hits them alike.
 */
export async function cpuPerCall(subjects, load) {
  for (const warmUp of subjects) await batch(warmUp, load);
  const samples = subjects.map(() => []);
  for (let round = 0; round < load.rounds; round++) {
    for (const [index, subject] of subjects.entries()) {
      samples[index].push(await batch(subject, load));
    }
  }
  return samples;
}

/** The most resident memory, in bytes, that each of `pids` has while `work()` runs. */
export async function peakMemory(pids, work) {
  const peaks = pids.map(() => 0);
  let sampled;
  async function sample() {
    const usage = await pidusage(pids);
    pids.forEach((pid, index) => (peaks[index] = Math.max(peaks[index], usage[pid].memory)));
  }
  const timer = setInterval(() => (sampled = sample()), MEMORY_SAMPLE_MS);
  try {
    await work();
  } finally {
    clearInterval(timer);
    await sampled;
  }
  return peaks;
}
