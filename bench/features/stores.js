// The stores and nodes that the features are timed on.

import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

import { startPostgres } from '../../tests/nodes/support/postgres.js';
import { binary, root, startFixtureServer, startForkline, startServerProcess } from '../../tests/support/index.js';
import { writeExport } from './sessions.js';

/** Runs a `forkline` command to its end, and resolves to what it prints. */
export async function command(...args) {
  return (await promisify(execFile)(binary('forkline'), args)).stdout;
}

export const SQLITE = {
  name: 'SQLite',
  start: (folder) => ({ url: join(folder, 'chats.db'), stop() {} }),
};

export const POSTGRES = {
  name: 'PostgreSQL',
  start: () => startPostgres({ settings: ['fsync=on'] }),
};

/** Whether `cargo xtask bench` has found PostgreSQL. If not, it says so. */
export function hasPostgres() {
  if (!process.env.FORKLINE_INITDB) console.log('\nNot run on PostgreSQL: it is not installed.');
  return Boolean(process.env.FORKLINE_INITDB);
}

function storeAt(url, folder, env) {
  let files = 0;
  const newPath = () => join(folder, `${++files}.jsonl`);
  return {
    url,
    newPath,
    async import(sessions) {
      const path = newPath();
      writeExport(path, sessions);
      await command('import', path, '--store', url);
    },
    /** With `hasTools`, the node is the fixture server, whose tools change the state. */
    async startNode(hasTools) {
      const node = hasTools
        ? await startFixtureServer({ args: ['--store', url] })
        : await startForkline({ store: url, env });
      return { ...node, agentUrl: `${node.url}/api/assistant`, store: this };
    },
  };
}

/** Runs `use(stores)` with the mock model and an empty store in each of `databases`, then cleans up. */
export async function withStores(databases, use) {
  const parent = await mkdtemp(join(tmpdir(), 'forkline-features-'));
  const model = await startServerProcess(process.execPath, [join(root, 'bench', 'mock-model.js')]);
  const env = { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: 'mock-key' };
  const [started, stores] = [[model], []];
  try {
    for (const { start } of databases) {
      const folder = await mkdtemp(join(parent, 'store-'));
      started.push(await start(folder));
      stores.push(storeAt(started.at(-1).url, folder, env));
    }
    return await use(stores);
  } finally {
    await Promise.all(started.map((it) => it.stop()));
    rmSync(parent, { recursive: true, maxRetries: 5 });
  }
}
