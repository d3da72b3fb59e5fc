import { once } from 'node:events';
import { createRequire } from 'node:module';

// Imported as modules, these load two copies of Genkit's core, and every error becomes INTERNAL.
const require = createRequire(import.meta.url);
const { openAICompatible } = require('@genkit-ai/compat-oai');
const { expressHandler } = require('@genkit-ai/express');
const express = require('express');
export const { FileSessionStore, InMemorySessionStore, genkit, z } = require('genkit/beta');
const { logger } = require('genkit/logging');

// Genkit logs each failed turn with its stack, and these tests fail turns on purpose.
logger.init({ debug() {}, info() {}, warn() {}, error() {} });

/** Serves Genkit agents at `/api/NAME`, with the routes that Genkit's own guide mounts. */
export async function serveGenkit(agents) {
  const app = express().use(express.json());
  for (const [name, agent] of Object.entries(agents)) {
    app.post(`/api/${name}`, expressHandler(agent));
    app.post(`/api/${name}/getSnapshot`, expressHandler(agent.getSnapshotDataAction));
    app.post(`/api/${name}/abort`, expressHandler(agent.abortAgentAction));
  }
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, stop };
}

/** Starts the counterpart of `forkline serve`: one agent with a store, on the mock model. */
export function startGenkit({ env, store = new InMemorySessionStore() }) {
  const { OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey } = env;
  const ai = genkit({ plugins: [openAICompatible({ name: 'mock', baseURL, apiKey })] });
  return serveGenkit({ assistant: ai.defineAgent({ name: 'assistant', model: 'mock/a', store }) });
}
