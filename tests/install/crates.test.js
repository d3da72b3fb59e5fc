import assert from 'node:assert/strict';
import { test } from 'node:test';
import { clone, publicCrates } from './support/rust.js';

const repository = await clone();
const names = await publicCrates(repository);
const cargo = (...args) => repository.run('cargo', args);

test('every public crate carries the licences and a README', async () => {
  assert.ok(names.includes('forkline') && names.includes('remote-agent'));
  for (const name of names) {
    const files = (await cargo('package', '--list', `--package=${name}`)).split(/\r?\n/);
    for (const file of ['LICENSE-APACHE', 'LICENSE-MIT', 'README.md'])
      assert.ok(files.includes(file), `${name} lacks ${file}`);
  }
});

test('every public crate builds from its package', async () => {
  // Cargo unpacks each version once, and would build against the packages of an earlier commit.
  const commit = await repository.run('git', ['rev-parse', '--short', 'HEAD']);
  repository.replace('Cargo.toml', /^version = "[^"]+/m, `$&+${commit}`);
  await cargo('package', '--allow-dirty', ...names.map((name) => `--package=${name}`));
});
