//! Reads histories out of a [`SessionRecord`].

use std::collections::HashMap;
use std::iter::successors;

use crate::{PatchError, SessionRecord, SharedMessage, SideState, SnapshotId, SnapshotRecord};

/// A session's snapshots, by id.
#[derive(Debug)]
pub struct Branches<'a>(HashMap<&'a SnapshotId, &'a SnapshotRecord>);

impl<'a> Branches<'a> {
    /// The branches of `session`.
    pub fn of(session: &'a SessionRecord) -> Self {
        Self(session.snapshots.iter().map(|snapshot| (&snapshot.snapshot_id, snapshot)).collect())
    }

    /// The snapshot `id`.
    pub fn get(&self, id: &SnapshotId) -> Option<&'a SnapshotRecord> {
        self.0.get(id).copied()
    }

    /// The parent of `snapshot`, hidden or not.
    pub fn parent(&self, snapshot: &SnapshotRecord) -> Option<&'a SnapshotRecord> {
        self.get(snapshot.parent_id.as_ref()?)
    }

    /// The snapshots from a root down to `id`.
    pub fn path(&self, id: &SnapshotId) -> Vec<&'a SnapshotRecord> {
        let upwards = successors(self.get(id), |snapshot| self.parent(snapshot));
        // The bound ends a cycle.
        let mut path: Vec<_> = upwards.take(self.0.len()).collect();
        path.reverse();
        path
    }

    /// The history up to and including `id`.
    pub fn messages(&self, id: &SnapshotId) -> Vec<SharedMessage> {
        let mut messages = Vec::new();
        for snapshot in self.path(id) {
            snapshot.output.extend_history(&snapshot.input, &mut messages);
        }
        messages
    }

    /// The custom state and the artifacts at `id`.
    pub fn side_state(&self, id: &SnapshotId) -> Result<SideState, PatchError> {
        let mut state = SideState::default();
        for SnapshotRecord { output, .. } in self.path(id) {
            state.apply(&output.custom_patch, &output.artifacts)?;
        }
        Ok(state)
    }
}
