// node genkit-js.js STORE: a Genkit JS agent on Express, with its file store.

import { openAICompatible } from '@genkit-ai/compat-oai';
import { expressHandler } from '@genkit-ai/express';
import express from 'express';
import { FileSessionStore, genkit } from 'genkit/beta';

const { OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey } = process.env;
const ai = genkit({ plugins: [openAICompatible({ name: 'mock', baseURL, apiKey })] });

const agent = ai.defineAgent({
  name: 'assistant',
  model: 'mock/bench',
  system: 'You are a helpful assistant.',
  store: new FileSessionStore(process.argv[2]),
});

const app = express();
app.use(express.json());
app.post('/api/assistant', expressHandler(agent));
app.post('/api/assistant/getSnapshot', expressHandler(agent.getSnapshotDataAction));
const server = app.listen(0, '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${server.address().port}`);
});
