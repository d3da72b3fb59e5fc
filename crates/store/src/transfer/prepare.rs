//! Checks and encodes a session that comes from a file, before any transaction begins.

use std::collections::HashMap;
use std::rc::Rc;

use forkline_protocol::{
    ApiError, FinishReason, Message, Output, SessionRecord, SideState, SnapshotId, SnapshotRecord,
    SnapshotStatus, Status, check_id,
};

use crate::backend::{InputRow, OutputRow, Result};
use crate::sessions::MAX_TITLE_CHARS;
use crate::shares::is_token;
use crate::{StoreError, codec};

/// Leaves a session's counter room for all that may follow.
const MAX_ORDER: u32 = 1 << 30;

/// A session that is fit for [`Store::import`](crate::Store::import).
pub struct PreparedSession {
    pub(super) record: SessionRecord,
    /// One for each of the record's snapshots.
    pub(super) rows: Vec<(InputRow, OutputRow)>,
    bytes: usize,
}

impl PreparedSession {
    /// Fails with [`StoreError::Invalid`] if `record` is not a forest of readable snapshots.
    pub fn new(mut record: SessionRecord) -> Result<Self> {
        record.snapshots.iter_mut().for_each(|snapshot| fail_if_pending(&mut snapshot.output));
        record.title = record.title.as_deref().map(str::trim).and_then(|title| {
            (!title.is_empty()).then(|| title.chars().take(MAX_TITLE_CHARS).collect())
        });
        check(&record).map_err(StoreError::Invalid)?;
        let (mut rows, mut bytes) = (Vec::with_capacity(record.snapshots.len()), 0);
        for SnapshotRecord { input, output, .. } in &record.snapshots {
            let ((input_row, input_bytes), (output_row, output_bytes)) =
                (InputRow::of(input), OutputRow::of(output));
            if output.changes_side_state() && codec::decode::<Output>(&output_row.body).is_err() {
                return Err(StoreError::Invalid("its state is nested too deeply".into()));
            }
            rows.push((input_row, output_row));
            bytes += input_bytes + output_bytes;
        }
        Ok(Self { record, rows, bytes })
    }

    /// The length of its content as JSON.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

fn fail_if_pending(output: &mut Output) {
    if output.finish_reason.is_none() {
        let message = "this turn was still running when it was exported";
        output.finish_reason = Some(FinishReason::Failed);
        output.error = Some(ApiError::new(Status::Unavailable, message));
    }
}

/// What a snapshot hands to its children.
#[derive(Clone, Default)]
struct Inheritance {
    messages: usize,
    state: Rc<SideState>,
}

fn check(record: &SessionRecord) -> std::result::Result<(), String> {
    check_id(&record.session_id, "sessionId").map_err(|error| error.message)?;
    let mut children: HashMap<&SnapshotId, usize> = HashMap::new();
    for SnapshotRecord { snapshot_id, parent_id, .. } in &record.snapshots {
        check_id(snapshot_id, "snapshotId").map_err(|error| error.message)?;
        if let Some(parent) = parent_id {
            *children
                .get_mut(parent)
                .ok_or("a snapshot comes before its parent, or has none")? += 1;
        }
        if children.insert(snapshot_id, 0).is_some() {
            return Err("two of its snapshots have one id".into());
        }
    }
    let picked = record.picks.iter().flat_map(|pick| pick.passed_over.iter().chain([&pick.chosen]));
    let shared = record.shares.iter().map(|share| &share.snapshot_id);
    if !picked.chain(shared).chain([&record.head]).all(|id| children.contains_key(id)) {
        return Err("its head, a pick or a share names a snapshot that it does not have".into());
    }
    let orders = record.snapshots.iter().map(|it| it.order);
    if orders.chain(record.picks.iter().map(|it| it.order)).any(|order| order > MAX_ORDER) {
        return Err(format!("an 'order' in it is above {MAX_ORDER}"));
    }
    if !record.shares.iter().all(|share| is_token(&share.token)) {
        return Err("a share's token is not one that forkline made".into());
    }

    // An inheritance is kept only until the last child has taken it, so a chain holds one state.
    let mut waiting: HashMap<&SnapshotId, (Inheritance, usize)> = HashMap::new();
    for snapshot in &record.snapshots {
        let mut inheritance = Inheritance::default();
        if let Some(parent) = &snapshot.parent_id {
            let (left, heirs) = waiting.remove(parent).ok_or("a failed snapshot is continued")?;
            waiting.extend((heirs > 1).then(|| (parent, (left.clone(), heirs - 1))));
            inheritance = left;
        }
        add_turn(&mut inheritance, snapshot)?;
        let heirs = children[&snapshot.snapshot_id];
        if heirs > 0 && snapshot.output.status() != SnapshotStatus::Failed {
            waiting.insert(&snapshot.snapshot_id, (inheritance, heirs));
        }
    }
    Ok(())
}

fn add_turn(
    inheritance: &mut Inheritance,
    SnapshotRecord { input, output, .. }: &SnapshotRecord,
) -> std::result::Result<(), String> {
    for message in input.message.iter().chain(&output.replies).chain(&output.result_message) {
        serde_json::from_str::<Message>(message.json())
            .map_err(|cause| format!("a message cannot be read: {cause}"))?;
    }
    if output.carried as usize > output.replies.len() {
        return Err("a snapshot carries more messages than it has".into());
    }
    let kept = inheritance.messages.checked_sub(output.dropped as usize);
    let kept = kept.ok_or("a snapshot drops more messages than its parent has")?;
    inheritance.messages = kept + output.question(input).iter().len() + output.replies.len();
    if output.changes_side_state() {
        Rc::make_mut(&mut inheritance.state)
            .apply(&output.custom_patch, &output.artifacts)
            .map_err(|cause| format!("a change to its state does not apply: {cause}"))?;
    }
    Ok(())
}
