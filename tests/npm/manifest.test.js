// What the registry's two linters make of the packed tarball.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { publint } from 'publint';
import { Project } from '../install/support/project.js';
import { npmPackage, root } from '../support/index.js';

test('publint has nothing to say, not even a suggestion', async () => {
  const { messages } = await publint({ pkgDir: npmPackage, pack: 'npm', strict: true });
  assert.deepEqual(messages, []);
});

test('the types are right in every way of resolving them', async () => {
  const project = new Project();
  const tarball = await project.npm('pack', '--silent', npmPackage);
  const attw = join(root, 'node_modules', '@arethetypeswrong', 'cli', 'dist', 'index.js');
  const report = await project.run(process.execPath, [attw, '--no-definitely-typed', tarball]);
  assert.match(report, /No problems found/);
});
