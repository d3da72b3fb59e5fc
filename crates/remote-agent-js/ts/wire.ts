// Generated from crates/protocol by `UPDATE_WIRE_TYPES=1 cargo test -p remote-agent-js`.
import type { Part } from './types.js';

/** Free-form JSON. It is `any` so that code written for Genkit's types compiles. */
// oxlint-disable-next-line typescript/no-explicit-any
export type JsonValue = any;

/**
 * What an agent offers.
 */
export type AgentInfo = {
/**
 * Its name.
 */
name: string,
/**
 * The models that a client may choose; the first is the default.
 */
models: Array<ModelInfo>, };

/**
 * What a turn continues from. With nothing set, it starts a session.
 */
export type AgentInit = {
/**
 * Fork exactly at this snapshot.
 */
snapshotId?: SnapshotId,
/**
 * Continue this session from its head, or start a session with this id.
 */
sessionId?: SessionId,
/**
 * The whole state, for an agent without a store.
 */
state?: SessionState, };

/**
 * What a turn adds to the conversation.
 */
export type AgentInput = {
/**
 * The question.
 */
message?: Message,
/**
 * The answers to an interrupt.
 */
resume?: Resume,
/**
 * Return at once, and run the turn in the background.
 */
detach?: boolean, };

/**
 * The result of a turn.
 */
export type AgentOutput = {
/**
 * The session.
 */
sessionId?: SessionId,
/**
 * The new snapshot; after a failure, the last good one.
 */
snapshotId?: SnapshotId,
/**
 * The whole state, from an agent without a store.
 */
state?: SessionState,
/**
 * The turn's last message.
 */
message?: SharedMessage,
/**
 * The session's artifacts.
 */
artifacts?: Array<Artifact>,
/**
 * Why the turn ended.
 */
finishReason?: FinishReason,
/**
 * Why it failed.
 */
error?: ApiError, };

/**
 * One event of a running turn. An empty one keeps the connection alive.
 */
export type AgentStreamChunk = {
/**
 * More of a message.
 */
modelChunk?: ModelChunk,
/**
 * A change to the custom state. A turn's first replaces the whole value.
 */
customPatch?: Array<PatchOp>,
/**
 * An artifact that was added or updated.
 */
artifact?: Artifact,
/**
 * The turn has ended and is saved.
 */
turnEnd?: TurnEnd, };

/**
 * A rejected request, or the reason that a turn failed.
 */
export type ApiError = {
/**
 * Its kind.
 */
status: Status,
/**
 * Its cause, for a person to read.
 */
message: string,
/**
 * Free-form data about it.
 */
details?: JsonValue, };

/**
 * A document that a turn produced beside its reply.
 */
export type Artifact = {
/**
 * A later artifact of the same name replaces this one.
 */
name?: string,
/**
 * What it holds.
 */
parts: Array<Part>,
/**
 * Free-form data about the artifact.
 */
metadata?: { [key in string]: JsonValue }, };

/**
 * One side of a comparison, counted from the common ancestor.
 */
export type BranchSummary = {
/**
 * The snapshot.
 */
snapshotId: SnapshotId,
/**
 * The model that wrote its reply.
 */
model?: string,
/**
 * How many turns the branch has.
 */
turns: number,
/**
 * The tokens of those turns.
 */
usage: Usage,
/**
 * The cost of those that have one.
 */
cost?: number,
/**
 * The custom state at its end.
 */
state?: JsonValue, };

/**
 * How two snapshots differ.
 */
export type Comparison = {
/**
 * The last snapshot that both histories share, if any.
 */
ancestorId?: SnapshotId,
/**
 * The first snapshot's branch.
 */
a: BranchSummary,
/**
 * The second snapshot's branch.
 */
b: BranchSummary,
/**
 * The two replies, word by word.
 */
diff: Array<DiffSpan>,
/**
 * Turns the first custom state into the second.
 */
statePatch: Array<PatchOp>, };

/**
 * What a deletion removed.
 */
export type Deleted = {
/**
 * The snapshots that are gone.
 */
snapshotIds: Array<SnapshotId>,
/**
 * The session's head now. Absent if the session is gone too.
 */
head?: SnapshotId, };

