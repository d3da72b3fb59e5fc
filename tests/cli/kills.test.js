import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { killUnderLoad } from '../durability/kills.js';
import { folderWith } from './support.js';

test('kills under load lose nothing that was acknowledged', async (t) => {
  const store = join(folderWith(t), 'chats.db');
  const counts = await killUnderLoad({ store, kills: 10, seed: 1 });
  assert.ok(counts.turns > 0 && counts.interrupted > 0, JSON.stringify(counts));
});
