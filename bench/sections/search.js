// How the cost of a search grows with the store.

import assert from 'node:assert/strict';

import { converse, turn, unary } from '../driver.js';
import { cpuOf, cpuPerCall } from '../measure.js';
import { newPrompt } from '../prose.js';
import { atMost, median, ms, ratioOf, row, table, times } from '../report.js';
import { FORKLINE, withServers } from '../subjects.js';

const RARE_WORD = 'quokka';
const RARE_USES = 5;
const PAGE = 20;

/** Copies one chat of `turns` turns until there are `snapshots`, with the rare word spread among them. */
async function fill(agentUrl, snapshots, turns) {
  const { snapshotId } = await converse(agentUrl, turns, undefined, { whole: false });
  const { token } = await unary(agentUrl, 'share', { snapshotId });
  const chats = snapshots / turns;
  for (let chat = 1; chat <= chats; chat++) {
    if (chat > 1) await unary(agentUrl, 'copyShared', { token });
    if (chat % (chats / RARE_USES) === 0) await turn(agentUrl, undefined, { prompt: `${newPrompt()} ${RARE_WORD}` });
  }
}

export async function search({ load, turns }) {
  const sizes = [50 * turns, 500 * turns];
  table('Server CPU for a search', ['Query', ...sizes.map((size) => `${size} snapshots`), 'Times more', 'Target']);
  await withServers([FORKLINE, FORKLINE], async (servers) => {
    for (const [index, { agentUrl }] of servers.entries()) await fill(agentUrl, sizes[index], turns);
    async function measure(label, query, hits, limit) {
      const subjects = servers.map(({ agentUrl, pid }) => ({
        cpu: cpuOf(pid),
        call: async () => assert.equal((await unary(agentUrl, 'search', { query })).hits.length, hits),
      }));
      const [small, large] = await cpuPerCall(subjects, { ...load, callers: 1, calls: 20 });
      const { ratio, text } = ratioOf(large, small);
      row(label, ms(median(small)), ms(median(large)), text, limit ? atMost(ratio, limit, times) : 'none');
    }
    await measure(`a rare word (${RARE_USES} hits)`, RARE_WORD, RARE_USES, 2);
    await measure(`a common word (the first ${PAGE} hits)`, 'the', PAGE);
    await measure('both words', `question ${RARE_WORD}`, RARE_USES);
  });
}