/**
 * Which of two replies has a run of words.
 */
export type DiffKind = "same" | "removed" | "added";

/**
 * A run of words in a comparison.
 */
export type DiffSpan = {
/**
 * Which replies have it.
 */
kind: DiffKind,
/**
 * The words, with their spaces.
 */
text: string, };

/**
 * What an export is written as.
 */
export type ExportFormat = "forkline" | "genkit" | "markdown" | "dpo-trl" | "dpo-openai";

/**
 * Asks for an export of all of the caller's sessions, or of one.
 */
export type ExportRequest = {
/**
 * The format.
 */
format: ExportFormat,
/**
 * Only this session.
 */
sessionId?: SessionId,
/**
 * Only the branch that ends at this snapshot, with the picks along it.
 */
snapshotId?: SnapshotId, };

/**
 * Why a turn, or one call of a model, ended.
 */
export type FinishReason = "stop" | "length" | "blocked" | "interrupted" | "other" | "unknown" | "aborted" | "detached" | "failed";

/**
 * How far an import has come.
 */
export type ImportProgress = {
/**
 * The part of the input that has been read, from 0 to 1.
 */
fraction: number,
/**
 * How many conversations have been read.
 */
conversations: number, };

/**
 * One thing that an import has to say, about one or more conversations.
 */
export type ImportRemark = {
/**
 * What happened.
 */
message: string,
/**
 * How often.
 */
count: number,
/**
 * The conversations or files that it happened in. A long list is cut short.
 */
places: Array<string>, };

/**
 * What an import brought in, and what it did not.
 */
export type ImportReport = {
/**
 * The products whose formats were recognised.
 */
formats: Array<string>,
/**
 * Conversations that are new.
 */
added: number,
/**
 * Conversations that were there, and gained snapshots or picks.
 */
updated: number,
/**
 * Conversations that were there already.
 */
unchanged: number,
/**
 * Conversations that hold no message, and so were left out.
 */
empty: number,
/**
 * Conversations or files that could not be read.
 */
failed: number,
/**
 * Snapshots that are new.
 */
snapshots: number,
/**
 * The head of the most recently active conversation that was read.
 */
latest?: SnapshotId,
/**
 * What could not be read, and why.
 */
failures: Array<ImportRemark>,
/**
 * What was repaired, replaced or left out within the conversations that came in.
 */
notes: Array<ImportRemark>, };

/**
 * How far the download of a model has come.
 */
export type Loading = {
/**
 * Bytes that have arrived.
 */
doneBytes: number,
/**
 * Bytes in all; 0 while that is not known.
 */
totalBytes: number, };

/**
 * An image or other file, by URL.
 */
export type Media = {
/**
 * Where it is; a `data:` URL holds the bytes themselves.
 */
url: string,
/**
 * Its MIME type.
 */
contentType?: string, };

/**
 * One message of a conversation.
 */
export type Message = {
/**
 * Who it is from.
 */
role: Role,
/**
 * What it holds, in order.
 */
content: Array<Part>,
/**
 * Free-form data about the message.
 */
metadata?: { [key in string]: JsonValue }, };

/**
 * A model and its settings. What is left out is the agent's default.
 */
export type ModelChoice = {
/**
 * One of the agent's models, as `provider/name`.
 */
model?: string,
/**
 * Settings such as `temperature` and `maxOutputTokens`.
 */
config?: { [key in string]: JsonValue }, };

/**
 * More of one of a turn's messages.
 */
export type ModelChunk = {
/**
 * Who the message is from.
 */
role: Role,
/**
 * Counts the messages of this turn from 0. Absent on the chunk that announces an interrupt.
 */
index?: number,
/**
 * The new parts.
 */
content: Array<Part>,
/**
 * Free-form data of a provider.
 */
custom?: JsonValue,
/**
 * Whether `content` repeats what came before it.
 */
aggregated?: boolean, };

/**
 * One of an agent's models.
 */
