// Server CPU per call and peak memory, beside Genkit.

import { checkHistory, converse, turn, unary } from '../driver.js';
import { cpuOf, cpuPerCall, peakMemory } from '../measure.js';
import { comparison, megabytes, ms, table } from '../report.js';
import { FORKLINE, GENKIT_GO, GENKIT_JS, hasGo, withServers } from '../subjects.js';

const SHALLOW = 5;

async function getSnapshot(agentUrl, last) {
  const { state } = await unary(agentUrl, 'getSnapshot', { snapshotId: last.snapshotId });
  checkHistory(state.messages, last);
}

async function besidePeer(peer, targets, { load, turns }) {
  table(`Server beside ${peer.name}`, ['Work', 'forkline', peer.name, 'Times less', 'Target']);
  await withServers([FORKLINE, peer], async (servers) => {
    async function compare(label, depth, call, target) {
      const subjects = [];
      for (const { agentUrl, pid } of servers) {
        const base = await converse(agentUrl, depth);
        subjects.push({ cpu: cpuOf(pid), call: () => call(agentUrl, base) });
      }
      comparison(label, ms, ...(await cpuPerCall(subjects, load)), target);
    }

    const pids = servers.map(({ pid }) => pid);
    const [ours, theirs] = await peakMemory(pids, async () => {
      await compare(`CPU, turn forked at turn ${SHALLOW}`, SHALLOW, turn, targets.shallow);
      await compare(`CPU, turn forked at turn ${turns}`, turns, turn, targets.deep);
      await compare(`CPU, getSnapshot at turn ${turns}`, turns, getSnapshot, targets.read);
    });
    comparison('peak memory', megabytes, [ours], [theirs], targets.memory);
  });
}

export const server = (sizes) =>
  besidePeer(GENKIT_JS, { shallow: 20, deep: 40, read: 30, memory: 10 }, sizes);

export async function genkitGo(sizes) {
  if (hasGo()) await besidePeer(GENKIT_GO, { shallow: 3, deep: 3, read: 3 }, sizes);
}
