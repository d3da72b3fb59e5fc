//! A whole session as plain data: what every import is turned into, and every export is made from.
//!
//! forkline's own export format holds this JSON. Times are milliseconds since 1970.

use serde::{Deserialize, Serialize};

use crate::tolerant::is_default;
use crate::{Input, Output, SessionId, SnapshotId};

/// One session with all of its branches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionRecord {
    /// Its id.
    pub session_id: SessionId,
    /// Whose it is. Only an export of all owners says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The agent that it is with, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// Its title. Without one, it is called by the start of its first question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// When it began. Without it, when its earliest snapshot did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_at: Option<i64>,
    /// When its head last moved. Without it, when its latest snapshot began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<i64>,
    /// The snapshot that it is open at.
    pub head: SnapshotId,
    /// At least one, by rising `order`, and each after its parent.
    pub snapshots: Vec<SnapshotRecord>,
    /// By rising `order`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub picks: Vec<PickRecord>,
    /// Its share links. Only an export of all owners has them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shares: Vec<ShareRecord>,
}

/// One snapshot of a [`SessionRecord`]. One that is failed or still pending has no children.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SnapshotRecord {
    /// Its id.
    pub snapshot_id: SnapshotId,
    /// Its parent; absent on a root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_id: Option<SnapshotId>,
    /// Its place, from 1, among the session's snapshots and picks, which share one counter.
    pub order: u32,
    /// The `order` of its fan's first entry, if it was one of several that were asked for at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fan: Option<u32>,
    /// Whether the chain limit has retired its id.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hidden: bool,
    /// When its turn began. Without it, when its parent's did, or else its session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_at: Option<i64>,
    /// When its turn ended. Without it, when it began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<i64>,
    /// What its turn was asked.
    pub input: Input,
    /// What its turn added. One without a finish reason was still running, and is stored as failed.
    pub output: Output,
}

/// The choice of one variant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PickRecord {
    /// Its place among the session's snapshots and picks.
    pub order: u32,
    /// The variant.
    pub chosen: SnapshotId,
    /// The variants that a person saw beside it. There are none for a branch that was merely open
    /// in another product, so that it never makes a preference pair.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passed_over: Vec<SnapshotId>,
}

/// A share link.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ShareRecord {
    /// The secret in the link.
    pub token: String,
    /// The snapshot whose history it shows.
    pub snapshot_id: SnapshotId,
    /// When it was made.
    pub created_at: i64,
}
