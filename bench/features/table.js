// Every feature: its size, the call that it makes, and what the answer must be.
//
// `ask` and `check` are given a subject: what `sessionsFor` returns, with its `store`. The features
// that only read come first. In a request, `shows` is text that the app must end up showing, and
// `hides` text that must go.

import assert from 'node:assert/strict';

import { textOf, unary } from '../driver.js';
import { checkReply, newPrompt } from '../prose.js';
import { sampleImage } from './samples.js';
import { FAN, RARE_USES, RARE_WORD, chain, writeExport } from './sessions.js';

const PAGE = 50;
const MODELS = ['openai/a', 'openai/b'];

const idsOf = (snapshots) => snapshots.map(({ snapshotId }) => snapshotId);
const replyOf = ({ output }) => textOf(output.replies[0]);
const messagesOf = (snapshots) => snapshots.flatMap(({ input, output }) => [input.message, ...output.replies]);

function opening(snapshots) {
  return {
    call: 'history',
    size: (subject) => snapshots(subject).length,
    ask(subject) {
      const { snapshotId, order } = snapshots(subject).at(-1);
      return { snapshotId, shows: `R${order - 1}` };
    },
    check: (messages, _, subject) => assert.deepEqual(messages, messagesOf(snapshots(subject))),
  };
}

/** A new question after the last of `snapshots`, with `count` replies from the mock model. */
function asking(snapshots, count, parts = () => []) {
  return {
    call: 'variants',
    size: (subject) => snapshots(subject).length,
    ask(subject) {
      const message = { role: 'user', content: [{ text: newPrompt() }, ...parts()] };
      const shows = ` to ${/\d+/.exec(textOf(message))} at turn`;
      return { snapshotId: snapshots(subject).at(-1).snapshotId, message, count, models: MODELS, shows };
    },
    check(texts, { message }) {
      assert.equal(new Set(texts).size, count);
      for (const text of texts) checkReply(text, textOf(message));
    },
  };
}

const longBranch = ({ branch }) => branch;
const imageChat = ({ images }) => images.snapshots;

function checkDeleted({ snapshotIds }, { gone }) {
  assert.deepEqual(snapshotIds, gone);
}

