import assert from 'node:assert/strict';
import { test } from 'node:test';
import { clone } from './support/rust.js';

const repository = await clone();
const cargo = (...args) => repository.run('cargo', args);
const { packages } = JSON.parse(await cargo('metadata', '--format-version=1', '--no-deps'));
const names = packages.filter(({ publish }) => publish === null).map(({ name }) => name);

test('every public crate carries the licences and a README', async () => {
  assert.ok(names.includes('forkline') && names.includes('remote-agent'));
  for (const name of names) {
    const files = (await cargo('package', '--list', `--package=${name}`)).split(/\r?\n/);
    for (const file of ['LICENSE-APACHE', 'LICENSE-MIT', 'README.md'])
      assert.ok(files.includes(file), `${name} lacks ${file}`);
  }
});

test('every public crate builds from its package', async () => {
  await cargo('package', ...names.map((name) => `--package=${name}`));
});
