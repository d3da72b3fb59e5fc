//! What a snapshot holds: its input, and what its turn made of it.

use forkline_protocol::{
    ApiError, Artifact, FinishReason, PatchOp, Provenance, Resume, Role, SessionId, SharedMessage,
    SnapshotDelta, SnapshotId, SnapshotStatus,
};
use serde::{Deserialize, Serialize};

use crate::backend::{ContentRow, InputRow, Key, OutputRow, Time};
use crate::{StoreError, codec};

const PREVIEW_CHARS: usize = 60;

/// What a turn was asked. Equal inputs of one session are stored once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// The question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<SharedMessage>,
    /// The answers to an interrupt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resume: Option<Resume>,
}

impl Input {
    /// The row, and the length of its JSON.
    pub(crate) fn to_row(&self) -> (InputRow, usize) {
        let mut canonical = serde_json::to_value(self).expect("an input is JSON");
        canonical.sort_all_objects();
        let mut hash = [0; 16];
        hash.copy_from_slice(&blake3::hash(canonical.to_string().as_bytes()).as_bytes()[..16]);
        let (body, bytes) = codec::encode(self);
        (InputRow { hash, preview: preview(self.message.as_ref()), body }, bytes)
    }
}

/// What a turn added to its parent, beside its input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Output {
    /// Why the turn ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish_reason: Option<FinishReason>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ApiError>,
    /// How many messages it takes off the end of its parent's history.
    #[serde(skip_serializing_if = "is_zero")]
    pub dropped: u32,
    /// Whether the input's message is left out, since the turn rewrote the history around it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub without_question: bool,
    /// The messages that follow the input's.
    pub replies: Vec<SharedMessage>,
    /// How many of `replies` come from rewriting the history, and so were never streamed.
    #[serde(skip_serializing_if = "is_zero")]
    pub carried: u32,
    /// Its changes to the custom state.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub custom_patch: Vec<PatchOp>,
    /// The artifacts that it adds or replaces.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<Artifact>,
    /// The message of its result, if that is not the last of `replies`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_message: Option<SharedMessage>,
    /// The artifacts of its result, if those are not the session's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_artifacts: Option<Vec<Artifact>>,
    /// How it was made.
    pub provenance: Provenance,
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

impl Output {
    /// The status of a snapshot with this output.
    pub fn status(&self) -> SnapshotStatus {
        match self.finish_reason {
            None => SnapshotStatus::Pending,
            Some(FinishReason::Failed) => SnapshotStatus::Failed,
            Some(FinishReason::Aborted) => SnapshotStatus::Aborted,
            Some(_) => SnapshotStatus::Completed,
        }
    }

    /// The message that the turn's result carries.
    pub fn message(&self) -> Option<&SharedMessage> {
        self.result_message.as_ref().or(self.replies.last())
    }

    /// Turns `history` from the parent's into this turn's.
    pub fn extend_history(&self, input: &Input, history: &mut Vec<SharedMessage>) {
        history.truncate(history.len().saturating_sub(self.dropped as usize));
        history.extend(self.question(input).into_iter().chain(&self.replies).cloned());
    }

    fn question<'a>(&self, input: &'a Input) -> Option<&'a SharedMessage> {
        input.message.as_ref().filter(|_| !self.without_question)
    }

    pub(crate) fn changes_side_state(&self) -> bool {
        !self.custom_patch.is_empty() || !self.artifacts.is_empty()
    }

    /// The row, and the length of its JSON.
    pub(crate) fn to_row(&self) -> (OutputRow, usize) {
        let (body, bytes) = codec::encode(self);
        let reply = self.message().filter(|message| message.role() == Role::Model);
        (OutputRow { status: self.status(), preview: preview(reply), body }, bytes)
    }
}

/// The start of a message's text, on one line.
fn preview(message: Option<&SharedMessage>) -> String {
    let text = message.map(|message| message.to_message().text()).unwrap_or_default();
    let spaced = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut characters = spaced.filter(|character| !character.is_control());
    let mut preview: String = characters.by_ref().take(PREVIEW_CHARS).collect();
    preview.extend(characters.next().map(|_| '…'));
    preview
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