export const FEATURES = [
  {
    name: 'list the first page of # sessions',
    call: 'sessions',
    size: ({ turns }) => 5 * turns,
    ask: () => ({ shows: 'Q0' }),
    check({ sessions }, _, { all }) {
      assert.deepEqual(sessions.map((it) => it.head), all.slice(-PAGE).map((it) => it.head).reverse());
    },
  },
  { name: 'open a chat of # turns', ...opening(longBranch) },
  { name: 'open a chat of # images', ...opening(imageChat) },
  {
    name: 'tree of # snapshots',
    call: 'tree',
    size: ({ wide }) => wide.snapshots.length,
    ask: ({ wide }) => ({ sessionId: wide.sessionId, snapshotId: wide.head, shows: `R${wide.snapshots.length - 1}` }),
    check: ({ nodes }, _, { wide }) => assert.deepEqual(idsOf(nodes), idsOf(wide.snapshots)),
  },
  {
    name: `siblings of # snapshots, in fans of ${FAN}`,
    call: 'siblings',
    size: ({ turns }) => turns / 2,
    ask({ wide, turns }) {
      const firsts = wide.snapshots.filter(({ order, fan }) => order === fan);
      return { snapshotIds: idsOf(firsts.slice(0, turns / 2)) };
    },
    check(siblings, { snapshotIds }, { wide }) {
      const found = siblings.flatMap(({ variants }) => idsOf(variants));
      assert.deepEqual(found, idsOf(wide.snapshots.slice(0, FAN * snapshotIds.length)));
    },
  },
  {
    name: 'compare replies of # characters',
    call: 'compare',
    size: ({ turns }) => 10 * turns,
    ask: ({ pair: [a, b] }) => ({ a: a.snapshotId, b: b.snapshotId, shows: 'Second' }),
    check({ ancestorId, diff }, _, { pair }) {
      const without = (other) => diff.map(({ kind, text }) => (kind === other ? '' : text)).join('');
      assert.deepEqual([ancestorId, without('added'), without('removed')], [pair[0].parentId, ...pair.map(replyOf)]);
    },
  },
  {
    name: 'search for a rare word among # sessions',
    call: 'search',
    size: ({ turns }) => 5 * turns,
    ask: () => ({ query: RARE_WORD, shows: `${RARE_USES} results` }),
    check: ({ hits }) => assert.deepEqual(hits.map((hit) => hit.snippet[0].text), Array(RARE_USES).fill(RARE_WORD)),
  },
  {
    name: 'export a store of # sessions',
    call: 'export',
    size: ({ turns }) => 5 * turns,
    ask: () => ({ shows: 'Downloaded as' }),
    check(file, _, { all }) {
      const sessions = file.trimEnd().split('\n').slice(1, -1).map((line) => JSON.parse(line));
      const texts = (list) => list.flatMap(({ snapshots }) => messagesOf(snapshots).map(textOf));
      assert.deepEqual(texts(sessions), texts(all));
    },
  },
  { name: '4 variants at turn #', ...asking(longBranch, 4) },
  { name: '2 lanes at turn #', ...asking(longBranch, MODELS.length), call: 'lanes' },
  { name: 'send an image after # others', ...asking(imageChat, 1, () => [sampleImage()]) },
  {
    name: 'a tool call on a state of # notes',
    call: 'variants',
    hasTools: true,
    size: ({ turns }) => turns,
    ask({ notes }) {
      const message = { role: 'user', content: [{ text: `note ${crypto.randomUUID()}` }] };
      return { snapshotId: notes.head, message, count: 1, shows: 'Tools said' };
    },
    async check([text], { message }, { notes, turns }, node) {
      const { custom } = (await unary(node.agentUrl, 'getSnapshot', { sessionId: notes.sessionId })).state;
      assert.equal(text, 'Tools said: ["noted"]');
      assert.deepEqual([custom.count, `note ${custom.notes[turns]}`], [turns + 1, textOf(message)]);
    },
  },
  {
    name: 'replay # turns',
    call: 'replay',
    size: ({ turns }) => turns / 20,
    async ask({ store, turns }) {
      const steps = turns / 20;
      const session = chain(steps + 1);
      await store.import([session]);
      const [, from] = idsOf(session.snapshots);
      return { from, to: session.head, steps, shows: ` to ${steps} at turn ${steps + 1}.` };
    },
    check: (text, { steps }) => checkReply(text, `Q${steps}`, steps + 1),
  },
  {
    name: 'import a chat of # turns',
    call: 'import',
    size: ({ turns }) => turns,
    ask({ store, turns, imported }) {
      const [path, session] = [store.newPath(), chain(turns)];
      writeExport(path, [session]);
      imported.push(session);
      return { path, shows: '1 chat added' };
    },
    check: ({ added, snapshots }, _, { turns }) => assert.deepEqual([added, snapshots], [1, turns]),
  },
  {
    name: 'delete a branch of # turns',
    call: 'delete',
    size: ({ turns }) => turns,
    async ask({ store, turns, imported }) {
      const session = imported.at(-1) ?? chain(turns);
      if (!imported.pop()) await store.import([session]);
      const gone = idsOf(session.snapshots.slice(1));
      return { snapshotId: gone[0], gone, hides: 'R1' };
    },
    check: checkDeleted,
  },
  {
    name: 'delete one of # snapshots',
    call: 'delete',
    size: ({ turns }) => 10 * turns,
    ask({ leaves }) {
      const { snapshotId, order } = leaves.pop();
      return { snapshotId, gone: [snapshotId], hides: `R${order - 1}` };
    },
    check: checkDeleted,
  },
];

/** A store that holds `sessions`, with what the features that change it may use up. */
export async function newSubject(store, sessions) {
  await store.import(sessions.all);
  const leaves = sessions.wide.snapshots.filter(({ order, fan }) => order !== fan);
  return { ...sessions, store, leaves, imported: [] };
}
