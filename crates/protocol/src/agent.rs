//! The bodies of Genkit's three endpoints: a turn, `getSnapshot` and `abort`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::tolerant::{is_default, nonempty_id, null_as_default, open_enum, whole_number};
use crate::{
    ApiError, Artifact, Message, Part, Parts, PatchOp, Role, SessionId, SharedMessage, SnapshotId,
};

open_enum! {
    /// Where a snapshot is in its life.
    SnapshotStatus {
        /// Its turn is running.
        Pending = "pending",
        /// Its turn ended by itself.
        #[default]
        Completed = "completed",
        /// Its turn was stopped.
        Aborted = "aborted",
        /// Its turn failed.
        Failed = "failed",
        /// A Genkit server lost the worker that ran it. forkline reports that as `failed`.
        Expired = "expired",
    }
}

impl SnapshotStatus {
    /// Whether a forkline server lets a turn follow a snapshot with this status.
    pub fn can_continue(&self) -> bool {
        matches!(self, Self::Completed | Self::Aborted)
    }
}

open_enum! {
    /// Why a turn, or one call of a model, ended.
    FinishReason {
        /// The reply is whole.
        Stop = "stop",
        /// The reply reached its token limit.
        Length = "length",
        /// The provider refused to reply.
        Blocked = "blocked",
        /// A tool call waits for an answer.
        Interrupted = "interrupted",
        /// A reason that the protocol has no name for.
        Other = "other",
        /// No reason was given.
        #[default]
        Unknown = "unknown",
        /// The turn was stopped.
        Aborted = "aborted",
        /// The turn goes on in the background.
        Detached = "detached",
        /// The turn failed.
        Failed = "failed",
    }
}

/// The body of a turn request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TurnRequest {
    /// What the turn adds.
    #[serde(default, deserialize_with = "null_as_default")]
    pub data: AgentInput,
    /// What it continues from.
    #[serde(default, deserialize_with = "null_as_default")]
    pub init: AgentInit,
}

/// What a turn continues from. With nothing set, it starts a session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
// Ignoring a misspelt key here would silently start a new conversation.
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct AgentInit {
    /// Fork exactly at this snapshot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_id: Option<SnapshotId>,
    /// Continue this session from its head, or start a session with this id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
    /// The whole state, for an agent without a store.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<SessionState>,
}

impl From<SnapshotId> for AgentInit {
    fn from(id: SnapshotId) -> Self {
        Self { snapshot_id: Some(id), ..Self::default() }
    }
}

impl From<SessionId> for AgentInit {
    fn from(id: SessionId) -> Self {
        Self { session_id: Some(id), ..Self::default() }
    }
}

impl From<SessionState> for AgentInit {
    fn from(state: SessionState) -> Self {
        Self { state: Some(state), ..Self::default() }
    }
}

/// What a turn adds to the conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct AgentInput {
    /// The question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<Message>,
    /// The answers to an interrupt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resume: Option<Resume>,
    /// Return at once, and run the turn in the background.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "ts", ts(as = "Option<_>", optional))]
    pub detach: bool,
}

impl From<Message> for AgentInput {
    fn from(message: Message) -> Self {
        Self { message: Some(message), ..Self::default() }
    }
}

impl From<&str> for AgentInput {
    fn from(text: &str) -> Self {
        Message::user(text).into()
    }
}

impl From<String> for AgentInput {
    fn from(text: String) -> Self {
        Message::user(text).into()
    }
}

impl From<Resume> for AgentInput {
    fn from(resume: Resume) -> Self {
        Self { resume: Some(resume), ..Self::default() }
    }
}

/// Answers to the paused tool calls of an interrupted turn. It must cover all of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Resume {
    /// `toolResponse` parts that stand in for the tools' results.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "ts", ts(as = "Option<_>", optional))]
    pub respond: Vec<Part>,
    /// `toolRequest` parts to run again; the tool is handed their `metadata.resumed`.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "ts", ts(as = "Option<_>", optional))]
    pub restart: Vec<Part>,
}

/// The result of a turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct AgentOutput {
    /// The session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
    /// The new snapshot; after a failure, the last good one.
    #[serde(default, deserialize_with = "nonempty_id", skip_serializing_if = "Option::is_none")]
    pub snapshot_id: Option<SnapshotId>,
    /// The whole state, from an agent without a store.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<SessionState>,
    /// The turn's last message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<SharedMessage>,
    /// The session's artifacts.
    #[serde(default, deserialize_with = "null_as_default", skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "ts", ts(as = "Option<_>", optional))]
    pub artifacts: Vec<Artifact>,
    /// Why the turn ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish_reason: Option<FinishReason>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ApiError>,
}

