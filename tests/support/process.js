import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

const ADDRESS = /http:\/\/127\.0\.0\.1:\d+/;
const running = new Set();

// A test that throws before its clean-up must not leave a server behind.
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

/**
 * Starts a program that prints its loopback address on stdout once it is ready.
 *
 * Resolves to `{ url, port, pid, log(), stop(signal) }`, where `url` is the origin and `log()` is
 * all that the program has printed. Rejects with that output if the program exits first.
 */
export function startServerProcess(program, args, { env, ...options } = {}) {
  const child = spawn(program, args, {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    ...options,
  });
  running.add(child);
  child.on('exit', () => running.delete(child));

  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => (output += text));
  }

  async function stop(signal = 'SIGTERM') {
    if (running.has(child) && child.kill(signal)) await once(child, 'exit');
  }

  return new Promise((resolve, reject) => {
    child.on('error', reject);
    child.on('close', (code) => reject(new Error(`${program} exited with ${code}:\n${output}`)));
    createInterface(child.stdout).on('line', (line) => {
      const url = ADDRESS.exec(line)?.[0];
      if (!url) return;
      resolve({ url, port: Number(new URL(url).port), pid: child.pid, log: () => output, stop });
    });
  });
}
