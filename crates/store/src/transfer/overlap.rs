//! Compares a session from a file with the stored one of the same id.

use std::collections::{HashMap, HashSet};

use forkline_protocol::{
    Branches, Origin, PickRecord, SessionRecord, SharedMessage, SnapshotId, SnapshotRecord,
};

#[derive(Default)]
pub(super) struct Overlap<'a> {
    /// The file's snapshots that are stored with another history, and all that follow them.
    pub conflicts: HashSet<&'a SnapshotId>,
    /// How many are the same turn of another product, read with other content.
    pub reworded: u32,
    pub new_picks: Vec<&'a PickRecord>,
}

impl<'a> Overlap<'a> {
    pub(super) fn of(record: &'a SessionRecord, stored: &SessionRecord) -> Self {
        let (theirs, ours) = (Branches::of(record), Branches::of(stored));
        // A store that Genkit has pruned or rewritten cuts the same history into other turns.
        let has_same_history = |id: &SnapshotId| {
            theirs.messages(id) == ours.messages(id)
                && theirs.side_state(id).ok() == ours.side_state(id).ok()
        };
        let mut overlap = Self::default();
        for snapshot @ SnapshotRecord { snapshot_id: id, parent_id, .. } in &record.snapshots {
            let follows_conflict =
                parent_id.as_ref().is_some_and(|it| overlap.conflicts.contains(it));
            let fits = match ours.get(id) {
                _ if follows_conflict => false,
                None => true,
                Some(known) if can_continue(known) != can_continue(snapshot) => false,
                Some(known) if !has_same_shape(known, snapshot) => has_same_history(id),
                Some(known) if messages(known).eq(messages(snapshot)) => true,
                Some(known) => {
                    let is_foreign = known.output.provenance.origin == Origin::Import;
                    overlap.reworded += u32::from(is_foreign);
                    is_foreign
                }
            };
            overlap.conflicts.extend((!fits).then_some(id));
        }
        overlap.new_picks = new_picks(record, stored, &overlap.conflicts);
        overlap
    }
}

fn can_continue(snapshot: &SnapshotRecord) -> bool {
    snapshot.output.status().can_continue()
}

fn messages(snapshot: &SnapshotRecord) -> impl Iterator<Item = &SharedMessage> {
    snapshot.output.question(&snapshot.input).into_iter().chain(&snapshot.output.replies)
}

/// Whether what follows one can follow the other.
fn has_same_shape(a: &SnapshotRecord, b: &SnapshotRecord) -> bool {
    (&a.parent_id, a.output.dropped) == (&b.parent_id, b.output.dropped)
        && messages(a).count() == messages(b).count()
        && a.output.custom_patch == b.output.custom_patch
        && a.output.artifacts == b.output.artifacts
}

/// A pick is new if its variant is, or if that has not been picked here over one of its rivals.
/// So a branch that was merely open elsewhere never undoes a pick that was made here.
fn new_picks<'a>(
    record: &'a SessionRecord,
    stored: &SessionRecord,
    conflicts: &HashSet<&SnapshotId>,
) -> Vec<&'a PickRecord> {
    let mut beaten: HashMap<&SnapshotId, HashSet<&SnapshotId>> =
        stored.snapshots.iter().map(|it| (&it.snapshot_id, HashSet::new())).collect();
    for pick in &stored.picks {
        beaten.entry(&pick.chosen).or_default().extend(&pick.passed_over);
    }
    let is_new = |pick: &&PickRecord| {
        let mut rivals = pick.passed_over.iter().filter(|id| !conflicts.contains(id));
        !conflicts.contains(&pick.chosen)
            && beaten.get(&pick.chosen).is_none_or(|known| rivals.any(|id| !known.contains(id)))
    };
    record.picks.iter().filter(is_new).collect()
}
