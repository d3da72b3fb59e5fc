// Runs python_client.py, which points Genkit's Python client at our server.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { startFixtureServer } from '../support/index.js';
import { folder, pythonWith, run } from './support.js';

test("Genkit's Python client works against forkline", async (t) => {
  const python = await pythonWith('genkit');
  const server = await startFixtureServer();
  t.after(() => server.stop());
  const { stderr } = await run(python, ['-B', join(folder, 'python_client.py')], {
    env: { ...process.env, SERVER_URL: server.url },
    timeout: 120_000,
  });
  const [summary] = /^Ran [1-9]\d* tests/m.exec(stderr) ?? assert.fail(stderr);
  t.diagnostic(summary);
});
