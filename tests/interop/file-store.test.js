// Conversations move between forkline and Genkit's own file store, with their ids.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { remoteAgent as genkitClient } from 'genkit/beta/client';
import { assertExit, folderWith, mockModel } from '../cli/support.js';
import { remoteAgent } from '../npm/support.js';
import { startForkline } from '../support/index.js';
import { FileSessionStore, startGenkit } from './genkit-server.js';

test('Genkit continues our export, and what it adds comes back under its own ids', async (t) => {
  const [{ env }, folder] = [await mockModel(t), folderWith(t)];
  const [store, files] = [join(folder, 'chats.db'), join(folder, 'genkit')];
  const forkline = await startForkline({ env, store });
  t.after(() => forkline.stop());
  const ours = remoteAgent({ url: `${forkline.url}/api/assistant` });
  const chat = ours.chat();
  const hello = await chat.send('Hello');
  const bob = await chat.send('My name is Bob');
  await chat.checkout(hello.snapshotId);
  const john = await chat.send('My name is John');
  await chat.pick(bob.snapshotId);

  assertExit(0, /3 snapshots/, 'export', '--format', 'genkit', '--store', store, '--out', files);
  const genkit = await startGenkit({ env, store: new FileSessionStore(files) });
  t.after(genkit.stop);
  const theirs = genkitClient({ url: `${genkit.url}/api/assistant` });
  const atHead = await theirs.chat({ sessionId: chat.sessionId }).send('What is my name?');
  const atFork = await theirs.chat({ snapshotId: john.snapshotId }).send('What is my name?');
  assert.deepEqual([atHead.text, atFork.text], ['Your name is Bob.', 'Your name is John.']);

  assertExit(0, /1 extended.*; 2 snapshots added\n$/, 'import', files, '--store', store);
  for (const { snapshotId, text } of [atHead, atFork]) {
    const [here, there] = await Promise.all([ours, theirs].map((it) => it.getSnapshot(snapshotId)));
    assert.deepEqual([here.parentId, here.state.messages], [there.parentId, there.state.messages]);
    assert.equal((await ours.chat({ snapshotId }).send('What is my name?')).text, text);
  }
});
