import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { freePort, located, startDaemon } from './process.js';

// PostgreSQL refuses to run as root.
const NOBODY = 65534;
const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};

/**
 * Starts a throwaway PostgreSQL on a free loopback port. `files` go into its data folder.
 *
 * Resolves to `{ url, port, password, crash(), start(), stop() }`. `crash()` ends it with no
 * checkpoint, and `start()` brings it back on the same data.
 */
export async function startPostgres({ settings = [], files = {} } = {}) {
  const programs = dirname(located('FORKLINE_INITDB'));
  const folder = mkdtempSync(join(tmpdir(), 'forkline-postgres-'));
  const write = (path, content) => {
    writeFileSync(path, content, { mode: 0o600 });
    if (user.uid) chownSync(path, NOBODY, NOBODY);
  };
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  const [data, password] = [join(folder, 'db'), randomUUID()];
  const options = { ...user, cwd: folder, encoding: 'utf8' };

  write(join(folder, 'password'), password);
  // Not SCRAM, which is slow in a debug build.
  const setUp = '-U forkline --pwfile password -A password -E UTF8 --no-locale --no-sync';
  execFileSync(join(programs, 'initdb'), [...setUp.split(' '), '-D', data], options);
  for (const [name, content] of Object.entries(files)) write(join(data, name), content);

  const port = await freePort();
  const all = ['listen_addresses=127.0.0.1', `port=${port}`, 'unix_socket_directories='];
  // Only processes are crashed here, and what they wrote outlives them without a sync.
  all.push('fsync=off', 'max_connections=500', ...settings);
  const args = ['-D', data, ...all.flatMap((setting) => ['-c', setting])];
  const daemon = { ...options, ready: /ready to accept connections/, signal: 'SIGQUIT' };
  let end;
  const server = {
    url: `postgres://forkline:${password}@127.0.0.1:${port}/postgres`,
    port,
    password,
    async start() {
      end = await startDaemon(join(programs, 'postgres'), args, daemon);
    },
    crash: () => end(),
    async stop() {
      await end();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}
