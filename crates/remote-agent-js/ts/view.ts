import { type AgentInterrupt, type Pause, toInterrupt } from './response.js';
import type { MessageData } from './types.js';
import type { ChatHandle } from './wasm/binding.js';
import type { ApiError, Artifact, Provenance, SnapshotStatus } from './wire.js';

/** A chat at one moment. A change makes a new view, which shares what has not changed. */
export interface ChatView<State = unknown> {
  /** The history, then the current turn as far as it has streamed, then the queued questions. */
  readonly messages: MessageData[];
  /** The snapshot that names what is on screen, for the URL. A running turn's id counts. */
  readonly snapshotId?: string;
  readonly sessionId?: string;
  readonly state?: State;
  readonly artifacts: Artifact[];
  /** The tool calls that wait for an answer. */
  readonly interrupts: AgentInterrupt[];
  /** Whether any turn is running or queued. */
  readonly running: boolean;
  /** Whether `loadEarlier` has more to load. */
  readonly hasEarlier: boolean;
  /** The settled turns above `turns`, oldest first. */
  readonly snapshots: TurnView[];
  /** The latest turns: one that runs or has failed, variants that wait for a pick, or lanes. */
  readonly turns: TurnView[];
  /** Whether `turns` are lanes. */
  readonly hasLanes: boolean;
  /** The one of `turns` that the next send continues from, or else the first. */
  readonly current?: TurnView;
  /** Sends that wait for the reply before them. */
  readonly queued: TurnView[];
}

/** One turn in a view. */
export interface TurnView {
  readonly snapshotId: string;
  readonly parentId?: string;
  readonly status: SnapshotStatus;
  readonly question?: MessageData;
  /** The messages that it has produced so far. */
  readonly replies: MessageData[];
  readonly provenance: Provenance;
  /** Why it failed. */
  readonly error?: ApiError;
  /** Whether its connection has dropped, and the client is trying to attach again. */
  readonly reconnecting: boolean;
  /** For a lane, its own messages before `question`. */
  readonly history?: MessageData[];
}

interface Subscriber<State> {
  listener: (view: ChatView<State>) => void;
  seen?: ChatView<State>;
}

/** Stores with listeners and a running turn. Nothing else need hold them, and they must live. */
const busy = new Set<object>();

/** Only a weak reference crosses, since a cycle through WebAssembly would never be collected. */
function notifier(store: WeakRef<{ changed(): void }>): () => void {
  return () => store.deref()?.changed();
}

/** @internal Keeps what was read of a chat until it changes, and then tells the listeners. */
export class Store<State> {
  /** Emptied by every change. */
  known: {
    messages?: MessageData[];
    artifacts?: Artifact[];
    state?: State;
    view?: ChatView<State>;
  } = {};
  private readonly subscribers = new Set<Subscriber<State>>();
  private paused: { pauses?: Pause[]; interrupts: AgentInterrupt[] } = { interrupts: [] };
  private isScheduled = false;

  constructor(private readonly handle: ChatHandle) {
    handle.watch(notifier(new WeakRef(this)));
  }

  view(): ChatView<State> {
    if (this.known.view) return this.known.view;
    const { pauses, ...view } = this.handle.view();
    if (pauses !== this.paused.pauses)
      this.paused = { pauses, interrupts: pauses.map(toInterrupt) };
    view.interrupts = this.paused.interrupts;
    return (this.known.view = view);
  }

  subscribe(listener: (view: ChatView<State>) => void): () => void {
    const subscriber = { listener, seen: this.view() };
    listener(subscriber.seen);
    this.subscribers.add(subscriber);
    this.schedule();
    return () => {
      this.subscribers.delete(subscriber);
      if (this.subscribers.size === 0) busy.delete(this);
    };
  }

  /** Called from WebAssembly, so the listeners, which may call back in or throw, run later. */
  changed(): void {
    this.known = {};
    this.schedule();
  }

  /** Tells each listener that has not seen the present view. */
  flush(): void {
    this.isScheduled = false;
    for (const subscriber of this.subscribers) {
      if (subscriber.seen === this.view()) continue;
      try {
        (0, subscriber.listener)((subscriber.seen = this.view()));
      } catch (error) {
        // As with an event listener: it is reported as uncaught, and the others still run.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
    if (this.subscribers.size > 0 && this.view().running) busy.add(this);
    else busy.delete(this);
  }

  private schedule(): void {
    if (this.isScheduled || this.subscribers.size === 0) return;
    this.isScheduled = true;
    void Promise.resolve().then(() => this.flush());
  }
}
