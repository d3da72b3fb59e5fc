//! One turn, from the call that starts it to its result.

mod connection;
mod fan;
mod follow;
mod plain;
mod progress;
mod response;
mod stream;

use std::fmt;
use std::future::poll_fn;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, Waker};

use forkline_protocol::{
    AgentOutput, AgentStreamChunk, FinishReason, Provenance, SessionId, SharedMessage, SnapshotId,
    SnapshotStatus,
};
use serde_json::Value;

use self::connection::Retry;
pub(crate) use self::fan::run_fan;
pub(crate) use self::follow::{attach, follow};
use self::progress::Progress;
pub use self::response::{Interrupt, Response};
pub use self::stream::{Chunk, TurnStream};
use crate::agent::Server;
use crate::chat::WeakChat;
use crate::runtime::{Task, lock, new_id};
use crate::{AgentError, Branch, RemoteAgent, Snapshot};

/// A turn that is waiting, running or over. It runs whether or not anyone reads it, and clones are
/// handles to the same turn.
#[derive(Clone)]
pub struct Turn(Arc<Inner>);

struct Inner {
    agent: RemoteAgent,
    /// The id that this client chose. A Genkit server ignores it and mints another.
    name: SnapshotId,
    state: Mutex<State>,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(crate) enum Phase {
    /// Behind other calls of its chat.
    #[default]
    Queued,
    /// On its way to the server.
    Sent,
    /// The server has it.
    Started,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) phase: Phase,
    pub(crate) server_id: Option<SnapshotId>,
    /// Known as soon as a forkline server has the turn.
    pub(crate) session_id: Option<SessionId>,
    pub(crate) question: Option<SharedMessage>,
    pub(crate) provenance: Provenance,
    /// The branch that the turn continues.
    pub(crate) base: Branch,
    pub(crate) chat: WeakChat,
    /// The settled snapshot, also of a turn that failed.
    pub(crate) snapshot: Option<Arc<Snapshot>>,
    pub(crate) outcome: Option<Result<Response, AgentError>>,
    /// Set after the chat has seen the outcome, so that whoever awaits the turn finds it moved.
    announced: bool,
    reconnecting: bool,
    progress: Progress,
    wakers: Vec<Waker>,
}

impl Turn {
    pub(crate) fn new(agent: &RemoteAgent) -> Self {
        Self::named(agent, new_id())
    }

    pub(crate) fn named(agent: &RemoteAgent, name: SnapshotId) -> Self {
        Self(Arc::new(Inner { agent: agent.clone(), name, state: Mutex::default() }))
    }

    /// The id of the snapshot that it writes, known from the start. A Genkit server chooses its own
    /// id, which takes this one's place when the turn ends.
    pub fn snapshot_id(&self) -> SnapshotId {
        self.state().server_id.clone().unwrap_or_else(|| self.0.name.clone())
    }

    /// The id under which the server has it, once that is so. Until then a link to it would lead
    /// nowhere, and its question exists only in this client.
    pub fn stored_id(&self) -> Option<SnapshotId> {
        let is_extended = self.0.agent.is_extended();
        let state = self.state();
        match &state.snapshot {
            Some(snapshot) => (!snapshot.local).then(|| snapshot.snapshot_id.clone()),
            None => (is_extended && state.phase == Phase::Started).then(|| self.0.name.clone()),
        }
    }

    /// Its chunks, from the first. A failed turn's stream ends with its error.
    pub fn stream(&self) -> TurnStream {
        TurnStream::new(self.clone())
    }

    /// The chunk at `position` of its stream as it was on the wire, if that has arrived.
    pub fn raw_chunk(&self, position: usize) -> Option<Arc<AgentStreamChunk>> {
        self.state().progress.raw_chunk(position)
    }

    /// Its result. A stopped turn is no error: its finish reason is `Aborted`.
    pub fn response(&self) -> impl Future<Output = Result<Response, AgentError>> + Send + use<> {
        let turn = self.clone();
        poll_fn(move |context| turn.poll(context, |state| state.announced_outcome().cloned()))
    }

    /// Stops the turn; a forkline server cancels the model and keeps the partial reply. Resolves
    /// once the turn has ended, with the status that it had before.
    pub fn abort(&self) -> Task<Option<SnapshotStatus>> {
        let turn = self.clone();
        let status = self.status();
        let is_on_server = self.state().phase > Phase::Queued;
        if !is_on_server || self.0.agent.server() == Server::Plain {
            self.end_as_stopped();
        }
        Task::spawn(Box::pin(async move {
            let agent = &turn.0.agent;
            let mut retry = Retry::new(agent);
            while turn.is_running() {
                match agent.abort(&turn.0.name).await {
                    // Closing the connection is the only stop that Genkit has for such a turn.
                    _ if !agent.is_extended() => turn.end_as_stopped(),
                    Ok(_) => break,
                    Err(error) => retry.pause(error).await?,
                }
            }
            turn.ended().await;
            Ok(Some(status))
        }))
    }

