// The workload's model, as a process of its own.

import { startMockModel } from '../tests/support/index.js';
import { REPLY_BYTES, REPLY_CHUNKS, replyTo } from './prose.js';

const CHUNK = new RegExp(`.{${REPLY_BYTES / REPLY_CHUNKS}}`, 'gs');
let replies = 0;

const model = await startMockModel(({ messages, prompt }) => {
  // Nothing reads the record of calls, and each holds a whole history.
  model.calls.length = 0;
  const turns = messages.filter(({ role }) => role === 'user').length;
  return replyTo(prompt, turns, ++replies).match(CHUNK);
});
console.log(model.url);
