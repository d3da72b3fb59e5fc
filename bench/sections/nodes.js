// What a second node changes, on one PostgreSQL database.

import { checkHistory, converse, turn, unary } from '../driver.js';
import { POSTGRES, hasPostgres, withStores } from '../features/stores.js';
import { concurrently } from '../measure.js';
import { figure, median, ratioOf, row, table } from '../report.js';

/** Each caller has a chat of its own, which starts again after this many turns. */
const TURNS_PER_CHAT = 5;

/** Makes a load's calls, each of which goes to the node after the caller's last one. */
async function callsPerSecond(urls, { callers, calls }, call) {
  const made = Array.from({ length: callers }, (_, caller) => caller);
  const start = performance.now();
  await concurrently(callers, calls, (caller) => call(urls[made[caller]++ % urls.length], caller));
  return (1000 * calls) / (performance.now() - start);
}

export async function nodes({ load, turns }) {
  if (!hasPostgres()) return;
  table('One node against two', ['Calls per second', 'One node', 'Two nodes', 'Times as many']);
  await withStores([POSTGRES], async ([store]) => {
    const started = [await store.startNode(), await store.startNode()];
    const urls = started.map(({ agentUrl }) => agentUrl);
    async function compare(label, callers, call) {
      const rates = [[], []];
      for (let round = 0; round <= load.rounds; round++) {
        for (const side of [0, 1]) {
          rates[side].push(await callsPerSecond(urls.slice(0, side + 1), { callers, calls: load.calls / 2 }, call));
        }
      }
      const [one, two] = rates.map((all) => all.slice(1));
      row(label, figure(median(one)), figure(median(two)), ratioOf(two, one).text);
    }

    const chats = [];
    async function next(url, caller) {
      chats[caller] = await turn(url, chats[caller]?.depth < TURNS_PER_CHAT ? chats[caller] : undefined);
    }
    await compare('turns, 1 caller', 1, next);
    await compare(`turns, ${load.callers} callers`, load.callers, next);

    const last = await converse(urls[0], turns);
    await compare(`forks at turn ${turns}, ${load.callers} callers`, load.callers, (url) => turn(url, last));
    await compare(`getSnapshot at turn ${turns}, ${load.callers} callers`, load.callers, async (url) => {
      checkHistory((await unary(url, 'getSnapshot', { snapshotId: last.snapshotId })).state.messages, last);
    });
    await Promise.all(started.map((node) => node.stop()));
  });
}
