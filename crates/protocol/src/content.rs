//! What a snapshot holds: its input, and what its turn made of it. Stores and exports keep this JSON.

use serde::{Deserialize, Serialize};

use crate::tolerant::is_default;
use crate::{
    ApiError, Artifact, FinishReason, PatchOp, Provenance, Resume, SharedMessage, SnapshotStatus,
};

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
    #[serde(skip_serializing_if = "is_default")]
    pub dropped: u32,
    /// Whether the input's message is left out, since the turn rewrote the history around it.
    #[serde(skip_serializing_if = "is_default")]
    pub without_question: bool,
    /// The messages that follow the input's.
    pub replies: Vec<SharedMessage>,
    /// How many of `replies` come from rewriting the history, and so were never streamed.
    #[serde(skip_serializing_if = "is_default")]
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

    /// The input's message, if it is part of the history.
    pub fn question<'a>(&self, input: &'a Input) -> Option<&'a SharedMessage> {
        input.message.as_ref().filter(|_| !self.without_question)
    }

    /// Whether it changes the custom state or the artifacts.
    pub fn changes_side_state(&self) -> bool {
        !self.custom_patch.is_empty() || !self.artifacts.is_empty()
    }
}
