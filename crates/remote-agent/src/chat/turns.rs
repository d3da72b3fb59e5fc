//! The calls that start and stop turns.

use forkline_protocol::{
    AgentInput, FanEntry, Message, ModelChoice, Resume, SnapshotId, SnapshotStatus,
};

use super::Chat;
use super::launch::{Launch, Place};
use crate::runtime::Task;
use crate::{AgentError, Response, Turn};

/// Far past what a server allows; it only keeps an absurd count from being allocated.
const MAX_CHOICES: usize = 256;

/// The turns of a fan: a count, or a model and settings for each.
#[derive(Clone, Debug)]
pub struct Choices(pub(super) Vec<ModelChoice>);

impl From<usize> for Choices {
    fn from(count: usize) -> Self {
        Self(vec![ModelChoice::default(); count.min(MAX_CHOICES)])
    }
}

impl<T: Into<ModelChoice>> From<Vec<T>> for Choices {
    fn from(choices: Vec<T>) -> Self {
        Self(choices.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<ModelChoice>, const N: usize> From<[T; N]> for Choices {
    fn from(choices: [T; N]) -> Self {
        Vec::from(choices).into()
    }
}

impl Chat {
    /// Sends a message, and resolves to the result.
    pub fn send<I: Into<AgentInput>>(
        &self,
        input: I,
    ) -> impl Future<Output = Result<Response, AgentError>> + Send + use<I> {
        self.send_stream(input).response()
    }

    /// Sends a message, and returns the turn at once.
    pub fn send_stream(&self, input: impl Into<AgentInput>) -> Turn {
        self.variants(input, 1).remove(0)
    }

    /// Answers the interrupts of the last turn, and resolves to the result.
    pub fn resume(
        &self,
        resume: Resume,
    ) -> impl Future<Output = Result<Response, AgentError>> + Send + use<> {
        self.send(resume)
    }

    /// Answers the interrupts of the last turn, and returns the turn at once.
    pub fn resume_stream(&self, resume: Resume) -> Turn {
        self.send_stream(resume)
    }

    /// Asks for several replies at once. Until one is picked, the chat follows the first that has
    /// not failed. With one choice, this is a send with a model and settings.
    pub fn variants(&self, input: impl Into<AgentInput>, choices: impl Into<Choices>) -> Vec<Turn> {
        self.launch(Launch::new(Place::Next, Some(input.into()), choices.into()))
    }

    /// Asks the question of snapshot `id` again. What `choice` leaves out stays as it was.
    pub fn regenerate(&self, id: &SnapshotId, choice: ModelChoice) -> Turn {
        self.regenerate_variants(id, [choice]).remove(0)
    }

    /// Asks the question of snapshot `id` again, for several replies at once.
    pub fn regenerate_variants(&self, id: &SnapshotId, choices: impl Into<Choices>) -> Vec<Turn> {
        self.launch(Launch::new(Place::Beside(id.clone()), None, choices.into()))
    }

    /// Asks another question in place of snapshot `id`'s. If the new one is only text, the old
    /// one's attachments stay.
    pub fn edit(&self, id: &SnapshotId, input: impl Into<AgentInput>) -> Turn {
        self.edit_variants(id, input, 1).remove(0)
    }

    /// Like [`Chat::edit`], for several replies at once or on another model.
    pub fn edit_variants(
        &self,
        id: &SnapshotId,
        input: impl Into<AgentInput>,
        choices: impl Into<Choices>,
    ) -> Vec<Turn> {
        self.launch(Launch::new(Place::Beside(id.clone()), Some(input.into()), choices.into()))
    }

    /// Adds a variant of snapshot `id` whose reply is `text`. No model is called.
    pub fn edit_reply(
        &self,
        id: &SnapshotId,
        text: &str,
    ) -> impl Future<Output = Result<Response, AgentError>> + Send + use<> {
        let entry = FanEntry { reply: Some(Message::model(text)), ..FanEntry::default() };
        let launch = Launch { place: Place::Beside(id.clone()), input: None, entries: vec![entry] };
        self.launch(launch).remove(0).response()
    }

    /// Has a model combine variants of one reply into another variant. It waits for those of them
    /// that are still streaming in this chat.
    pub fn merge(&self, ids: &[SnapshotId], choice: ModelChoice) -> Turn {
        let first = ids.first().cloned().unwrap_or_default();
        let mut launch = Launch::new(Place::Merge(first), None, [choice].into());
        launch.entries[0].merge = ids.to_vec();
        self.launch(launch).remove(0)
    }

    /// Stops the turns that are running, or else the snapshot where the chat stands. Resolves once
    /// they have ended, with the status that the first had before.
    pub fn abort(&self) -> Task<Option<SnapshotStatus>> {
        let state = self.lock();
        let mut turns: Vec<Turn> = state.position.offered.clone();
        turns.retain(Turn::is_running);
        if turns.is_empty() {
            turns = state.queued.first().cloned().unwrap_or_default();
        }
        drop(state);
        let stops: Vec<_> = turns.iter().map(Turn::abort).collect();
        let (agent, id) = (self.agent().clone(), self.snapshot_id());
        Task::spawn(Box::pin(async move {
            if let (Some(id), true) = (id, stops.is_empty()) {
                return agent.abort(&id).await;
            }
            let mut first = None;
            for stop in stops {
                first = first.or(stop.await?);
            }
            Ok(first)
        }))
    }
}
