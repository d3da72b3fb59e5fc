import { binary } from './paths.js';
import { startServerProcess } from './process.js';

/** The models that `startForkline` serves unless it is given `args`. */
export const MODEL_ARGS = ['--model', 'openai/a', '--model', 'openai/b'];

/**
 * Starts `forkline serve`; pass a mock model's `env` to have that mock answer.
 * Resolves as `startServerProcess` does. The agent is at `${url}/api/assistant`.
 */
export function startForkline({ args = MODEL_ARGS, env, store = 'memory', port = 0 } = {}) {
  const command = ['serve', '--listen', `127.0.0.1:${port}`, '--store', store, ...args];
  return startServerProcess(binary('forkline'), command, { env });
}

/** Starts the server of the Rust agents that have tools, interrupts, state and artifacts. */
export function startFixtureServer({ args = [], env, port = 0 } = {}) {
  const command = ['--listen', `127.0.0.1:${port}`, ...args];
  return startServerProcess(binary('fixture-server'), command, { env });
}
