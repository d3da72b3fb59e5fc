// The workload's model at a real model's pace, as a thread that reports when it wrote each chunk.

import { parentPort, workerData } from 'node:worker_threads';

import { startMockModel } from '../tests/support/index.js';
import { now } from './measure.js';
import { chunksFor } from './prose.js';

const model = await startMockModel((call) => {
  const asked = now();
  model.calls.length = 0;
  const [chunks, written] = [chunksFor(call), []];
  const timer = setInterval(() => {
    if (written.length < chunks.length) return call.write(chunks[written.push(now()) - 1]);
    clearInterval(timer);
    parentPort.postMessage({ prompt: call.prompt, asked, written });
    call.end();
  }, workerData.paceMs);
});
parentPort.postMessage(model.url);
