// What a client knows of one session, from the server's acknowledgements alone.

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { call, frames, inputOf, textOf } from './wire.js';

/** The chunks of the reply to `question`, so that any stored text can be checked. */
export function replyChunks(question) {
  const length = question.startsWith('slow') ? 400 : 4;
  return Array.from({ length }, (_, index) => `${index} é😀 ${question.slice(-8)} `);
}

const replyTo = (question) => replyChunks(question).join('');

/** A session and its changes, made one at a time. A kill leaves at most one of them in doubt. */
export class Ledger {
  id = randomUUID();
  /** By id: `{ parent, question, isFinished, isVerified }`. Variants share their question. */
  turns = new Map();
  /** The picked variant's id, by question. */
  #picks = new Map();
  #head;
  /** The change that was sent and not acknowledged: `{ didHappen(tree), apply() }`. */
  #inDoubt;
  #counts;

  /** Adds what it acknowledges and verifies to `counts`. */
  constructor(counts) {
    this.#counts = counts;
  }

  #acknowledge() {
    this.#inDoubt?.apply();
    this.#inDoubt = undefined;
  }

  /** Asks `question` after `parent`, or at the root, and waits for that many `variants`. */
  async ask(server, parent, question, variants) {
    const ids = Array.from({ length: variants }, () => randomUUID());
    this.#inDoubt = {
      didHappen: ({ nodes }) => nodes.some((node) => ids.includes(node.snapshotId)),
      apply: () => {
        for (const id of ids) this.turns.set(id, { parent, question });
        this.#head = ids[0];
      },
    };
    const [input, base] = [inputOf(question), parent ? { after: parent } : 'root'];
    const entries = ids.map((snapshotId) => ({ snapshotId, base }));
    const [path, body] =
      parent && variants === 1
        ? [`?stream=true&newSnapshotId=${ids[0]}`, { data: input, init: { snapshotId: parent } }]
        : ['/fan', { data: { input, sessionId: this.id, entries } }];
    for await (const { turn = 0, result, error } of frames(server, path, body)) {
      assert.equal(error, undefined);
      this.#acknowledge();
      if (!result) continue;
      assert.equal(textOf(result.message), replyTo(question), JSON.stringify(result));
      this.turns.get(ids[turn]).isFinished = true;
      this.#counts.turns++;
    }
  }

  async pick(server, snapshotId) {
    this.#inDoubt = {
      didHappen: ({ head, nodes }) =>
        head === snapshotId && nodes.some((node) => node.snapshotId === head && node.picked),
      apply: () => {
        this.#picks.set(this.turns.get(snapshotId).question, snapshotId);
        this.#head = snapshotId;
      },
    };
    await call(server, '/pick', { snapshotId });
    this.#acknowledge();
    this.#counts.picks++;
  }

  /** Deletes the branch from `snapshotId` down, or without one the whole session. */
  async delete(server, snapshotId) {
    const isDoomed = (id) => id === snapshotId || (id && isDoomed(this.turns.get(id).parent));
    const doomed = [...this.turns.keys()].filter(isDoomed);
    this.#inDoubt = {
      didHappen: ({ nodes }) => nodes.length < this.turns.size,
      apply: () => {
        for (const id of doomed) this.turns.delete(id);
        if (doomed.includes(this.#head)) this.#head = undefined;
      },
    };
    if (snapshotId) await call(server, '/deleteBranch', { snapshotId });
    else await call(server, '/deleteSession', { sessionId: this.id });
    this.#acknowledge();
    this.#counts.deletes++;
  }

  /**
   * Throws unless the session is exactly as acknowledged, with the change in doubt made whole or
   * not at all. Texts are read once, and with `isFinal` again; then no turn may be pending.
   */
  async verify(server, { isFinal = false } = {}) {
    const tree = await call(server, '/tree', { sessionId: this.id }).catch((error) => {
      if (error.status !== 'NOT_FOUND') throw error;
      return { nodes: [] };
    });
    if (this.#inDoubt?.didHappen(tree)) this.#acknowledge();
    this.#inDoubt = undefined;

    const stored = tree.nodes.map((node) => [node.snapshotId, node.parentId]);
    const expected = [...this.turns].map(([id, { parent }]) => [id, parent]);
    assert.deepEqual(stored, expected, `the snapshots of session ${this.id}`);
    if (this.#head) assert.equal(tree.head, this.#head, `the head of session ${this.id}`);
    for (const { snapshotId, picked } of tree.nodes) {
      const turn = this.turns.get(snapshotId);
      const wasPicked = this.#picks.get(turn.question) === snapshotId;
      assert.ok(picked || !wasPicked, `the pick of ${snapshotId}`);
      if (isFinal || !turn.isVerified) await this.#verifyText(server, snapshotId, isFinal);
    }
  }

  async #verifyText(server, snapshotId, isFinal) {
    const turn = this.turns.get(snapshotId);
    const { status, state, error } = await call(server, '/getSnapshot', { snapshotId });
    turn.isVerified = true;
    const [texts, whole] = [state?.messages.map(textOf), this.#history(snapshotId)];
    if (turn.isFinished || status === 'completed') {
      assert.deepEqual([status, texts], ['completed', whole], `the finished turn ${snapshotId}`);
    } else if (isFinal) {
      const saved = texts[whole.length - 1] ?? '';
      const prefix = whole.pop().slice(0, saved.length);
      assert.deepEqual(
        [status, error?.status, texts],
        ['failed', 'UNAVAILABLE', saved ? [...whole, prefix] : whole],
        `the interrupted turn ${snapshotId}`,
      );
      this.#counts.interrupted++;
      if (saved) this.#counts.interruptedWithText++;
    }
  }

  #history(id) {
    if (!id) return [];
    const { parent, question } = this.turns.get(id);
    return [...this.#history(parent), question, replyTo(question)];
  }
}
