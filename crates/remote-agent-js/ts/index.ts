// The main entry point. The WebAssembly is inlined, so no bundler has to find a file, and it is
// loaded on first use, so importing the package does nothing.
import type { AgentAPI, RemoteAgentOptions } from './agent.js';
import * as slim from './slim.js';
import type { JsonPatch } from './types.js';
import { base64 } from './wasm/inline.js';

export * from './exports.js';

let isLoaded = false;

function loaded(): typeof slim {
  if (!isLoaded) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    slim.initFrom(bytes);
    isLoaded = true;
  }
  return slim;
}

/** A client of the agent at `options.url`. It makes no request until one is needed. */
export function remoteAgent<State = unknown>(options: RemoteAgentOptions): AgentAPI<State> {
  return loaded().remoteAgent(options);
}

/** A patched copy of `document`. Missing parents are created, and removing nothing is no error. */
export function applyPatch<Document>(document: Document, patch: JsonPatch): Document {
  return loaded().applyPatch(document, patch);
}
