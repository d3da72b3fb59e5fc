//! Cuts a session down to one branch.

use std::collections::HashSet;

use forkline_protocol::{Branches, SessionRecord, SnapshotId};

/// Keeps the path to `end`, which becomes the head, and the variants that its picks passed over.
pub fn only_branch(session: &mut SessionRecord, end: &SnapshotId) {
    let path = Branches::of(session).path(end);
    let mut kept: HashSet<_> = path.into_iter().map(|it| it.snapshot_id.clone()).collect();
    session.picks.retain(|pick| kept.contains(&pick.chosen));
    kept.extend(session.picks.iter().flat_map(|pick| pick.passed_over.clone()));
    session.snapshots.retain(|snapshot| kept.contains(&snapshot.snapshot_id));
    session.shares.retain(|share| kept.contains(&share.snapshot_id));
    session.head = end.clone();
}
