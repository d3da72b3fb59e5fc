// Calls a plain Genkit flow. A flow has no chat or history, so this needs no WebAssembly.

/** Where a flow is, and what to send it. */
export interface FlowOptions<Init = unknown> {
  url: string;
  input?: unknown;
  /** What a flow that takes it starts from. */
  init?: Init;
  headers?: Record<string, string>;
  abortSignal?: AbortSignal;
}

/** A flow that is running. */
export interface StreamingFlow<Output, Chunk> {
  readonly output: Promise<Output>;
  /** Its chunks. Each loop over it starts from the first. A failed flow's stream throws. */
  readonly stream: AsyncIterable<Chunk>;
  /** The id under which the server keeps the stream, if it does. */
  readonly streamId: Promise<string | null>;
}

const STREAM_ID = 'x-genkit-stream-id';

/** Runs a flow, and resolves to its output. */
export async function runFlow<Output = unknown, Init = unknown>(
  options: FlowOptions<Init>,
): Promise<Output> {
  const response = await post(options, { accept: 'application/json' });
  return outputOf(await response.json());
}

/** Runs a flow and streams its chunks. With a `streamId`, it joins a stream that the server keeps. */
export function streamFlow<Output = unknown, Chunk = unknown, Init = unknown>(
  options: FlowOptions<Init> & { streamId?: string },
): StreamingFlow<Output, Chunk> {
  const joining = options.streamId ? { [STREAM_ID]: options.streamId } : undefined;
  const sent = post(options, { accept: 'text/event-stream', ...joining });
  const chunks: Chunk[] = [];
  const waiting: (() => void)[] = [];
  const wake = () => waiting.splice(0).forEach((reader) => reader());
  let hasEnded = false;

  const output = sent.then(async (response) => {
    for await (const frame of framesOf(response)) {
      if (!('message' in frame)) return outputOf<Output>(frame);
      chunks.push(frame.message as Chunk);
      wake();
    }
    throw new Error('the connection ended before the flow did');
  });
  // Also keeps a failure that only the stream reports from ending the process.
  void output.catch(() => {}).then(() => (hasEnded = true)).then(wake);

  async function* read(): AsyncGenerator<Chunk> {
    for (let next = 0; next < chunks.length || !hasEnded; ) {
      if (next < chunks.length) yield chunks[next++];
      else await new Promise<void>((reader) => waiting.push(reader));
    }
    await output;
  }
  const streamId = sent.then(({ headers }) => headers.get(STREAM_ID)).catch(() => null);
  return { output, stream: { [Symbol.asyncIterator]: read }, streamId };
}

type Frame = { message?: unknown; result?: unknown; error?: string | { status?: string; message?: string } };

async function post(options: FlowOptions, own: Record<string, string>): Promise<Response> {
  const headers = new Headers(options.headers);
  for (const pair of Object.entries({ 'content-type': 'application/json', ...own })) headers.set(...pair);
  const body = JSON.stringify({ data: options.input, init: options.init });
  const response = await fetch(options.url, { method: 'POST', headers, body, signal: options.abortSignal });
  if (response.status === 204) throw new Error('NOT_FOUND: the server has no such stream');
  if (response.ok) return response;
  throw new Error(`the server answered with HTTP ${response.status}: ${await response.text()}`);
}

function outputOf<Output>({ result, error }: Frame): Output {
  if (error == null) return result as Output;
  const message = typeof error === 'string' ? error : `${error.status}: ${error.message}`;
  throw new Error(message, { cause: error });
}

async function* framesOf({ body }: Response): AsyncGenerator<Frame> {
  const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = '';
  try {
    for (let text; (text = (await reader.read()).value); ) {
      const lines = text.split('\n');
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop()!;
      for (const line of lines) {
        if (/^(data|error):/.test(line)) yield JSON.parse(line.slice(line.indexOf(':') + 1));
      }
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}
