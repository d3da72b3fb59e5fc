import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { startMockModel } from '../support/index.js';
import { build, clone, projectFromGuide } from './support/rust.js';

test('a program on the library runs a turn, and no app is built for it', async (t) => {
  const model = await startMockModel();
  t.after(() => model.stop());
  // From another URL than the installed command, so that the two share no build script.
  const project = projectFromGuide('The Rust library', 'src/main.rs', (await clone()).folder);
  // Only a release build could build the app.
  const { built, messages } = await build(project, '--release');
  assert.equal(await project.run(built, [], { env: model.env }), 'You said: Hello!');

  const variables = Object.fromEntries(messages.flatMap(({ env }) => env ?? []));
  assert.ok(variables.FORKLINE_APP);
  assert.ok(!existsSync(variables.FORKLINE_APP));
});

test('a debug build refuses the local model, and says what to do', async () => {
  const project = projectFromGuide('The Rust library', 'src/main.rs', (await clone()).folder);
  project.replace('src/main.rs', 'openai/gpt-5-mini', 'local');
  const { built } = await build(project);
  await assert.rejects(project.run(built, [], { timeout: 30_000 }), /run with `--release`/);
});
