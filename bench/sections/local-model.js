// The local model's speed, as its own example measures it.

import { execFileSync } from 'node:child_process';

import { binary } from '../../tests/support/index.js';

export function localModel() {
  console.log('\n### Local model (target: a fork starts 10× sooner than a cold prompt)\n');
  execFileSync(binary('examples/speed'), { stdio: 'inherit' });
}
