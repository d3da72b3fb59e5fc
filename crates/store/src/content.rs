//! A snapshot's content, and the rows that hold it.

use forkline_protocol::{Input, Output, Role, SessionId, SharedMessage, SnapshotDelta, SnapshotId};

use crate::backend::{ContentRow, InputRow, Key, OutputRow, Time};
use crate::{StoreError, codec};

impl InputRow {
    /// The row, and the length of its JSON.
    pub(crate) fn of(input: &Input) -> (Self, usize) {
        let mut canonical = serde_json::to_value(input).expect("an input is JSON");
        canonical.sort_all_objects();
        let mut hash = [0; 16];
        hash.copy_from_slice(&blake3::hash(canonical.to_string().as_bytes()).as_bytes()[..16]);
        let (body, bytes) = codec::encode(input);
        let preview = input.message.as_ref().map(SharedMessage::preview).unwrap_or_default();
        (Self { hash, preview, body }, bytes)
    }
}

impl OutputRow {
    /// The row, and the length of its JSON.
    pub(crate) fn of(output: &Output) -> (Self, usize) {
        let (body, bytes) = codec::encode(output);
        // A turn may end in a tool's result, or in a call that has no words.
        let own = output.replies.iter().skip(output.carried as usize);
        let replies = own.chain(&output.result_message).filter(|it| it.role() == Role::Model);
        let preview = replies.rev().map(SharedMessage::preview).find(|it| !it.is_empty());
        (Self { status: output.status(), preview: preview.unwrap_or_default(), body }, bytes)
    }
}

/// A snapshot's content. Once the snapshot is settled, it never changes.
#[derive(Clone, Debug)]
pub struct Content {
    /// The snapshot.
    pub id: SnapshotId,
    /// Its session.
    pub session_id: SessionId,
    /// Its parent, hidden or not.
    pub parent_id: Option<SnapshotId>,
    /// When its turn began, in RFC 3339.
    pub created_at: String,
    /// What its turn was asked.
    pub input: Input,
    /// What its turn added; while it is pending, what was last saved.
    pub output: Output,
    pub(crate) key: Key,
    pub(crate) parent: Option<Key>,
    pub(crate) depth: u32,
    /// The length of its JSON.
    pub(crate) bytes: usize,
}

impl Content {
    pub(crate) fn decode(stored: ContentRow) -> Result<Self, StoreError> {
        let ContentRow { row, session_id, parent_id, input, output } = stored;
        let damaged = |cause| StoreError::Damaged(row.id.clone(), cause);
        let (input, input_bytes) = codec::decode(&input).map_err(damaged)?;
        let (output, output_bytes) = codec::decode(&output).map_err(damaged)?;
        Ok(Self {
            id: row.id,
            session_id,
            parent_id,
            created_at: rfc3339(row.created_at),
            input,
            output,
            key: row.key,
            parent: row.parent,
            depth: row.depth,
            bytes: input_bytes + output_bytes,
        })
    }

    /// The snapshot as a client is sent it. A pending one shows only its question.
    pub fn delta(&self) -> SnapshotDelta {
        let provenance = self.output.provenance.clone();
        let unstarted = Output::default();
        let output = if self.is_pending() { &unstarted } else { &self.output };
        SnapshotDelta {
            snapshot_id: self.id.clone(),
            session_id: self.session_id.clone(),
            parent_id: self.parent_id.clone(),
            created_at: self.created_at.clone(),
            status: output.status(),
            finish_reason: output.finish_reason.clone(),
            error: output.error.clone(),
            dropped: output.dropped,
            question: output.question(&self.input).cloned(),
            replies: output.replies.clone(),
            custom_patch: output.custom_patch.clone(),
            artifacts: output.artifacts.clone(),
            whole_state: false,
            hidden: false,
            provenance,
        }
    }

    /// Whether its turn was still running when it was read.
    pub fn is_pending(&self) -> bool {
        self.output.finish_reason.is_none()
    }
}

pub(crate) fn rfc3339(time: Time) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(time).unwrap_or_default())
}
