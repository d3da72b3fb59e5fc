// Runs a command with the URL of a throwaway PostgreSQL in FORKLINE_TEST_POSTGRES.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startPostgres } from './support/postgres.js';

const [program, ...args] = process.argv.slice(2);
const postgres = await startPostgres();
try {
  const env = { ...process.env, FORKLINE_TEST_POSTGRES: postgres.url };
  const [code] = await once(spawn(program, args, { env, stdio: 'inherit' }), 'close');
  process.exitCode = code ?? 1;
} finally {
  await postgres.stop();
}
