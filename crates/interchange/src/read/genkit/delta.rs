//! Turns a whole state into what it adds to its parent's.

use forkline_protocol::{
    ApiError, Artifact, FinishReason, Input, Message, Origin, Output, Provenance, Role,
    SharedMessage, SnapshotStatus, Status, diff,
};
use serde_json::Value;

use crate::read::Reason;
use crate::read::input::Json;

/// A snapshot's whole state.
#[derive(Clone, Default)]
pub struct State {
    messages: Vec<SharedMessage>,
    custom: Value,
    artifacts: Vec<Artifact>,
}

impl State {
    /// The state in a snapshot's file. Go writes none for a turn that is running.
    pub fn of(item: Json) -> Result<Option<Self>, Reason> {
        let state = item.get("state");
        if state.is_null() {
            return Ok(None);
        }
        let messages = state.get("messages");
        if !state.is_object() || !messages.items().all(Json::is_object) {
            return Err("its state, or a message in it, is not an object");
        }
        Ok(Some(Self {
            messages: messages.decode::<Option<_>>()?.unwrap_or_default(),
            custom: state.get("custom").decode()?,
            artifacts: state.get("artifacts").decode::<Option<_>>()?.unwrap_or_default(),
        }))
    }

    /// The artifacts that turn those of `before` into these. None can remove or move one.
    pub fn artifacts_after(&self, before: &Self) -> Option<Vec<Artifact>> {
        let is_changed =
            |(index, it): &(usize, &Artifact)| before.artifacts.get(*index) != Some(it);
        let changed = self.artifacts.iter().enumerate().filter(is_changed);
        let changed: Vec<Artifact> = changed.map(|(_, artifact)| artifact.clone()).collect();
        let mut result = before.artifacts.clone();
        changed.iter().for_each(|artifact| artifact.clone().put_into(&mut result));
        (result == self.artifacts).then_some(changed)
    }

    /// The turn that leads from `before` to this state.
    pub fn turn_after(&self, before: &Self, notes: &mut Vec<Reason>) -> (Input, Output) {
        let kept = before.messages.iter().zip(&self.messages).take_while(|(a, b)| a == b).count();
        let (added, dropped) = (&self.messages[kept..], before.messages.len() - kept);
        let added = Vec::from_iter(added.iter().map(|message| well_formed(message, notes)));
        let is_question = |message: &SharedMessage| message.role() == Role::User;
        // Where a turn rewrote the history, its question comes after what it carried over.
        let asked = match dropped {
            0 => added.iter().position(is_question),
            _ => added.iter().rposition(is_question),
        };
        let carried = asked.filter(|&index| index > 0).map_or(0, |index| index + 1);
        let artifacts = self.artifacts_after(before).unwrap_or_else(|| {
            notes.push("of several artifacts with one name, the last was kept");
            self.artifacts.clone()
        });
        let output = Output {
            dropped: dropped as u32,
            without_question: carried > 0,
            replies: added[usize::from(asked == Some(0))..].to_vec(),
            carried: carried as u32,
            custom_patch: diff(&before.custom, &self.custom),
            artifacts,
            provenance: Provenance { origin: Origin::Import, ..Provenance::default() },
            ..Output::default()
        };
        (Input { message: asked.map(|index| added[index].clone()), resume: None }, output)
    }
}

/// JavaScript writes half of a surrogate pair where it cut a string, and providers refuse that.
fn well_formed(message: &SharedMessage, notes: &mut Vec<Reason>) -> SharedMessage {
    if serde_json::from_str::<Message>(message.json()).is_ok() {
        return message.clone();
    }
    notes.push("a malformed message was repaired, or kept as data");
    message.to_message().into()
}

/// How the turn in a snapshot's file ended. Its status decides, as it does in Genkit.
pub fn ending(item: Json, notes: &mut Vec<Reason>) -> (FinishReason, Option<ApiError>) {
    let error = item.get("error").decode::<Option<ApiError>>().ok().flatten();
    let status = item.get("status").name().as_deref().map(SnapshotStatus::from);
    let reason = item.get("finishReason").name().as_deref().map(FinishReason::from);
    let or_error = |why: &str| error.clone().or_else(|| Some(ApiError::new(Status::Unknown, why)));
    match (status.unwrap_or_default(), reason.unwrap_or(FinishReason::Stop)) {
        (SnapshotStatus::Pending | SnapshotStatus::Expired, _) => {
            notes.push("a turn that Genkit never finished came in as failed");
            (FinishReason::Failed, or_error("Genkit never finished this turn"))
        }
        (SnapshotStatus::Failed, _) => (FinishReason::Failed, or_error("Genkit gave no reason")),
        (SnapshotStatus::Aborted, _) => (FinishReason::Aborted, error),
        (_, FinishReason::Failed | FinishReason::Aborted | FinishReason::Detached)
        | (_, FinishReason::Unrecognized(_)) => (FinishReason::Other, error),
        (_, reason) => (reason, error),
    }
}
