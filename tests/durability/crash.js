// The long run of kills. A store that fails is kept, and its path is printed.

import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { killUnderLoad } from './kills.js';

const { values } = parseArgs({
  options: { kills: { type: 'string', default: '200' }, seed: { type: 'string', default: '1' } },
});
const [kills, seed] = [Number(values.kills), values.seed];
assert.ok(Number.isInteger(kills) && kills > 0, '--kills takes a whole number from 1 up');

const folder = mkdtempSync(join(tmpdir(), 'forkline-crash-'));
const store = join(folder, 'crash.db');
console.log(`${kills} kills with seed ${seed}, on ${store}`);
const counts = await killUnderLoad({ store, kills, seed, report: console.log });
console.log(
  `nothing lost of ${counts.turns} turns, ${counts.picks} picks and ${counts.deletes} deletes; ` +
    `${counts.interrupted} interrupted turns failed, ${counts.interruptedWithText} with text`,
);
rmSync(folder, { recursive: true });
