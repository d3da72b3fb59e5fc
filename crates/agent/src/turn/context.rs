//! What tools and custom agents can do with their turn.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use forkline_model::Sink;
use forkline_protocol::{
    AgentStreamChunk, ApiError, Artifact, FinishReason, Message, ModelChunk, Part, Resume, Role,
    SessionId, SharedMessage, SnapshotId, Status, diff,
};
use forkline_store::Owner;
use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::draft::Draft;
use super::{Job, Live};
use crate::Agent;

/// Leaves room for the envelopes around a value, within the 128 levels that JSON is parsed to.
const MAX_DEPTH: usize = 100;

/// How a custom agent's turn ends.
#[derive(Clone, Debug, Default)]
pub struct TurnResult {
    /// The message of the result; it does not join the history. By default, the last one added.
    pub message: Option<Message>,
    /// The artifacts of the result. By default, all of the session's.
    pub artifacts: Option<Vec<Artifact>>,
    /// Why the turn ended. `Stop` by default.
    pub finish_reason: Option<FinishReason>,
}

/// A running turn, as its tools and its custom function see it. Clones are the same turn.
#[derive(Clone)]
pub struct TurnContext(pub(super) Arc<Inner>);

pub(super) struct Inner {
    pub(super) agent: Agent,
    pub(super) job: Job,
    pub(super) session_id: SessionId,
    pub(super) live: Arc<Live>,
    pub(super) draft: Mutex<Draft>,
    /// Makes an update of the state atomic, though several tools run at once.
    pub(super) state_update: Mutex<()>,
    pub(super) spent_bytes: AtomicUsize,
}

impl TurnContext {
    /// Whose conversation this is.
    pub fn owner(&self) -> &Owner {
        &self.0.job.scope.owner
    }

    /// The session.
    pub fn session_id(&self) -> &SessionId {
        &self.0.session_id
    }

    /// The snapshot that this turn writes, if the agent has a store.
    pub fn snapshot_id(&self) -> Option<&SnapshotId> {
        self.0.live.start.as_ref().map(|start| &start.snapshot_id)
    }

    /// The message that this turn was sent.
    pub fn question(&self) -> Option<&SharedMessage> {
        self.0.job.input.message.as_ref()
    }

    /// The answers to an interrupt that this turn was sent.
    pub fn resume(&self) -> Option<&Resume> {
        self.0.job.input.resume.as_ref()
    }

    /// Whether this input may have been run before, as in a variant, a regeneration or a replay.
    /// A custom function that has side effects of its own should check it.
    pub fn could_repeat(&self) -> bool {
        self.0.job.could_repeat
    }

    /// The history, with this turn's messages so far.
    pub fn messages(&self) -> Vec<SharedMessage> {
        self.draft().messages.clone()
    }

    /// Adds a message to the history. It takes the place of text streamed since the last one.
    pub fn add_message(&self, message: Message) {
        let message = SharedMessage::from(message);
        if self.spend(message.json().len()).is_ok() {
            self.draft().push(message);
        }
    }

    /// Replaces the history from this snapshot on, as a summary does. Its ancestors keep theirs.
    pub fn set_messages(&self, messages: Vec<SharedMessage>) {
        let before = self.messages();
        let mut known: HashSet<_> = before.iter().map(SharedMessage::json).collect();
        let added = messages.iter().map(SharedMessage::json).filter(|json| !known.remove(json));
        if self.spend(added.map(str::len).sum()).is_ok() {
            self.draft().rewrite(messages);
        }
    }

    /// Streams more of a reply. It joins the history, unless [`Self::add_message`] replaces it.
    pub fn stream_text(&self, text: &str) {
        self.stream(text, false);
        self.0.live.announce();
    }

    /// The custom state, or its type's default if there is none yet.
    pub fn state<S: DeserializeOwned + Default>(&self) -> Result<S, ApiError> {
        let side = self.draft().side.clone();
        side.custom().map_or_else(|| Ok(S::default()), serde_path_to_error::deserialize).map_err(
            |cause| {
                ApiError::invalid(format!(
                    "the custom state does not have the expected shape: {cause}"
                ))
            },
        )
    }

    /// Changes the custom state, streams the change, and returns what `update` does. `update` must
    /// not itself update the state.
    pub fn update_state<S, T>(&self, update: impl FnOnce(&mut S) -> T) -> Result<T, ApiError>
    where
        S: Serialize + DeserializeOwned + Default,
    {
        let _one_at_a_time = self.0.state_update.lock();
        let mut state = self.state()?;
        let result = update(&mut state);
        let custom = storable(&state, "the custom state")?;
        let mut draft = self.draft();
        let changes = diff(&draft.side.custom, &custom);
        self.spend_on(&changes)?;
        draft.set_custom(custom);
        let patch = draft.patch_to_stream(changes);
        if !patch.is_empty() {
            self.0.live.push(&AgentStreamChunk { custom_patch: Some(patch), ..Default::default() });
        }
        Ok(result)
    }

    /// The artifacts.
    pub fn artifacts(&self) -> Vec<Artifact> {
        self.draft().side.artifacts.clone()
    }

    /// Adds an artifact, or replaces the one of the same name, and streams it.
    pub fn add_artifact(&self, artifact: Artifact) -> Result<(), ApiError> {
        self.spend_on(&storable(&artifact, "the artifact")?)?;
        let mut draft = self.draft();
        draft.put_artifact(&artifact);
        self.0.live.push(&AgentStreamChunk { artifact: Some(artifact), ..Default::default() });
        Ok(())
    }

    pub(super) fn draft(&self) -> MutexGuard<'_, Draft> {
        self.0.draft.lock()
    }

    fn stream(&self, text: &str, is_reasoning: bool) {
        if text.is_empty() || self.spend(text.len()).is_err() {
            return;
        }
        let mut draft = self.draft();
        draft.note_output();
        let last = draft.partial.content.last_mut();
        match last
            .and_then(|it| if is_reasoning { it.reasoning.as_mut() } else { it.text.as_mut() })
        {
            Some(so_far) => so_far.push_str(text),
            None if is_reasoning => draft.partial.content.push(Part::reasoning(text)),
            None => draft.partial.content.push(Part::text(text)),
        }
        self.0.live.push_text(draft.index, is_reasoning, text);
    }
}

/// Streams a model's output into its turn.
pub(super) struct TurnSink<'a>(pub(super) &'a TurnContext);

impl Sink for TurnSink<'_> {
    fn text(&mut self, text: &str) {
        self.0.stream(text, false);
    }

    fn reasoning(&mut self, reasoning: &str) {
        self.0.stream(reasoning, true);
    }

    fn parts(&mut self, parts: Vec<Part>) {
        if self.0.spend_on(&parts).is_err() {
            return;
        }
        let mut draft = self.0.draft();
        draft.note_output();
        parts.iter().for_each(|part| draft.partial.append(part.clone()));
        self.0.0.live.push(&ModelChunk::new(Role::Model, draft.index, parts).into());
    }
}

/// `value` as JSON, unless it could not be read back.
pub(super) fn storable(value: &impl Serialize, what: &str) -> Result<Value, ApiError> {
    let refuse = |cause: &dyn std::fmt::Display| {
        ApiError::new(Status::Internal, format!("{what} cannot be stored: {cause}"))
    };
    let json = serde_json::to_value(value).map_err(|cause| refuse(&cause))?;
    if forkline_protocol::is_deeper(&json, MAX_DEPTH) {
        return Err(refuse(&format_args!("it is nested more than {MAX_DEPTH} levels deep")));
    }
    Ok(json)
}
