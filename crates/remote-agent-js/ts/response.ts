import { AgentError } from './error.js';
import type {
  AgentFinishReason,
  AgentOutput,
  MessageData,
  ToolRequestPart,
  ToolResponsePart,
} from './types.js';
import type { ResponseHandle } from './wasm/binding.js';
import type { Artifact, JsonValue, Media, Provenance, ToolRequest } from './wire.js';

/** The parts of a reply or a chunk, by kind. */
export interface PartsByKind<Data = unknown> {
  /** The text parts, joined. */
  readonly text: string;
  /** The reasoning parts, joined. */
  readonly reasoning: string;
  /** The first media part. */
  readonly media: Media | null;
  /** The first data part. */
  readonly data: Data | null;
  /** The parts that call a tool. */
  readonly toolRequests: ToolRequestPart[];
}

/** The result of a turn. Its parts are those of the turn's last message. */
export interface AgentResponse<State = unknown, Output = unknown> extends PartsByKind<Output> {
  /** The turn's last message. */
  readonly message?: MessageData;
  /** The history, this turn included. */
  readonly messages: MessageData[];
  /** The tool calls that wait for an answer. */
  readonly interrupts: AgentInterrupt[];
  readonly finishReason: AgentFinishReason;
  /** Why the turn failed. */
  readonly finishMessage?: string;
  /** The new snapshot; after a failure, the last good one. */
  readonly snapshotId?: string;
  readonly sessionId?: string;
  /** The custom state after the turn. */
  readonly state?: State;
  readonly artifacts: Artifact[];
  /** The model, settings, tokens, timings and cost. */
  readonly provenance?: Provenance;
  /** The result as it was on the wire. */
  readonly raw: AgentOutput<State>;
  /** Throws if the reply was blocked or there is none. */
  assertValid(): void;
}

/** A paused tool call. Its methods build answers for `chat.resume`, and send nothing. */
export interface AgentInterrupt<Input = unknown, Output = unknown> {
  name: string;
  ref?: string;
  input: Input;
  /** What the tool said about its pause: `true` or an object. */
  reason: JsonValue;
  /** A part for `respond` that stands in for the tool's result. */
  respond(output: Output): ToolResponsePart;
  /** A part for `restart` that runs the tool again, and hands it `resumed` if that is given. */
  restart(resumed?: true | object): ToolRequestPart;
}

type Summary = Pick<
  AgentResponse,
  'text' | 'message' | 'finishReason' | 'finishMessage' | 'snapshotId' | 'sessionId'
>;

/** @internal A paused call and its reason. */
export type Pause = [ToolRequest, JsonValue];

/** @internal */
export function toInterrupt([request, reason]: Pause): AgentInterrupt {
  const { input, partial: _, ...call } = request;
  return {
    ...call,
    input,
    reason,
    respond: (output) => ({ toolResponse: { ...call, output } }),
    restart: (resumed) => ({
      toolRequest: { ...call, input },
      ...(resumed && { metadata: { resumed } }),
    }),
  };
}

/** @internal Called from WebAssembly. */
export function toResponse(summary: Summary, handle: ResponseHandle): AgentResponse {
  let parts: PartsByKind | undefined;
  const known: { -readonly [Key in keyof AgentResponse]?: AgentResponse[Key] } = {};
  const byKind = (): PartsByKind => (parts ??= handle.parts());
  return {
    get reasoning() {
      return byKind().reasoning;
    },
    get media() {
      return byKind().media;
    },
    get data() {
      return byKind().data;
    },
    get toolRequests() {
      return byKind().toolRequests;
    },
    get interrupts() {
      return (known.interrupts ??= handle.pauses().map(toInterrupt));
    },
    get messages() {
      return (known.messages ??= handle.messages());
    },
    get state() {
      return (known.state ??= handle.state());
    },
    get artifacts() {
      return (known.artifacts ??= handle.artifacts());
    },
    get provenance() {
      return (known.provenance ??= handle.provenance());
    },
    get raw() {
      return (known.raw ??= handle.raw());
    },
    assertValid: () => handle.assertValid(),
    ...summary,
  };
}

/** @internal Called from WebAssembly. */
export function toError(
  status: string,
  message: string,
  details: unknown,
  response: AgentResponse,
): AgentError {
  const { state, snapshotId } = response;
  return new AgentError({ status, message, details, state, snapshotId, response });
}
