import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { binary, startMockModel, startServerProcess } from '../support/index.js';

/** A folder that holds `files`, and is removed after the test. */
export function folderWith(t, files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'forkline-cli-'));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

/** The arguments that serve `config`, which is written to a new folder beside `files`. */
export function configArgs(t, config, files) {
  return ['--config', join(folderWith(t, { 'agents.toml': config, ...files }), 'agents.toml')];
}

/** A self-signed certificate for `name`, with its key and the path of its file. */
export function certificate(t, name = 'IP:127.0.0.1') {
  const folder = folderWith(t);
  const request = `req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -keyout key -out crt
    -addext subjectAltName=${name} -addext basicConstraints=critical,CA:FALSE`;
  execFileSync('openssl', request.split(/\s+/), { cwd: folder, stdio: 'pipe' });
  const path = join(folder, 'crt');
  return { path, cert: readFileSync(path), key: readFileSync(join(folder, 'key')) };
}

/** A mock model that is stopped after the test. */
export async function mockModel(t, handler) {
  const model = await startMockModel(handler);
  t.after(model.stop);
  return model;
}

const serveArgs = (args) =>
  args.includes('--listen') ? ['serve', ...args] : ['serve', '--listen', '127.0.0.1:0', ...args];

/**
 * Starts `forkline serve` until the test ends, with its data folder out of the user's way.
 * `launcher` is a command that sets something up and then becomes the server.
 */
export async function serve(t, args, env, launcher = []) {
  const home = folderWith(t);
  env = { HOME: home, XDG_DATA_HOME: home, ...env };
  const [program, ...words] = [...launcher, binary('forkline'), ...serveArgs(args)];
  const server = await startServerProcess(program, words, { env });
  t.after(() => server.stop('SIGKILL'));
  return { ...server, home, agent: (name = 'assistant') => agentAt(`${server.url}/api/${name}`) };
}

/** Runs `forkline serve`, which must fail with exit code 1, and resolves to what it says. */
export async function refusal(args, env, cwd) {
  const options = { env: { ...process.env, ...env }, cwd };
  const child = spawn(binary('forkline'), serveArgs(args), options);
  // It prints to stdout only once it has started.
  child.stdout.on('data', () => child.kill());
  const [said, [code]] = await Promise.all([text(child.stderr), once(child, 'close')]);
  assert.equal(code, 1, `it was not refused: ${said}`);
  return said;
}

/** Runs `forkline` to its end, checks its exit code and what it `says`, and returns its output. */
export function assertExit(code, says, ...args) {
  const { status, stdout, stderr } = spawnSync(binary('forkline'), args, { encoding: 'utf8' });
  assert.match(stdout + stderr, says);
  assert.equal(status, code);
  return stdout;
}

/** Asks until `read()` gives something, for what no event announces. */
export async function eventually(read) {
  for (let tries = 0; tries < 600; tries++) {
    const found = await read();
    if (found) return found;
    await setTimeout(50);
  }
  throw new Error(`it never happened: ${read}`);
}

export const textOf = (message) => message.content.map((part) => part.text ?? '').join('');

/** The body of a turn. */
export const question = (text, init) => ({
  data: { message: { role: 'user', content: [{ text }] } },
  init,
});

async function* framesOf(response) {
  for await (const line of createInterface(Readable.fromWeb(response.body))) {
    if (line.startsWith('data: ')) yield JSON.parse(line.slice('data: '.length));
  }
}

/** An agent over plain HTTP, so that these tests see exactly what the server sends. */
function agentAt(url) {
  const post = (path, body) => fetch(url + path, { method: 'POST', body: JSON.stringify(body) });

  async function resultOf(path, body) {
    const response = await post(path, body);
    const answer = await response.json();
    assert.equal(response.status, 200, JSON.stringify(answer));
    return answer.result;
  }

  /** Runs one entry of a fan, and resolves to its result and its provenance. */
  async function fan(entry, input) {
    const data = { input, entries: [{ snapshotId: randomUUID(), ...entry }] };
    const response = await post('/fan', { data });
    if (!response.ok) throw new Error(await response.text());
    for await (const { result, snapshot, error } of framesOf(response)) {
      if (error) throw new Error(error.message);
      if (result) return { ...result, provenance: snapshot.provenance };
    }
    throw new Error('the stream ended without a result');
  }

  return {
    url,
    post,
    call: (path, data = {}) => resultOf(path, { data }),
    turn: (body) => resultOf('', body),
    send: (text, init) => resultOf('', question(text, init)),
    ask: (text, choice) => fan({ base: 'root', ...choice }, question(text).data),
    regenerate: (id) => fan({ base: { beside: id } }),
    snapshot: (snapshotId) => resultOf('/getSnapshot', { data: { snapshotId } }),

    /** Starts a named turn, and resolves to its id and its frames. */
    async stream(text) {
      const id = randomUUID();
      return {
        id,
        frames: framesOf(await post(`?stream=true&newSnapshotId=${id}`, question(text))),
      };
    },
  };
}

/** Reads `frames` up to the next that `matches`, and leaves the rest to be read. */
export async function frameWhere(frames, matches) {
  for (;;) {
    const { value, done } = await frames.next();
    assert.ok(!done, 'the stream ended first');
    if (matches(value)) return value;
  }
}

/** A mock model's handler: "TOOL JSON; TOOL JSON" calls those tools, and then it says their results. */
export function callTools(call) {
  const last = call.messages.findLastIndex(({ role }) => role === 'assistant');
  const results = call.messages.slice(last + 1).filter(({ role }) => role === 'tool');
  if (results.length > 0) return [results.map(({ text }) => text).join('; ')];
  const calls = call.prompt.split('; ').map((words, index) => {
    const [name, input = '{}'] = words.split(' ');
    return { index, id: `call_${index}`, type: 'function', function: { name, arguments: input } };
  });
  call.write({ tool_calls: calls });
  call.end('tool_calls');
}
