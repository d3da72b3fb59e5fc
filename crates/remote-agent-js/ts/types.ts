// The wire types under Genkit's names, with the type parameters that Rust's have no need of.
import type * as wire from './wire.js';

type PartKind = 'text' | 'reasoning' | 'media' | 'resource' | 'toolRequest' | 'toolResponse';

/** A part that has the fields `Kind`, and none that would make it another kind. */
type PartWith<Kind extends keyof wire.PartFields> = Omit<wire.PartFields, PartKind> &
  Required<Pick<wire.PartFields, Kind>> & { [Other in Exclude<PartKind, Kind>]?: never };

export type TextPart = PartWith<'text'>;
export type ReasoningPart = PartWith<'reasoning'>;
export type MediaPart = PartWith<'media'>;
export type ResourcePart = PartWith<'resource'>;
export type ToolRequestPart = PartWith<'toolRequest'>;
export type ToolResponsePart = PartWith<'toolResponse'>;
/** A part that has only `data`, `custom` or `metadata`. */
export type DataPart = PartWith<never>;

/** One piece of a message. */
export type Part =
  | TextPart
  | ReasoningPart
  | MediaPart
  | ResourcePart
  | ToolRequestPart
  | ToolResponsePart
  | DataPart;

/** One message of a conversation. */
export type MessageData = wire.Message;

/** Why a turn ended. */
export type AgentFinishReason = wire.FinishReason;

/** A JSON Patch (RFC 6902). */
export type JsonPatch = wire.PatchOp[];

/** Token counts. A Genkit model may report more kinds than forkline does. */
export type GenerationUsage = Partial<wire.Usage> & Record<string, wire.JsonValue>;

/** Everything that a conversation holds at one point. */
export interface SessionState<State = unknown> extends Partial<Omit<wire.SessionState, 'custom'>> {
  /** The agent's own state. */
  custom?: State;
}

type WithState<Body, State> = Omit<Body, 'state'> & { state?: SessionState<State> };

/** What a chat continues from. With nothing set, it starts a session. */
export type AgentInit<State = unknown> = WithState<wire.AgentInit, State>;

/** The result of a turn, as it is on the wire. */
export type AgentOutput<State = unknown> = WithState<wire.AgentOutput, State>;

/** A snapshot with its whole state. */
export type SessionSnapshot<State = unknown> = WithState<wire.SessionSnapshot, State>;

/** Names a snapshot, directly or as the head of a session. */
export type SnapshotLookup = { snapshotId: string } | { sessionId: string };
