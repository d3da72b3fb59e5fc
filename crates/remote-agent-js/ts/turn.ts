import type { AgentResponse, PartsByKind } from './response.js';
import type { SessionSnapshot } from './types.js';
import type { ChunkBatch, Reader, TaskHandle, TurnHandle } from './wasm/binding.js';
import type { AgentStreamChunk, Artifact, SnapshotStatus } from './wire.js';

/** A turn. It runs whether or not anything reads it, and its members work when destructured. */
export interface AgentTurn<State = unknown, Output = unknown> {
  /** Its chunks. Each loop over it starts from the first. A failed turn's stream throws. */
  readonly stream: AsyncIterable<AgentChunk<State>>;
  /** Its result. A stopped turn is no error: its `finishReason` is `aborted`. */
  readonly response: Promise<AgentResponse<State, Output>>;
  /** The snapshot that it writes. A Genkit server's own id replaces this one when the turn ends. */
  readonly snapshotId: string;
  /** `pending` until it ends. */
  readonly status: SnapshotStatus;
  /** Stops it. Resolves once it has ended, with the status that it had before. */
  abort(this: void): Promise<SnapshotStatus | undefined>;
}

/** One event of a turn. */
export interface AgentChunk<State = unknown> extends PartsByKind {
  /** The text of the whole turn, up to and including this chunk. */
  readonly accumulatedText: string;
  /** The artifact that it adds or updates. */
  readonly artifact?: Artifact;
  /** The custom state after its patch, if it has one. */
  readonly custom?: State;
  /** The chunk as it was on the wire. */
  readonly raw: AgentStreamChunk;
}

/** How often to read a detached turn's snapshot. */
export interface PollOptions {
  /** 1,000 unless set. */
  intervalMs?: number;
}

/** A turn that runs in the background. */
export interface DetachedTask<State = unknown> {
  readonly snapshotId: string;
  /** Reads the snapshot until it is no longer pending. */
  poll(options?: PollOptions): AsyncIterable<SessionSnapshot<State>>;
  /** Resolves to the snapshot as it ended, whatever its status. */
  wait(options?: PollOptions): Promise<SessionSnapshot<State>>;
  /** Stops it, and resolves to the status that it had before. */
  abort(): Promise<SnapshotStatus | undefined>;
}

const POLL_INTERVAL_MS = 1000;

/** Its fields are not `#private`, which would throw behind a proxy such as Vue's. */
class Chunk<State> implements AgentChunk<State> {
  private known?: { parts?: PartsByKind; raw?: AgentStreamChunk; custom?: State };

  constructor(
    readonly text: string,
    readonly accumulatedText: string,
    private readonly batch: ChunkBatch,
    private readonly index: number,
  ) {}

  private get parts(): PartsByKind {
    return ((this.known ??= {}).parts ??= this.batch.parts(this.index));
  }

  get raw(): AgentStreamChunk {
    return ((this.known ??= {}).raw ??= this.batch.raw(this.index));
  }

  get custom(): State | undefined {
    return ((this.known ??= {}).custom ??= this.batch.custom(this.index));
  }

  get artifact() {
    return this.raw.artifact;
  }

  get reasoning() {
    return this.parts.reasoning;
  }

  get media() {
    return this.parts.media;
  }

  get data() {
    return this.parts.data;
  }

  get toolRequests() {
    return this.parts.toolRequests;
  }
}

async function* read<Item>(reader: Reader): AsyncGenerator<Item> {
  try {
    for (let item; (item = await reader.next());) yield item;
  } finally {
    reader.free();
  }
}

/** A caller may ignore the promise, and its rejection must then not end the process. */
function ignorable<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

/** @internal */
export function toTurn<State>(handle: TurnHandle, signal?: AbortSignal): AgentTurn<State> {
  const response = ignorable<AgentResponse<State>>(handle.response());
  const abort = () => ignorable<SnapshotStatus | undefined>(handle.abort());
  if (signal?.aborted) {
    abort();
  } else if (signal) {
    signal.addEventListener('abort', abort);
    ignorable(response.finally(() => signal.removeEventListener('abort', abort)));
  }

  async function* chunks(): AsyncGenerator<AgentChunk<State>> {
    let accumulated = '';
    for await (const batch of read<ChunkBatch>(handle.stream())) {
      const texts: string[] = batch.texts();
      for (const [index, text] of texts.entries()) {
        yield new Chunk<State>(text, (accumulated += text), batch, index);
      }
    }
    await response;
  }

  return {
    stream: { [Symbol.asyncIterator]: chunks },
    response,
    abort,
    get snapshotId() {
      return handle.snapshotId();
    },
    get status() {
      return handle.status();
    },
  };
}

/** @internal */
export function toTask<State>(handle: TaskHandle): DetachedTask<State> {
  return {
    snapshotId: handle.snapshotId(),
    poll: (options) => read(handle.poll(options?.intervalMs ?? POLL_INTERVAL_MS)),
    wait: async (options) => handle.wait(options?.intervalMs ?? POLL_INTERVAL_MS),
    abort: () => handle.abort(),
  };
}