export type ModelInfo = {
/**
 * Its name, as `provider/name`.
 */
name: string,
/**
 * Whether it reads images.
 */
images: boolean,
/**
 * Set while it is being downloaded or loaded. Turns wait for that.
 */
loading?: Loading, };

/**
 * The operation that made a snapshot.
 */
export type Origin = "turn" | "variant" | "lane" | "regenerate" | "edit" | "editReply" | "replay" | "merge" | "copy" | "import";

/**
 * One piece of a message: at most one of `text`, `reasoning`, `media`, `resource`,
 * `tool_request` and `tool_response`.
 */
export type PartFields = {
/**
 * Text.
 */
text?: string,
/**
 * The model's thinking, which is not part of its answer.
 */
reasoning?: string,
/**
 * An image or other file.
 */
media?: Media,
/**
 * A reference to a resource.
 */
resource?: Resource,
/**
 * A call of a tool.
 */
toolRequest?: ToolRequest,
/**
 * The result of a call.
 */
toolResponse?: ToolResponse,
/**
 * Structured data.
 */
data?: JsonValue,
/**
 * Free-form data about the part, such as an interrupt or a signature.
 */
metadata?: { [key in string]: JsonValue },
/**
 * Free-form data of a provider.
 */
custom?: { [key in string]: JsonValue }, };

/**
 * The operations of RFC 6902.
 */
export type PatchKind = "add" | "remove" | "replace" | "move" | "copy" | "test";

/**
 * One step of a JSON Patch.
 */
export type PatchOp = {
/**
 * What it does.
 */
op: PatchKind,
/**
 * Where, as a JSON Pointer.
 */
path: string,
/**
 * The source of a move or copy.
 */
from?: string,
/**
 * The value of an add, replace or test. Python leaves out a `null`.
 */
value?: JsonValue, };

/**
 * How a snapshot was made, and what that took.
 */
export type Provenance = {
/**
 * The operation that made it.
 */
origin: Origin,
/**
 * The snapshots that it was made from.
 */
sources?: Array<SnapshotId>,
/**
 * The model, as `provider/name`.
 */
model?: string,
/**
 * The settings that were sent to the model.
 */
config?: { [key in string]: JsonValue },
/**
 * Tokens over all of the turn's model calls, if the provider counted them.
 */
usage?: Usage,
/**
 * The cost, in the currency of the configured prices.
 */
cost?: number,
/**
 * Milliseconds until the first output.
 */
firstTokenMs?: number,
/**
 * Milliseconds until the turn ended.
 */
durationMs?: number,
/**
 * How many of the oldest messages were left out to fit the model's window.
 */
omittedMessages?: number, };

/**
 * Asks the questions from one snapshot to another again, one after another.
 */
export type ReplayRequest = {
/**
 * The first snapshot whose question is asked.
 */
from: SnapshotId,
/**
 * The last one: `from` itself or a descendant of it.
 */
to: SnapshotId,
/**
 * The snapshot that the new branch follows. Without one, it starts beside `from`.
 */
onto?: SnapshotId,
/**
 * One of the agent's models. Without one, each question goes to the model that had it.
 */
model?: string,
/**
 * Settings for the model.
 */
config?: { [key in string]: JsonValue },
/**
 * Ids for the new snapshots, at least one for each question.
 */
snapshotIds: Array<SnapshotId>, };

/**
 * A reference to a resource.
 */
export type Resource = {
/**
 * Its URI.
 */
uri: string, };

/**
 * Answers to the paused tool calls of an interrupted turn. It must cover all of them.
 */
export type Resume = {
/**
 * `toolResponse` parts that stand in for the tools' results.
 */
respond?: Array<Part>,
/**
 * `toolRequest` parts to run again; the tool is handed their `metadata.resumed`.
 */
restart?: Array<Part>, };

/**
 * Who a message is from.
 */
export type Role = "system" | "user" | "model" | "tool";

/**
 * A question or a reply that a search found.
 */
