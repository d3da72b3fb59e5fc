//! What the records of all other products have in common: ids, picks and the rule for failures.

use std::collections::{HashMap, HashSet};

use forkline_protocol::{FinishReason, PickRecord, SessionRecord, SnapshotId};

use super::Reason;

/// The reason for a record that would be far larger than its source may be.
pub const TOO_LARGE: Reason =
    "its branches together are larger than the limit for one conversation";

/// A UUID that depends on `pieces` alone. Changing it would double every chat at its next import.
pub fn derived_id(pieces: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut hasher = blake3::Hasher::new();
    for piece in pieces {
        let bytes = piece.as_ref().as_bytes();
        hasher.update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
    }
    let mut bytes = [0; 16];
    hasher.finalize_xof().fill(&mut bytes);
    uuid::Builder::from_custom_bytes(bytes).into_uuid().to_string()
}

/// Numbers the snapshots, lets every parent be continued, and picks the variants above the head.
pub fn finish(record: &mut SessionRecord) {
    let parents: HashSet<SnapshotId> =
        record.snapshots.iter().filter_map(|it| it.parent_id.clone()).collect();
    for (snapshot, order) in record.snapshots.iter_mut().zip(1..) {
        snapshot.order = order;
        let reason = &mut snapshot.output.finish_reason;
        if *reason == Some(FinishReason::Failed) && parents.contains(&snapshot.snapshot_id) {
            *reason = Some(FinishReason::Aborted);
        }
    }

    let mut open_child = HashMap::new();
    let mut next = Some(&record.head);
    for snapshot in record.snapshots.iter().rev() {
        if next == Some(&snapshot.snapshot_id) {
            next = snapshot.parent_id.as_ref();
            open_child.insert(next, snapshot);
        }
    }
    for snapshot in &record.snapshots {
        let parent = snapshot.parent_id.as_ref();
        let Some(open) = open_child.get(&parent) else { continue };
        if open.order != snapshot.order && open.input == snapshot.input {
            let order = (record.snapshots.len() + record.picks.len() + 1) as u32;
            let chosen = open.snapshot_id.clone();
            record.picks.push(PickRecord { order, chosen, passed_over: Vec::new() });
            open_child.remove(&parent);
        }
    }
}
