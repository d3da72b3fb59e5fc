import type { AbortOptions, Choices, SendOptions } from './options.js';
import type { AgentResponse } from './response.js';
import type { AgentTurn, DetachedTask } from './turn.js';
import type { MessageData, SnapshotLookup } from './types.js';
import type { ChatView } from './view.js';
import type { AgentInput, Artifact, ModelChoice, ReplayRequest, SnapshotStatus } from './wire.js';

/** Which questions to ask again, and where. */
export type ReplayOptions = Omit<ReplayRequest, 'snapshotIds'>;

/** Several models that get the same questions, each continuing its own history. */
export interface Lanes<State = unknown> {
  readonly choices: Choices;
  /** Asks every lane, once all have finished their last replies. */
  send(input: string | AgentInput, options?: AbortOptions): AgentTurn<State>[];
}

/**
 * A conversation that stands at one snapshot, and moves as its turns end. Calls take effect in the
 * order in which they were made. A send also waits for the reply before it; a pick does not.
 */
export interface AgentChat<State = unknown> {
  /** The snapshot where it stands. That changes when a turn ends, unless the turn fails. */
  readonly snapshotId?: string;
  readonly sessionId?: string;
  /** The custom state, with the changes of the running turn. */
  readonly state?: State;
  /** The history. A question joins at once and a reply when it is whole, each time in a new array. */
  readonly messages: MessageData[];
  readonly artifacts: Artifact[];

  /** Calls `listener` now and after changes, until the returned function is called. */
  readonly subscribe: (listener: (view: ChatView<State>) => void) => () => void;
  /** What there is to draw. It is the same object until the chat changes. */
  readonly getView: () => ChatView<State>;

  /** Sends a message, and resolves to the result. */
  send(input: string | AgentInput, options?: SendOptions): Promise<AgentResponse<State>>;
  /** Sends a message, and returns the turn at once. */
  sendStream(input: string | AgentInput, options?: SendOptions): AgentTurn<State>;
  /** Answers the interrupts of the last turn, and resolves to the result. */
  resume(resume: AgentInput['resume'], options?: SendOptions): Promise<AgentResponse<State>>;
  /** Answers the interrupts of the last turn, and returns the turn at once. */
  resumeStream(resume: AgentInput['resume'], options?: SendOptions): AgentTurn<State>;
  /** Starts a turn in the background, and resolves as soon as the server has saved it. */
  detach(input: string | AgentInput): Promise<DetachedTask<State>>;
  /** Stops the running turns, or else the snapshot where it stands. Resolves to the status before. */
  abort(): Promise<SnapshotStatus | undefined>;

  /** Asks for several replies. Until one is picked, the chat follows the first that has not failed. */
  variants(
    input: string | AgentInput,
    choices: Choices,
    options?: AbortOptions,
  ): AgentTurn<State>[];
  /** Chooses a variant, which may still be streaming, and moves there. */
  pick(snapshotId: string): Promise<void>;
  /** Asks a snapshot's question again. A model or settings that are left out stay as they were. */
  regenerate(snapshotId: string, options?: SendOptions): AgentTurn<State>;
  /** Like `regenerate`, for several replies. */
  regenerateVariants(
    snapshotId: string,
    choices: Choices,
    options?: AbortOptions,
  ): AgentTurn<State>[];
  /** Asks another question in place of a snapshot's. If it is only text, the attachments stay. */
  edit(snapshotId: string, input: string | AgentInput, options?: SendOptions): AgentTurn<State>;
  /** Like `edit`, for several replies. */
  editVariants(
    snapshotId: string,
    input: string | AgentInput,
    choices: Choices,
    options?: AbortOptions,
  ): AgentTurn<State>[];
  /** Adds a variant of a snapshot whose reply is `text`. No model is called. */
  editReply(snapshotId: string, text: string): Promise<AgentResponse<State>>;
  /** Has a model combine variants of one reply into another variant. */
  merge(snapshotIds: readonly string[], options?: SendOptions): AgentTurn<State>;
  /** Has the server ask a branch's questions again, and resolves to the last response. */
  replay(options: ReplayOptions): Promise<AgentResponse<State>>;
  /** Lanes for these models. Nothing is sent until their `send`. */
  lanes(choices: Choices): Lanes<State>;
  /** The lanes that the chat is in, also when it was just loaded. */
  currentLanes(): (Lanes<State> & { readonly choices: ModelChoice[] }) | undefined;

  /** Moves to a snapshot, so that the next send forks there. A cached branch needs no request. */
  checkout(snapshotId: string): Promise<void>;
  /** Moves to before the first message, so that the next send makes another root. */
  checkoutStart(): Promise<void>;
  /** Moves to the branch below a snapshot: where this client last left it, or its latest work. */
  checkoutBranch(snapshotId: string): Promise<void>;
  /** Moves to a snapshot or a session's head as the server has it now, running turns included. */
  restore(lookup: string | SnapshotLookup): Promise<void>;
  /** Loads up to `turns` more turns before those that it has. */
  loadEarlier(turns: number): Promise<void>;
}
