// The sessions that the features work on, as records of forkline's export format.

import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';

import { mixedText, sampleImage, sampleText } from './samples.js';

export const FAN = 16;
export const RARE_WORD = 'quokka';
export const RARE_USES = 5;

const message = (role, text, ...parts) => ({ role, content: [{ text }, ...parts] });
const question = (index, ...parts) => message('user', sampleText(`Q${index}`, index + 2, 120), ...parts);
const reply = (index) => message('model', sampleText(`R${index}`, index, 400));

const newSession = () => ({ sessionId: randomUUID(), snapshots: [] });

function add(session, parent, asked, answer, { fan, customPatch } = {}) {
  session.head = randomUUID();
  session.snapshots.push({
    snapshotId: session.head,
    parentId: parent?.snapshotId,
    order: session.snapshots.length + 1,
    fan,
    input: { message: asked },
    output: { finishReason: 'stop', replies: [answer], customPatch },
  });
  return session.snapshots.at(-1);
}

/** One branch. `parts(index)` go beside each question, and `patch(index)` changes the state. */
export function chain(turns, { parts = () => [], patch } = {}) {
  const session = newSession();
  for (let index = 0; index < turns; index++) {
    const asked = question(index, ...parts(index));
    add(session, session.snapshots.at(-1), asked, reply(index), { customPatch: patch?.(index) });
  }
  return session;
}

/** Adds a fan with one variant for each of `answers`. */
function addFan(session, parent, answers) {
  const fan = session.snapshots.length + 1;
  const asked = question(fan);
  return answers.map((answer) => add(session, parent, asked, answer, { fan }));
}

/** A branch with the widest fan at every turn. */
function fans(snapshots) {
  const session = newSession();
  for (let parent; session.snapshots.length < snapshots; ) {
    const count = Math.min(FAN, snapshots - session.snapshots.length);
    const answers = Array.from({ length: count }, (_, index) => reply(session.snapshots.length + index));
    [parent] = addFan(session, parent, answers);
  }
  return session;
}

/** What the fixture server's tool `addNote` does to the state. */
const addNote = (index) => [
  ...(index === 0 ? [{ op: 'add', path: '/notes', value: [] }] : []),
  { op: 'add', path: '/notes/-', value: mixedText(`N${index}`, 350) },
  { op: 'add', path: '/count', value: index + 1 },
];

function shortChats(count) {
  return Array.from({ length: count }, (_, index) => {
    const session = newSession();
    const answer = index % (count / RARE_USES) === 0 ? message('model', RARE_WORD) : reply(index);
    add(session, undefined, question(index), answer);
    return session;
  });
}

/** Every session of a store whose long branch has `turns` turns. `all` has the most recent last. */
export function sessionsFor(turns) {
  const deep = chain(turns);
  const branch = [...deep.snapshots];
  const long = ['First', 'Second'].map((opening) => message('model', mixedText(opening, 10 * turns)));
  const pair = addFan(deep, branch.at(-1), long);
  const wide = fans(10 * turns);
  const notes = chain(turns, { patch: addNote });
  const images = chain(Math.ceil(turns / 40), { parts: () => [sampleImage()] });
  const all = [...shortChats(5 * turns), deep, wide, notes, images];
  all.forEach((session, index) => (session.createdAt = Date.UTC(2025, 0) + 1000 * index));
  return { turns, branch, pair, wide, notes, images, all };
}

export function writeExport(path, sessions) {
  const lines = [{ forkline: 'export', version: 1 }, ...sessions, { forkline: 'end', sessions: sessions.length }];
  writeFileSync(path, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
}
