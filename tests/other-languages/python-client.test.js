// Runs python_client.py, which points Genkit's Python client at our server.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { startFixtureServer } from '../support/index.js';
import { cached, folder, run } from './support.js';

test("Genkit's Python client works against forkline", async (t) => {
  const environment = cached('genkit-python');
  const python = join(environment, 'bin', 'python');
  await run('python3', ['-m', 'venv', environment]);
  await run(python, ['-m', 'pip', 'install', '--quiet', '-r', join(folder, 'requirements.txt')]);
  const server = await startFixtureServer();
  t.after(() => server.stop());
  const { stderr } = await run(python, ['-B', join(folder, 'python_client.py')], {
    env: { ...process.env, SERVER_URL: server.url },
    timeout: 120_000,
  });
  const [summary] = /^Ran [1-9]\d* tests/m.exec(stderr) ?? assert.fail(stderr);
  t.diagnostic(summary);
});