export type SearchHit = {
/**
 * Its session.
 */
sessionId: SessionId,
/**
 * The session's title.
 */
title: string,
/**
 * The snapshot that has it, or if the chain limit hides that one, the first shown below it.
 */
snapshotId: SnapshotId,
/**
 * The snapshot that has it, if the chain limit hides that one.
 */
hiddenId?: SnapshotId,
/**
 * `user` for a question, and `model` for a reply.
 */
role: Role,
/**
 * When its turn began, in RFC 3339.
 */
createdAt: string,
/**
 * The text around the words that were found, on one line.
 */
snippet: Array<SnippetSpan>, };

/**
 * A page of hits.
 */
export type SearchPage = {
/**
 * The hits, the best first.
 */
hits: Array<SearchHit>,
/**
 * Pass it as `after`, with the same query, for the next page. Absent on the last.
 */
next?: string, };

/**
 * Asks for a page of the questions and replies that have every word of a query.
 */
export type SearchRequest = {
/**
 * The words, in at most 500 characters. Quotes and operators have no special meaning.
 */
query: string,
/**
 * Whether the last word may be the start of a longer one, as it is while someone types.
 */
prefix?: boolean,
/**
 * The `next` of the page before.
 */
after?: string,
/**
 * The most hits to return: 20 unless set, and at most 100.
 */
limit?: number, };

/**
 * Names one session, within an owner and an agent.
 */
export type SessionId = string;

/**
 * A page of sessions.
 */
export type SessionPage = {
/**
 * The sessions.
 */
sessions: Array<SessionSummary>,
/**
 * Pass it as `after` for the next page. Absent on the last.
 */
next?: string, };

/**
 * A snapshot with its whole state.
 */
export type SessionSnapshot = {
/**
 * Its id.
 */
snapshotId: SnapshotId,
/**
 * Its session.
 */
sessionId?: SessionId,
/**
 * The parent as the server wrote it; prefer [`SessionSnapshot::parent`].
 */
parentId?: SnapshotId,
/**
 * When its turn began, in RFC 3339.
 */
createdAt: string,
/**
 * When it last changed.
 */
updatedAt?: string,
/**
 * When its running turn was last known to be alive.
 */
heartbeatAt?: string,
/**
 * Where it is in its life.
 */
status: SnapshotStatus,
/**
 * Why its turn ended.
 */
finishReason?: FinishReason,
/**
 * Why its turn failed.
 */
error?: ApiError,
/**
 * The conversation up to and including its turn.
 */
state: SessionState, };

/**
 * Everything that a conversation holds at one point.
 */
export type SessionState = {
/**
 * The session.
 */
sessionId?: SessionId,
/**
 * The history, without the system prompt.
 */
messages: Array<SharedMessage>,
/**
 * The agent's own state.
 */
custom?: JsonValue,
/**
 * The artifacts.
 */
artifacts: Array<Artifact>, };

/**
 * One session in a listing.
 */
export type SessionSummary = {
/**
 * Its id.
 */
sessionId: SessionId,
/**
 * The start of its first message, until it is renamed.
 */
title: string,
/**
 * The snapshot that was last created or picked.
 */
head: SnapshotId,
/**
 * When it began, in RFC 3339.
 */
createdAt: string,
/**
 * When its head last moved.
 */
updatedAt: string, };

/**
 * A session's snapshots, without their content.
 */
export type SessionTree = {
/**
 * The session.
 */
sessionId: SessionId,
/**
 * Its title.
 */
title: string,
/**
 * The snapshot that was last created or picked.
 */
head: SnapshotId,
/**
 * Every snapshot, in the order of creation.
 */
nodes: Array<TreeNode>, };

/**
 * Asks for a page of sessions, the most recently active first.
 */
export type SessionsRequest = {
/**
 * Lists only this session, wherever it would be.
 */
sessionId?: SessionId,
/**
 * The `next` of the page before.
 */
after?: string,
/**
 * The most sessions to return: 50 unless set, and at most 1,000.
 */
limit?: number, };

/**
 * A share, as its owner sees it.
 */
export type Share = {
/**
 * Whoever has it can read the snapshot's history, until it is revoked.
 */
token: string,
/**
 * The snapshot.
 */
snapshotId: SnapshotId,
/**
 * Its session.
 */
sessionId: SessionId,
/**
 * Its session's title.
 */
title: string,
/**
 * When it was shared, in RFC 3339.
 */
createdAt: string, };

