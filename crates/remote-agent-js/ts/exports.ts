// What both entry points export.
export type { AgentAPI, LoadOptions, RemoteAgentOptions, SearchOptions } from './agent.js';
export type { AgentChat, Lanes, ReplayOptions } from './chat-api.js';
export { AgentError } from './error.js';
export { type FlowOptions, type StreamingFlow, runFlow, streamFlow } from './flow.js';
export type {
  AbortOptions,
  Choices,
  Fetch,
  HeaderSource,
  HeaderValues,
  SendOptions,
} from './options.js';
export type { AgentInterrupt, AgentResponse } from './response.js';
export type { ImportOptions, ImportSource } from './transfer.js';
export type { AgentChunk, AgentTurn, DetachedTask, PollOptions } from './turn.js';
export type * from './types.js';
export type { ChatView, TurnView } from './view.js';
export type {
  AgentInfo,
  AgentInput,
  AgentStreamChunk,
  ApiError,
  Artifact,
  BranchSummary,
  Comparison,
  Deleted,
  DiffSpan,
  ExportFormat,
  ExportRequest,
  ImportProgress,
  ImportRemark,
  ImportReport,
  Media,
  ModelChoice,
  ModelChunk,
  ModelInfo,
  Origin,
  PatchOp,
  Provenance,
  Resume,
  Role,
  SearchHit,
  SearchPage,
  SessionPage,
  SessionSummary,
  SessionTree,
  SessionsRequest,
  Share,
  SharedHistory,
  Siblings,
  SnapshotStatus,
  SnippetSpan,
  Status,
  ToolRequest,
  ToolResponse,
  TreeNode,
  Usage,
} from './wire.js';
