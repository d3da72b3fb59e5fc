import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** One streamed chat completion request, and the means to answer it. */
class Call {
  #response;

  constructor(body, headers, response) {
    this.#response = response;
    /** The request, in OpenAI's format. */
    this.body = body;
    this.headers = headers;
    this.model = body.model;
    /** The history that the model was shown, as `{ role, text }`. */
    this.messages = body.messages.map(({ role, content }) => ({ role, text: textOf(content) }));
    /** The text of the last message. */
    this.prompt = this.messages.at(-1).text;
    /** Resolves when the reply is over, also if the caller hung up. */
    this.closed = once(response, 'close');
  }

  /** Streams one chunk: a text, or a whole `delta` such as `{ tool_calls }`. */
  write(chunk) {
    this.#frame(typeof chunk === 'string' ? { content: chunk } : chunk, null);
  }

  /** Ends the reply properly. `usage` is OpenAI's count of tokens. */
  end(finishReason = 'stop', usage = undefined) {
    this.#frame({}, finishReason, usage);
    this.#response.end('data: [DONE]\n\n');
  }

  /** Refuses the call, before any `write`. Providers retry on 408, 429 and 5xx. */
  fail(status = 400, message = 'the mock model refused') {
    this.#response.writeHead(status, { 'content-type': 'application/json' });
    this.#response.end(JSON.stringify({ error: { message, type: 'mock_error', code: null } }));
  }

  /** Drops the connection after what was written, with no finish reason. */
  cut() {
    this.#response.socket?.end();
  }

  #frame(delta, finishReason, usage) {
    if (!this.#response.headersSent) {
      this.#response.writeHead(200, { 'content-type': 'text/event-stream' });
      delta = { role: 'assistant', ...delta };
    }
    const frame = {
      id: 'chatcmpl-mock',
      object: 'chat.completion.chunk',
      created: 0,
      model: this.model,
      choices: [{ index: 0, delta, finish_reason: finishReason }],
      usage,
    };
    this.#response.write(`data: ${JSON.stringify(frame)}\n\n`);
  }
}

function textOf(content) {
  return Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');
}

/** A handler that answers "What is my name?" from the history, and echoes anything else. */
export function rememberNames({ messages, prompt }) {
  if (!/what is my name/i.test(prompt)) return `You said: ${prompt}`;
  const names = messages
    .filter(({ role }) => role === 'user')
    .flatMap(({ text }) => /my name is (\w+)/i.exec(text)?.[1] ?? []);
  return names.length > 0 ? `Your name is ${names.join(' and ')}.` : 'I do not know your name.';
}

/** A handler that leaves every call to the test, which takes it from `nextCall()`. */
export function hold() {}

/**
 * Starts an OpenAI-compatible model on loopback.
 *
 * `handler(call)` returns the reply, or a promise of it: a string, streamed word by word, or an
 * array of chunks. If it returns nothing, the call stays open for its own methods to answer.
 *
 * Resolves to `{ url, env, calls, nextCall(), stop() }`. `env` points a server at the mock, `calls`
 * lists the calls that `nextCall()` has not taken, and `nextCall()` waits for the oldest of them.
 */
export async function startMockModel(handler = rememberNames) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const call = new Call(await json(request), request.headers, response);
    calls.push(call);
    server.emit('call');
    const reply = await handler(call);
    if (reply === undefined) return;
    for (const chunk of Array.isArray(reply) ? reply : reply.split(/(?<= )/)) call.write(chunk);
    call.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}/v1`;

  return {
    url,
    env: { OPENAI_BASE_URL: url, OPENAI_API_KEY: 'mock-key' },
    calls,
    async nextCall() {
      while (calls.length === 0) await once(server, 'call');
      return calls.shift();
    },
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
