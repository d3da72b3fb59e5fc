// The interfaces for programs. `connect(node)` gives a new client, whose `time(call, request)`
// resolves to `{ ms, answer }`.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { openAsBlob, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

import { binary } from '../../tests/support/index.js';
import { framesOf, open, textOf, unary } from '../driver.js';
import { importPackage } from '../package.js';
import { command } from './stores.js';

/** Times `work()`, and not the `read` that makes an answer of its result. */
export async function timed(work, read = (result) => result) {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, answer: read(result) };
}

/** An interface whose `calls` each take `client(node)` and a request. */
function inProcess(name, client, calls) {
  return {
    name,
    has: (call) => call in calls,
    async connect(node) {
      const own = await client(node);
      return { time: (call, request) => timed(() => calls[call](own, request)), close() {} };
    },
  };
}

const download = async (url, endpoint, data) => text(await open(`${url}/${endpoint}`, { data }, '*/*'));

async function streamedTexts(url, endpoint, data) {
  const frames = framesOf(await download(url, endpoint, data));
  return frames.filter(({ result }) => result).map(({ result }) => textOf(result.message));
}

function fan(url, { snapshotId, message }, choices, lanes) {
  const entries = choices.map((choice) => ({ snapshotId: randomUUID(), base: { after: snapshotId }, ...choice }));
  return streamedTexts(url, 'fan', { input: { message }, entries, lanes });
}

const HTTP = inProcess('HTTP', (node) => node.agentUrl, {
  sessions: (url) => unary(url, 'sessions', {}),
  async history(url, { snapshotId }) {
    const { snapshots } = await unary(url, 'history', { to: { snapshotId } });
    return snapshots.flatMap(({ question, replies }) => [question, ...replies]);
  },
  tree: (url, { sessionId }) => unary(url, 'tree', { sessionId }),
  siblings: (url, { snapshotIds }) => unary(url, 'siblings', { snapshotIds }),
  compare: (url, { a, b }) => unary(url, 'compare', { a, b }),
  search: (url, { query }) => unary(url, 'search', { query }),
  export: (url) => download(url, 'export', { format: 'forkline' }),
  variants: (url, request) => fan(url, request, Array(request.count).fill({}), false),
  lanes: (url, request) => fan(url, request, request.models.map((model) => ({ model })), true),
  async replay(url, { from, to, steps }) {
    const snapshotIds = Array.from({ length: steps }, () => randomUUID());
    return (await streamedTexts(url, 'replay', { from, to, snapshotIds })).at(-1);
  },
  async import(url, { path }) {
    const response = await fetch(`${url}/import`, { method: 'POST', body: await openAsBlob(path) });
    return (await response.json()).result;
  },
  delete: (url, { snapshotId }) => unary(url, 'deleteBranch', { snapshotId }),
});

const texts = (turns) => Promise.all(turns.map(async ({ response }) => (await response).text));

const NPM = inProcess('npm', async (node) => (await importPackage()).remoteAgent({ url: node.agentUrl }), {
  sessions: (agent) => agent.sessions(),
  history: async (agent, { snapshotId }) => (await agent.loadChat({ snapshotId })).messages,
  tree: (agent, { sessionId }) => agent.tree(sessionId),
  siblings: (agent, { snapshotIds }) => agent.siblings(snapshotIds),
  compare: (agent, { a, b }) => agent.compare(a, b),
  search: (agent, { query }) => agent.search(query),
  export: async (agent) => (await agent.export({ format: 'forkline' })).text(),
  variants: (agent, { snapshotId, message, count }) => texts(agent.chat({ snapshotId }).variants({ message }, count)),
  lanes: (agent, { snapshotId, message, models }) => texts(agent.chat({ snapshotId }).lanes(models).send({ message })),
  replay: async (agent, { from, to }) => (await agent.chat().replay({ from, to })).text,
  import: async (agent, { path }) => agent.import(await openAsBlob(path)),
  delete: (agent, { snapshotId }) => agent.deleteBranch(snapshotId),
});

/** Its calls are in `tests/src/bin/timed-client.rs`. */
const RUST = {
  name: 'Rust',
  has: () => true,
  connect({ agentUrl }) {
    const client = spawn(binary('timed-client'), [agentUrl], { stdio: ['pipe', 'pipe', 'inherit'] });
    const lines = createInterface(client.stdout)[Symbol.asyncIterator]();
    return {
      async time(call, request) {
        client.stdin.write(`${JSON.stringify({ call, ...request })}\n`);
        const { value, done } = await lines.next();
        assert.ok(!done, `the Rust client failed in "${call}"`);
        return JSON.parse(value);
      },
      close: () => client.stdin.end(),
    };
  },
};

const COMMANDS = {
  export(store) {
    const path = store.newPath();
    const run = () => command('export', '--store', store.url, '--out', path);
    return timed(run, () => readFileSync(path, 'utf8'));
  },
  import: (store, { path }) => timed(() => command('import', path, '--store', store.url, '--json'), JSON.parse),
};

const CLI = {
  name: 'CLI',
  has: (call) => call in COMMANDS,
  keepsNothing: true,
  connect: ({ store }) => ({ time: (call, request) => COMMANDS[call](store, request), close() {} }),
};

export const PROGRAMS = [HTTP, RUST, NPM, CLI];
