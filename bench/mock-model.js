// The workload's model, as a process of its own.

import { startMockModel } from '../tests/support/index.js';
import { chunksFor } from './prose.js';

const model = await startMockModel((call) => {
  // Nothing reads the record of calls, and each holds a whole history.
  model.calls.length = 0;
  return chunksFor(call);
});
console.log(model.url);
