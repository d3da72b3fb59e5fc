//! Read-only links to one snapshot's history.

use serde::{Deserialize, Serialize};

use crate::{Artifact, SessionId, SharedMessage, SnapshotId};

/// A share, as its owner sees it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Share {
    /// Whoever has it can read the snapshot's history, until it is revoked.
    pub token: String,
    /// The snapshot.
    pub snapshot_id: SnapshotId,
    /// Its session.
    pub session_id: SessionId,
    /// Its session's title.
    pub title: String,
    /// When it was shared, in RFC 3339.
    pub created_at: String,
}

/// Names a share.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShareToken {
    /// Its token.
    pub token: String,
}

/// All that a share shows. It has no ids, no custom state, and nothing of other snapshots.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct SharedHistory {
    /// The history.
    pub messages: Vec<SharedMessage>,
    /// The artifacts at its end.
    pub artifacts: Vec<Artifact>,
}