/// One event of a running turn. An empty one keeps the connection alive.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct AgentStreamChunk {
    /// More of a message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model_chunk: Option<ModelChunk>,
    /// A change to the custom state. A turn's first replaces the whole value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom_patch: Option<Vec<PatchOp>>,
    /// An artifact that was added or updated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifact: Option<Artifact>,
    /// The turn has ended and is saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn_end: Option<TurnEnd>,
}

impl Parts for AgentStreamChunk {
    fn parts(&self) -> &[Part] {
        self.model_chunk.as_ref().map_or(&[], |chunk| &chunk.content)
    }
}

impl From<ModelChunk> for AgentStreamChunk {
    fn from(chunk: ModelChunk) -> Self {
        Self { model_chunk: Some(chunk), ..Self::default() }
    }
}

/// More of one of a turn's messages.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct ModelChunk {
    /// Who the message is from.
    #[serde(default)]
    pub role: Role,
    /// Counts the messages of this turn from 0. Absent on the chunk that announces an interrupt.
    #[serde(default, deserialize_with = "whole_number", skip_serializing_if = "Option::is_none")]
    pub index: Option<u32>,
    /// The new parts.
    #[serde(default, deserialize_with = "null_as_default")]
    pub content: Vec<Part>,
    /// Free-form data of a provider.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom: Option<Value>,
    /// Whether `content` repeats what came before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aggregated: Option<bool>,
}

impl ModelChunk {
    /// A chunk of the turn's message number `index`.
    pub fn new(role: Role, index: u32, content: Vec<Part>) -> Self {
        Self { role, index: Some(index), content, custom: None, aggregated: None }
    }
}

/// The last chunk of a turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct TurnEnd {
    /// The snapshot that the turn wrote, also if it failed.
    #[serde(default, deserialize_with = "nonempty_id", skip_serializing_if = "Option::is_none")]
    pub snapshot_id: Option<SnapshotId>,
    /// Why it ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish_reason: Option<FinishReason>,
}

/// Everything that a conversation holds at one point.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct SessionState {
    /// The session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
    /// The history, without the system prompt.
    #[serde(default, deserialize_with = "null_as_default")]
    pub messages: Vec<SharedMessage>,
    /// The agent's own state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom: Option<Value>,
    /// The artifacts.
    #[serde(default, deserialize_with = "null_as_default")]
    pub artifacts: Vec<Artifact>,
}

/// A snapshot with its whole state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct SessionSnapshot {
    /// Its id.
    pub snapshot_id: SnapshotId,
    /// Its session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
    /// The parent as the server wrote it; prefer [`SessionSnapshot::parent`].
    #[serde(default, deserialize_with = "nonempty_id", skip_serializing_if = "Option::is_none")]
    pub parent_id: Option<SnapshotId>,
    /// When its turn began, in RFC 3339.
    #[serde(default)]
    pub created_at: String,
    /// When it last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<String>,
    /// When its running turn was last known to be alive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heartbeat_at: Option<String>,
    /// Where it is in its life.
    #[serde(default)]
    pub status: SnapshotStatus,
    /// Why its turn ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish_reason: Option<FinishReason>,
    /// Why its turn failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ApiError>,
    /// The conversation up to and including its turn.
    #[serde(default, deserialize_with = "null_as_default")]
    pub state: SessionState,
}

impl SessionSnapshot {
    /// The parent, if it is known. Genkit JS gives a finished detached snapshot itself as parent.
    pub fn parent(&self) -> Option<&SnapshotId> {
        self.parent_id.as_ref().filter(|parent| **parent != self.snapshot_id)
    }
}

/// Names a snapshot, directly or as the head of a session. Exactly one field is set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Lookup {
    /// This snapshot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_id: Option<SnapshotId>,
    /// The head of this session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
}

impl From<SnapshotId> for Lookup {
    fn from(id: SnapshotId) -> Self {
        Self { snapshot_id: Some(id), session_id: None }
    }
}

impl From<SessionId> for Lookup {
    fn from(id: SessionId) -> Self {
        Self { snapshot_id: None, session_id: Some(id) }
    }
}

/// The result of `abort`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AbortResult {
    /// The snapshot that was named.
    #[serde(default)]
    pub snapshot_id: SnapshotId,
    /// Its status before the call (from Go, after it). Absent if the id is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<SnapshotStatus>,
}
