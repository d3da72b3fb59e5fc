//! The shape of sessions: listings, trees, siblings and comparisons.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::tolerant::is_default;
use crate::{Origin, PatchOp, SessionId, SnapshotId, SnapshotStatus, Usage};

/// A session's snapshots, without their content.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct SessionTree {
    /// The session.
    pub session_id: SessionId,
    /// Its title.
    pub title: String,
    /// The snapshot that was last created or picked.
    pub head: SnapshotId,
    /// Every snapshot, in the order of creation.
    pub nodes: Vec<TreeNode>,
}

/// One snapshot in a tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct TreeNode {
    /// Its id.
    pub snapshot_id: SnapshotId,
    /// Its parent; absent on a root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_id: Option<SnapshotId>,
    /// Rises with each snapshot of the session.
    pub order: u32,
    /// Siblings with the same number are variants of one reply; the others are edits.
    pub input_id: u32,
    /// Where it is in its life.
    pub status: SnapshotStatus,
    /// The operation that made it.
    pub origin: Origin,
    /// The model that replied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The start of its question.
    pub question: String,
    /// The start of its reply.
    pub preview: String,
    /// Whether it is the latest pick among its variants.
    #[serde(default, skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "ts", ts(as = "Option<_>", optional))]
    pub picked: bool,
}

/// The other turns that stand where one snapshot does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Siblings {
    /// The replies to its question, itself included, oldest first.
    pub variants: Vec<TreeNode>,
    /// One snapshot for each wording of the question, oldest first: itself for its own wording,
    /// and for another the picked variant or else the latest.
    pub edits: Vec<TreeNode>,
}

/// Asks for a page of sessions, the most recently active first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct SessionsRequest {
    /// Lists only this session, wherever it would be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
    /// The `next` of the page before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// The most sessions to return: 50 unless set, and at most 1,000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
}

/// A page of sessions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct SessionPage {
    /// The sessions.
    pub sessions: Vec<SessionSummary>,
    /// Pass it as `after` for the next page. Absent on the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

/// One session in a listing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct SessionSummary {
    /// Its id.
    pub session_id: SessionId,
    /// The start of its first message, until it is renamed.
    pub title: String,
    /// The snapshot that was last created or picked.
    pub head: SnapshotId,
    /// When it began, in RFC 3339.
    pub created_at: String,
    /// When its head last moved.
    pub updated_at: String,
}

/// Gives a session a title.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RenameRequest {
    /// The session.
    pub session_id: SessionId,
    /// Its new title.
    pub title: String,
}

/// What a deletion removed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Deleted {
    /// The snapshots that are gone.
    pub snapshot_ids: Vec<SnapshotId>,
    /// The session's head now. Absent if the session is gone too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<SnapshotId>,
}

/// Names two snapshots of one session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CompareRequest {
    /// The first.
    pub a: SnapshotId,
    /// The second.
    pub b: SnapshotId,
}

/// How two snapshots differ.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Comparison {
    /// The last snapshot that both histories share, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ancestor_id: Option<SnapshotId>,
    /// The first snapshot's branch.
    pub a: BranchSummary,
    /// The second snapshot's branch.
    pub b: BranchSummary,
    /// The two replies, word by word.
    pub diff: Vec<DiffSpan>,
    /// Turns the first custom state into the second.
    pub state_patch: Vec<PatchOp>,
}

/// One side of a comparison, counted from the common ancestor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct BranchSummary {
    /// The snapshot.
    pub snapshot_id: SnapshotId,
    /// The model that wrote its reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// How many turns the branch has.
    pub turns: u32,
    /// The tokens of those turns.
    pub usage: Usage,
    /// The cost of those that have one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// The custom state at its end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<Value>,
}

/// A run of words in a comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct DiffSpan {
    /// Which replies have it.
    pub kind: DiffKind,
    /// The words, with their spaces.
    pub text: String,
}

/// Which of two replies has a run of words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub enum DiffKind {
    /// Both.
    Same,
    /// Only the first.
    Removed,
    /// Only the second.
    Added,
}
