// Genkit agents that behave as those of tests/src/bin/fixture-server do.
import { InMemorySessionStore, genkit, serveGenkit, z } from './genkit-server.js';

const TOOL_CALLS = {
  weather: (city) => ({ name: 'weather', input: { city } }),
  ask: (query) => ({ name: 'interruptTool', input: { query } }),
  confirm: (action) => ({ name: 'restartTool', input: { action } }),
  note: (text) => ({ name: 'addNote', input: { text } }),
  write: (name, text) => ({ name: 'writeArtifact', input: { name, text } }),
};

function replyTo(messages) {
  const { role, content } = messages.at(-1);
  if (role === 'tool') {
    const outputs = content.map(({ toolResponse }) => toolResponse.output);
    return [{ text: `Tools said: ${JSON.stringify(outputs)}` }];
  }
  const [{ text }] = content;
  if (text === 'fail') throw new Error('the model is down');
  if (text === 'history') {
    const questions = messages.filter((message) => message.role === 'user');
    return [{ text: questions.map((question) => question.content[0].text).join(', ') }];
  }
  return text.split(' & ').map((command, position) => {
    const [word, ...rest] = command.split(' ');
    const call = TOOL_CALLS[word]?.(...rest);
    return call
      ? { toolRequest: { ...call, ref: `call-${position}` } }
      : { text: `You said: ${text}` };
  });
}

function defineTools(ai) {
  const config = (name) => ({ name, description: name, inputSchema: z.record(z.string()) });
  return [
    ai.defineInterrupt(config('interruptTool')),
    ai.defineTool(config('weather'), async ({ city }) => `Sunny in ${city}`),
    ai.defineTool(config('restartTool'), async ({ action }, { resumed, interrupt }) =>
      resumed ? { result: `confirmed: ${action}` } : interrupt({ requiresConfirmation: true }),
    ),
    ai.defineTool(config('addNote'), async ({ text }) => {
      const session = ai.currentSession();
      session.updateCustom((book) => ({
        count: 0,
        ...book,
        notes: [...(book?.notes ?? []), text],
      }));
      session.updateCustom((book) => ({ ...book, count: book.notes.length }));
      return 'noted';
    }),
    ai.defineTool(config('writeArtifact'), async ({ name, text }) => {
      ai.currentSession().addArtifacts([{ name, parts: [{ text }] }]);
      return 'written';
    }),
  ];
}

/** Starts the counterpart of `startFixtureServer`. */
export function startGenkitFixture() {
  const ai = genkit({});
  const model = ai.defineModel(
    { name: 'commands', supports: { tools: true } },
    async (request, stream) => {
      const content = replyTo(request.messages);
      stream?.({ content });
      return { message: { role: 'model', content }, finishReason: 'stop' };
    },
  );
  const tools = defineTools(ai);
  const store = new InMemorySessionStore();
  const name = 'customAgentWithCustomStateStore';
  const counter = ai.defineCustomAgent({ name, store }, async (runner) => {
    await runner.run(async () => {
      runner.session.updateCustom((state) => ({ counter: (state?.counter ?? 0) + 1 }));
    });
    return { message: { role: 'model', content: [{ text: 'done' }] } };
  });
  return serveGenkit({
    assistant: ai.defineAgent({ name: 'assistant', model, tools, store }),
    stateless: ai.defineAgent({ name: 'stateless', model, tools }),
    [name]: counter,
  });
}
