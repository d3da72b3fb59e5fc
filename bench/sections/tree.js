// How the cost of a session's tree grows with the session.

import assert from 'node:assert/strict';

import { converse, turn, unary } from '../driver.js';
import { concurrently, cpuOf, cpuPerCall } from '../measure.js';
import { atMost, kilobytes, median, ms, ratioOf, row, table, times } from '../report.js';
import { FORKLINE, withServers } from '../subjects.js';

const BRANCH_TURNS = 20;

/** Makes a session of `snapshots` snapshots, and resolves to a call that reads its tree. */
async function growSession(agentUrl, snapshots, callers) {
  const first = await turn(agentUrl);
  await converse(agentUrl, BRANCH_TURNS - 1, first);
  const branches = snapshots / BRANCH_TURNS - 1;
  await concurrently(callers, branches, () => converse(agentUrl, BRANCH_TURNS, first));
  return async () => {
    const tree = await unary(agentUrl, 'tree', { sessionId: first.sessionId });
    assert.equal(tree.nodes.length, snapshots);
    return tree;
  };
}

export async function tree({ load, turns }) {
  const sizes = [10 * turns, 100 * turns];
  const columns = sizes.map((size) => `${size} snapshots`);
  table("A session's tree", ['Cost', ...columns, 'Times more', 'Target']);
  function compare(label, unit, [small, large]) {
    const { ratio, text } = ratioOf(large, small);
    row(label, unit(median(small)), unit(median(large)), text, atMost(ratio, 12, times));
  }

  await withServers([FORKLINE], async ([{ agentUrl, pid }]) => {
    const reads = [];
    for (const size of sizes) reads.push(await growSession(agentUrl, size, load.callers));
    const subjects = reads.map((call) => ({ cpu: cpuOf(pid), call }));
    compare('server CPU', ms, await cpuPerCall(subjects, { ...load, callers: 1, calls: 5 }));
    const trees = await Promise.all(reads.map((read) => read()));
    compare('bytes', kilobytes, trees.map((it) => [JSON.stringify(it).length]));
  });
}