/**
 * All that a share shows. It has no ids, no custom state, and nothing of other snapshots.
 */
export type SharedHistory = {
/**
 * The history.
 */
messages: Array<SharedMessage>,
/**
 * The artifacts at its end.
 */
artifacts: Array<Artifact>, };

/**
 * An immutable [`Message`] that is cheap to clone and to serialize.
 *
 * It dereferences to the message, which is parsed on first use. JSON from a foreign server that
 * is no message at all reads as one `data` part holding that JSON.
 */
export type SharedMessage = Message;

/**
 * The other turns that stand where one snapshot does.
 */
export type Siblings = {
/**
 * The replies to its question, itself included, oldest first.
 */
variants: Array<TreeNode>,
/**
 * One snapshot for each wording of the question, oldest first: itself for its own wording,
 * and for another the picked variant or else the latest.
 */
edits: Array<TreeNode>, };

/**
 * Names one snapshot, within an owner and an agent.
 */
export type SnapshotId = string;

/**
 * Where a snapshot is in its life.
 */
export type SnapshotStatus = "pending" | "completed" | "aborted" | "failed" | "expired";

/**
 * A run of a snippet's text.
 */
export type SnippetSpan = {
/**
 * Plain text, never HTML.
 */
text: string,
/**
 * Whether the query matched it.
 */
marked: boolean, };

/**
 * The kind of an error.
 */
export type Status = "INVALID_ARGUMENT" | "FAILED_PRECONDITION" | "OUT_OF_RANGE" | "UNAUTHENTICATED" | "PERMISSION_DENIED" | "NOT_FOUND" | "ALREADY_EXISTS" | "ABORTED" | "RESOURCE_EXHAUSTED" | "CANCELLED" | "UNKNOWN" | "INTERNAL" | "DATA_LOSS" | "UNIMPLEMENTED" | "UNAVAILABLE" | "DEADLINE_EXCEEDED";

/**
 * A model's call of a tool.
 */
export type ToolRequest = {
/**
 * The tool's name.
 */
name: string,
/**
 * Pairs the call with its result.
 */
ref?: string,
/**
 * The arguments.
 */
input?: JsonValue,
/**
 * Whether more of the call is still to be streamed.
 */
partial?: boolean, };

/**
 * The result of a tool call.
 */
export type ToolResponse = {
/**
 * The tool's name.
 */
name: string,
/**
 * The `reference` of the call.
 */
ref?: string,
/**
 * What the tool returned.
 */
output?: JsonValue,
/**
 * Further parts, such as images.
 */
content?: Array<Part>, };

/**
 * One snapshot in a tree.
 */
export type TreeNode = {
/**
 * Its id.
 */
snapshotId: SnapshotId,
/**
 * Its parent; absent on a root.
 */
parentId?: SnapshotId,
/**
 * Rises with each snapshot of the session.
 */
order: number,
/**
 * Siblings with the same number are variants of one reply; the others are edits.
 */
inputId: number,
/**
 * Where it is in its life.
 */
status: SnapshotStatus,
/**
 * The operation that made it.
 */
origin: Origin,
/**
 * The model that replied.
 */
model?: string,
/**
 * The start of its question.
 */
question: string,
/**
 * The start of its reply.
 */
preview: string,
/**
 * Whether it is the latest pick among its variants.
 */
picked?: boolean, };

/**
 * The last chunk of a turn.
 */
export type TurnEnd = {
/**
 * The snapshot that the turn wrote, also if it failed.
 */
snapshotId?: SnapshotId,
/**
 * Why it ended.
 */
finishReason?: FinishReason, };

/**
 * Tokens that a model read and wrote.
 */
export type Usage = {
/**
 * All input tokens, cached or not.
 */
inputTokens: number,
/**
 * All output tokens, reasoning included.
 */
outputTokens: number,
/**
 * The input tokens that were read from a prompt cache.
 */
cachedTokens?: number,
/**
 * The input tokens that were written to a prompt cache, where that has its own price.
 */
cacheWriteTokens?: number, };
