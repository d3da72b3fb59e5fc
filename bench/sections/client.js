// Client CPU in Node: our npm package beside Genkit's client, both on our server.

import assert from 'node:assert/strict';

import * as genkit from 'genkit/beta/client';

import { checkHistory, converse, textOf, turn } from '../driver.js';
import { cpuPerCall, ownCpu } from '../measure.js';
import { importPackage } from '../package.js';
import { checkReply, newPrompt } from '../prose.js';
import { comparison, ms, table } from '../report.js';
import { FORKLINE, withServers } from '../subjects.js';

const TURNS_PER_CHAT = 5;

/** Each caller streams turns in a chat of its own, and starts another after a few. */
function streaming(agent) {
  const chats = [];
  return async (caller) => {
    if (!(chats[caller]?.turns < TURNS_PER_CHAT)) chats[caller] = { chat: agent.chat(), turns: 0 };
    const prompt = newPrompt();
    const { stream, response } = chats[caller].chat.sendStream(prompt);
    let text = '';
    for await (const chunk of stream) text += chunk.text;
    assert.equal((await response).text, text);
    checkReply(text, prompt, ++chats[caller].turns);
  };
}

// Checking costs this process's CPU too, so a timed call checks only the end of its history.
function checkEnd({ messages }, last) {
  assert.equal(messages.length, 2 * last.depth);
  assert.equal(textOf(messages.at(-1)), last.reply);
}

/** Each caller goes back and forth between `siblings`, by `move(caller, snapshotId)`. */
function switching(siblings, move) {
  const sides = [];
  return async (caller) => {
    sides[caller] = sides[caller] ? 0 : 1;
    const sibling = siblings[sides[caller]];
    checkEnd(await move(caller, sibling.snapshotId), sibling);
  };
}

export async function client({ load, turns }) {
  table('Client CPU', ['Work', 'remote-agent', "Genkit's client", 'Times less', 'Target']);
  const libraries = [await importPackage(), genkit];
  async function compare(label, calls, target) {
    const subjects = calls.map((call) => ({ cpu: ownCpu, call }));
    comparison(label, ms, ...(await cpuPerCall(subjects, load)), target);
  }

  await withServers([FORKLINE], async ([{ agentUrl: url }]) => {
    const [ours, theirs] = libraries.map(({ remoteAgent }) => remoteAgent({ url }));
    await compare('a streamed turn', [streaming(ours), streaming(theirs)], 2);

    const last = await converse(url, turns);
    const loadCold = ({ remoteAgent }) => remoteAgent({ url }).loadChat({ snapshotId: last.snapshotId });
    for (const library of libraries) checkHistory((await loadCold(library)).messages, last);
    const loads = libraries.map((library) => async () => checkEnd(await loadCold(library), last));
    await compare(`loadChat at turn ${turns}, nothing cached`, loads, 1);

    const siblings = [last, await turn(url, last.parent, { prompt: last.prompt })];
    const chats = Array.from({ length: load.callers }, () => ours.chat());
    const checkout = (caller, id) => chats[caller].checkout(id).then(() => chats[caller]);
    const reload = (_, snapshotId) => theirs.loadChat({ snapshotId });
    const switches = [switching(siblings, checkout), switching(siblings, reload)];
    await compare(`switch between two siblings at turn ${turns}`, switches, 20);
  });
}
