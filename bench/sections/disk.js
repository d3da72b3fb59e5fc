// Bytes on disk per byte of text, in a conversation with two variants of every reply.

import { turn } from '../driver.js';
import { fileSizes, sum } from '../files.js';
import { PROMPT_BYTES, REPLY_BYTES, newPrompt } from '../prose.js';
import { atMost, headline, row, table, times } from '../report.js';
import { FORKLINE, GENKIT_JS, withServers } from '../subjects.js';

function diskPerByte(subject, turns) {
  return withServers([subject], async ([{ agentUrl, folder, stop }]) => {
    let last;
    for (let count = 0; count < turns; count++) {
      const options = { prompt: newPrompt(), whole: false };
      [last] = await Promise.all([turn(agentUrl, last, options), turn(agentUrl, last, options)]);
    }
    await stop();
    return sum(fileSizes(folder).values()) / (turns * (PROMPT_BYTES + 2 * REPLY_BYTES));
  });
}

export async function disk({ turns }) {
  table('Disk per byte of text', ['Conversation', 'forkline', GENKIT_JS.name, 'Target']);
  const usual = await diskPerByte(FORKLINE, turns);
  const genkit = await diskPerByte(GENKIT_JS, turns);
  row(`${turns} turns × 2 variants`, times(usual), times(genkit), atMost(usual, 1.8, times));
  headline(`${turns} turns × 2 variants, beside Genkit JS`, genkit / usual, genkit / 1.8);
  // Genkit's store grows with the square of the turns, and would take about 5 GB here.
  const long = await diskPerByte(FORKLINE, 10 * turns);
  row(`${10 * turns} turns × 2 variants`, times(long), 'not run', atMost(long, 1.6, times));
}
