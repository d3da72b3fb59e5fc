import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** A loopback port that is free, for programs that cannot pick one themselves. */
export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** The path that `cargo xtask test` has put into the environment variable `name`. */
export function located(name) {
  if (!process.env[name]) throw new Error(`${name} is not set; run \`cargo xtask test nodes\``);
  return process.env[name];
}

/** Starts a server and waits until it logs `ready`. Resolves to a function that ends it. */
export async function startDaemon(program, args, { ready, signal, ...options }) {
  const child = spawn(program, args, { stdio: ['ignore', 'ignore', 'pipe'], ...options });
  const kill = () => child.kill(signal);
  process.on('exit', kill);
  const closed = once(child, 'close');
  let log = '';
  await new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => ready.test((log = log.slice(-4000) + text)) && resolve());
    closed.then(() => reject(new Error(`${program} did not start:\n${log}`)), reject);
  });
  return async () => {
    process.off('exit', kill);
    kill();
    await closed;
  };
}
