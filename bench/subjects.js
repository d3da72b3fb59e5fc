// The servers that are measured, each on a fresh durable store.

import { execFileSync, spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { root, startForkline, startServerProcess } from '../tests/support/index.js';

const script = (path, args, env) =>
  startServerProcess(process.execPath, [join(root, 'bench', path), ...args], { env });

export const FORKLINE = {
  name: 'forkline',
  path: '/api/assistant',
  start: (folder, env) =>
    startForkline({ args: ['--model', 'openai/bench'], store: join(folder, 'chats.db'), env }),
};

export const GENKIT_JS = {
  name: 'Genkit JS',
  path: '/api/assistant',
  start: (folder, env) => script('peers/genkit-js.js', [folder], { ...env, NODE_ENV: 'production' }),
};

export const GENKIT_GO = {
  name: 'Genkit Go',
  path: '/agents/assistant',
  start(folder, env) {
    const program = join(root, 'target', 'bench', 'genkit-go.exe');
    const cwd = join(root, 'bench', 'peers', 'genkit-go');
    execFileSync('go', ['build', '-o', program], { cwd, stdio: 'inherit' });
    return startServerProcess(program, [folder], { env });
  },
};

/** Whether Genkit Go can be built. If not, it says so. */
export function hasGo() {
  const { error } = spawnSync('go', ['version']);
  if (error) console.log('\nNot run beside Genkit Go: Go is not installed.');
  return !error;
}

/** Runs `use(servers, model)` with a mock model and a server for each of `subjects`, then cleans up. */
export async function withServers(subjects, use, startModel = () => script('mock-model.js', [])) {
  const stores = await mkdtemp(join(tmpdir(), 'forkline-bench-'));
  const removeStores = () => rmSync(stores, { recursive: true, maxRetries: 5 });
  // Genkit's store reaches hundreds of megabytes, which an interrupted run must not leave behind.
  process.once('exit', removeStores);
  const model = await startModel();
  const env = { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: 'mock-key' };
  const servers = [];
  try {
    for (const { path, start } of subjects) {
      const folder = await mkdtemp(join(stores, 'store-'));
      const server = await start(folder, env);
      servers.push({ ...server, folder, agentUrl: server.url + path });
    }
    return await use(servers, model);
  } finally {
    await Promise.all([model, ...servers].map((server) => server.stop('SIGKILL')));
    process.off('exit', removeStores);
    removeStores();
  }
}
