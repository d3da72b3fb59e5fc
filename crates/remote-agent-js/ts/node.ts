// The main entry point under Node, which bundlers for the browser never see.
import type { AgentAPI, RemoteAgentOptions } from './agent.js';
import * as main from './index.js';
import { nodeFetch } from './node-fetch.js';

export * from './index.js';

/** A client of the agent at `options.url`. It makes no request until one is needed. */
export function remoteAgent<State = unknown>(options: RemoteAgentOptions): AgentAPI<State> {
  const isObject = typeof options === 'object' && !Array.isArray(options);
  return main.remoteAgent(isObject ? { ...options, fetch: options?.fetch ?? nodeFetch } : options);
}
