//! A branch as a list of what each turn added.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::tolerant::is_default;
use crate::{
    ApiError, Artifact, FinishReason, Lookup, PatchError, PatchOp, Provenance, SessionId,
    SharedMessage, SnapshotId, SnapshotStatus, apply_patch,
};

/// A snapshot as its parent plus what its turn added.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SnapshotDelta {
    /// Its id.
    pub snapshot_id: SnapshotId,
    /// Its session.
    #[serde(default)]
    pub session_id: SessionId,
    /// Its parent; absent on a root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_id: Option<SnapshotId>,
    /// When its turn began, in RFC 3339.
    #[serde(default)]
    pub created_at: String,
    /// Where it is in its life.
    #[serde(default, skip_serializing_if = "is_default")]
    pub status: SnapshotStatus,
    /// Why its turn ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish_reason: Option<FinishReason>,
    /// Why its turn failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ApiError>,
    /// How many messages it takes off the end of its parent's history before it adds its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dropped: u32,
    /// The first message that it adds, if that is its input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<SharedMessage>,
    /// The other messages that it adds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<SharedMessage>,
    /// Its changes to the custom state.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub custom_patch: Vec<PatchOp>,
    /// The artifacts that it adds or replaces.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<Artifact>,
    /// Whether `custom_patch` and `artifacts` start from nothing, and not from the parent's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub whole_state: bool,
    /// Whether the chain limit has retired its id.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
    /// How it was made.
    #[serde(default)]
    pub provenance: Provenance,
}

impl SnapshotDelta {
    /// The messages that it adds.
    pub fn messages(&self) -> impl Iterator<Item = &SharedMessage> {
        self.question.iter().chain(&self.replies)
    }
}

/// What a conversation holds beside its messages.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SideState {
    /// The agent's own state; `null` if it has none.
    pub custom: Value,
    /// The artifacts.
    pub artifacts: Vec<Artifact>,
}

impl SideState {
    /// Applies one turn's changes.
    pub fn apply(&mut self, patch: &[PatchOp], artifacts: &[Artifact]) -> Result<(), PatchError> {
        for artifact in artifacts {
            artifact.clone().put_into(&mut self.artifacts);
        }
        apply_patch(&mut self.custom, patch)
    }

    /// The custom state, if there is any.
    pub fn custom(&self) -> Option<&Value> {
        Some(&self.custom).filter(|custom| !custom.is_null())
    }
}

/// Asks for the snapshots that lead to one snapshot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct HistoryRequest {
    /// The last snapshot.
    pub to: Lookup,
    /// Snapshots that the caller has visited, latest first. Their histories are left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub have: Vec<SnapshotId>,
    /// At most this many snapshots, counted from the end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
    /// Go on below `to`: to the first of `have` that is there, or else to the latest work.
    #[serde(default, skip_serializing_if = "is_default")]
    pub descend: bool,
    /// Set when paging backwards, which also passes through hidden snapshots.
    #[serde(default, skip_serializing_if = "is_default")]
    pub earlier: bool,
}

/// The end of a branch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct History {
    /// Oldest first, and never empty: the last snapshot is sent even if the caller has it.
    pub snapshots: Vec<SnapshotDelta>,
    /// The last snapshot's fan, if that is lanes, or variants still waiting for a pick.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offered: Vec<SnapshotId>,
}