    /// Where it is in its life; `Pending` until it ends.
    pub fn status(&self) -> SnapshotStatus {
        match &self.state().outcome {
            None => SnapshotStatus::Pending,
            Some(Err(_)) => SnapshotStatus::Failed,
            Some(Ok(it)) if it.finish_reason() == FinishReason::Aborted => SnapshotStatus::Aborted,
            Some(Ok(_)) => SnapshotStatus::Completed,
        }
    }

    /// Whether it has not ended yet.
    pub fn is_running(&self) -> bool {
        self.state().outcome.is_none()
    }

    /// Whether its connection has dropped, and the client is trying to attach again.
    pub fn is_reconnecting(&self) -> bool {
        let state = self.state();
        state.reconnecting && state.outcome.is_none()
    }

    /// Its result, if it has ended.
    pub fn outcome(&self) -> Option<Result<Response, AgentError>> {
        self.state().outcome.clone()
    }

    /// The message that it answers.
    pub fn question(&self) -> Option<SharedMessage> {
        self.state().question.clone()
    }

    /// The messages that it has produced so far.
    pub fn replies(&self) -> Vec<SharedMessage> {
        let mut state = self.state();
        match &state.snapshot {
            Some(snapshot) => snapshot.replies.clone(),
            None => state.progress.replies(),
        }
    }

    /// The custom state as its patches have left it, if it has streamed any.
    pub fn streamed_state(&self) -> Option<Value> {
        self.state().progress.custom().cloned()
    }

    /// How it was made; complete once it has ended.
    pub fn provenance(&self) -> Provenance {
        self.state().provenance.clone()
    }

    /// The branch that it continues.
    pub fn base(&self) -> Branch {
        self.state().base.clone()
    }

    /// The snapshot that it wrote, once it has ended.
    pub fn snapshot(&self) -> Option<Arc<Snapshot>> {
        self.state().snapshot.clone()
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0.state)
    }

    pub(crate) fn name(&self) -> &SnapshotId {
        &self.0.name
    }

    pub(crate) fn answers_to(&self, id: &SnapshotId) -> bool {
        self.0.name == *id || self.state().server_id.as_ref() == Some(id)
    }

    /// The branch that ends in this turn, if it has ended and can be continued.
    pub(crate) fn branch(&self) -> Option<Branch> {
        let state = self.state();
        let response = state.outcome.as_ref()?.as_ref().ok()?;
        state.snapshot.is_some().then(|| response.branch().clone())
    }

    /// Resolves when the server has the turn, or never will.
    pub(crate) async fn acknowledged(&self) {
        let is_ready =
            |state: &State| (state.phase == Phase::Started || state.announced).then_some(());
        poll_fn(|context| self.poll(context, is_ready)).await;
    }

    pub(crate) async fn ended(&self) {
        poll_fn(|context| self.poll(context, |state| state.announced.then_some(()))).await;
    }

    fn poll<T>(&self, context: &Context<'_>, read: impl FnOnce(&State) -> Option<T>) -> Poll<T> {
        let mut state = self.state();
        read(&state).map_or_else(
            || {
                if !state.wakers.iter().any(|waker| waker.will_wake(context.waker())) {
                    state.wakers.push(context.waker().clone());
                }
                Poll::Pending
            },
            Poll::Ready,
        )
    }

    /// Tells the chat, and then all who wait, that the turn has changed.
    pub(crate) fn announce(&self) {
        let (chat, has_ended) = {
            let state = self.state();
            (state.chat.upgrade(), state.outcome.is_some())
        };
        if let Some(chat) = chat {
            chat.turn_changed();
        }
        let mut state = self.state();
        state.announced |= has_ended;
        let wakers = std::mem::take(&mut state.wakers);
        drop(state);
        wakers.into_iter().for_each(Waker::wake);
    }

    /// Ends the turn with its result. `branch` ends in its snapshot, if it wrote one.
    pub(crate) fn settle(&self, output: AgentOutput, branch: Option<Branch>) {
        let snapshot = branch.as_ref().and_then(Branch::last).cloned();
        let has_failed = output.finish_reason == Some(FinishReason::Failed);
        let branch = branch.filter(|_| !has_failed).unwrap_or_else(|| self.base());
        self.end(Response::new(output, branch).into_outcome(), snapshot);
    }

    pub(crate) fn fail(&self, error: AgentError) {
        self.end(Err(error), None);
    }

    fn end_as_stopped(&self) {
        let finish_reason = Some(FinishReason::Aborted);
        self.settle(AgentOutput { finish_reason, ..AgentOutput::default() }, None);
    }

    fn end(&self, outcome: Result<Response, AgentError>, snapshot: Option<Arc<Snapshot>>) {
        let mut state = self.state();
        if state.outcome.is_some() {
            return;
        }
        if let Some(snapshot) = &snapshot {
            state.phase = Phase::Started;
            state.server_id = Some(snapshot.snapshot_id.clone());
            state.provenance = snapshot.provenance.clone();
        }
        state.snapshot = snapshot;
        state.outcome = Some(outcome);
        drop(state);
        self.announce();
    }
}

impl State {
    fn announced_outcome(&self) -> Option<&Result<Response, AgentError>> {
        self.outcome.as_ref().filter(|_| self.announced)
    }
}

impl PartialEq for Turn {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Turn {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Turn").field(&self.snapshot_id()).finish()
    }
}
