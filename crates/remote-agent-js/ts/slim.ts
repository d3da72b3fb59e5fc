// The entry point without the inlined WebAssembly, for those who load the .wasm file themselves.
import { type AgentAPI, type RemoteAgentOptions, createAgent } from './agent.js';
import type { JsonPatch } from './types.js';
import load, { applyPatch as patched, initSync } from './wasm/binding.js';

export * from './exports.js';

let isLoaded = false;

/** Loads the WebAssembly from a URL to fetch, a response or its bytes. */
export async function init(
  source: string | URL | Response | Uint8Array | ArrayBuffer,
): Promise<void> {
  await load({ module_or_path: source });
  isLoaded = true;
}

/** Loads the WebAssembly from its bytes or a compiled `WebAssembly.Module`. */
export function initFrom(module: object): void {
  initSync({ module });
  isLoaded = true;
}

function checkLoaded(): void {
  if (!isLoaded)
    throw new Error("'remote-agent/slim' needs init() or initFrom() before any other call");
}

/** A client of the agent at `options.url`. It makes no request until one is needed. */
export function remoteAgent<State = unknown>(options: RemoteAgentOptions): AgentAPI<State> {
  checkLoaded();
  return createAgent(options);
}

/** A patched copy of `document`. Missing parents are created, and removing nothing is no error. */
export function applyPatch<Document>(document: Document, patch: JsonPatch): Document {
  checkLoaded();
  // JSON has no `undefined`, so a document that was absent and still is comes back as `null`.
  const result = patched(document, patch);
  return result === null && document === undefined ? document : result;
}
