import type { AgentResponse, PartsByKind } from './response.js';
import type { SessionSnapshot } from './types.js';
import type { Reader, TaskHandle, TurnHandle } from './wasm/binding.js';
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

/** Chunks that arrived together: their text, its length in each, and the state after each patch. */
type Batch<State> = [string, number[], [index: number, State][]];

const POLL_INTERVAL_MS = 1000;

/** Its fields are not `#private`, which would throw behind a proxy such as Vue's. */
class Chunk<State> implements AgentChunk<State> {
  private known?: [PartsByKind, AgentStreamChunk];

  constructor(
    readonly text: string,
    readonly accumulatedText: string,
    readonly custom: State | undefined,
    private readonly turn: TurnHandle,
    private readonly position: number,
  ) {}

  private get parts(): PartsByKind {
    return (this.known ??= this.turn.chunk(this.position))[0];
  }

  get raw(): AgentStreamChunk {
    return (this.known ??= this.turn.chunk(this.position))[1];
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

/** The items of each batch. A generator would take three promises for each item, and this takes one. */
function flatten<Item>(batches: AsyncGenerator<Item[]>): AsyncIterableIterator<Item> {
  let items: Iterator<Item> = [].values();
  let refilled: Promise<boolean | undefined> | undefined;
  const refill = ({ done, value }: IteratorResult<Item[]>) => {
    if (!done) [items, refilled] = [value.values(), undefined];
    return done;
  };
  const iterator: AsyncIterableIterator<Item> = {
    next() {
      const item = items.next();
      if (!item.done) return Promise.resolve(item);
      refilled ??= batches.next().then(refill);
      return refilled.then((isOver) => (isOver ? item : iterator.next()));
    },
    async return(value) {
      await batches.return(value);
      items = [].values();
      return { done: true, value };
    },
    [Symbol.asyncIterator]: () => iterator,
  };
  return iterator;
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

  async function* batches(): AsyncGenerator<AgentChunk<State>[]> {
    let accumulated = '';
    let position = 0;
    for await (const [joined, lengths, patched] of read<Batch<State>>(handle.stream())) {
      const states = new Map(patched);
      let start = 0;
      yield lengths.map((length, index) => {
        const text = joined.slice(start, (start += length));
        return new Chunk(text, (accumulated += text), states.get(index), handle, position++);
      });
    }
    await response;
  }

  return {
    stream: { [Symbol.asyncIterator]: () => flatten(batches()) },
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
  const poll = (options?: PollOptions) =>
    read<SessionSnapshot<State>>(handle.poll(options?.intervalMs ?? POLL_INTERVAL_MS));
  return {
    snapshotId: handle.snapshotId(),
    poll,
    async wait(options) {
      let latest!: SessionSnapshot<State>;
      for await (latest of poll(options));
      return latest;
    },
    abort: () => handle.abort(),
  };
}
