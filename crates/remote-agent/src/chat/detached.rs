//! Turns that run in the background, and are polled.

use std::time::Duration;

use forkline_protocol::{AgentInput, SessionSnapshot, SnapshotId, SnapshotStatus, Status};
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};

use super::position::Position;
use super::{Chat, ChatView};
use crate::AgentError;
use crate::load::not_found;
use crate::runtime::{Task, sleep};

const CATCH_UP_INTERVAL: Duration = Duration::from_millis(500);

/// A turn that runs in the background.
#[derive(Clone, Debug)]
pub struct DetachedTask {
    chat: Chat,
    snapshot_id: SnapshotId,
}

impl Chat {
    /// Starts a turn in the background, and resolves as soon as the server has saved it.
    pub fn detach(&self, input: impl Into<AgentInput>) -> Task<DetachedTask> {
        let (chat, turn) =
            (self.clone(), self.send_stream(AgentInput { detach: true, ..input.into() }));
        Task::spawn(Box::pin(async move {
            turn.acknowledged().await;
            // Another root of a session goes as a fan, whose answer lasts as long as the turn.
            let snapshot_id = match turn.stored_id().filter(|_| chat.agent().is_extended()) {
                Some(id) => Some(id),
                None => turn.response().await?.snapshot_id().cloned(),
            };
            let no_id = || AgentError::new(Status::Aborted, "the turn was not saved");
            let snapshot_id = snapshot_id.ok_or_else(no_id)?;
            Ok(DetachedTask { chat, snapshot_id })
        }))
    }

    /// If the chat stands at a pending snapshot, follows that turn, or on a Genkit server waits for
    /// it. Either way the chat then moves to the snapshot as it ends.
    pub(super) async fn catch_up(&self) -> Result<(), AgentError> {
        let branch = self.branch();
        let Some(pending) = branch.last().filter(|last| last.status == SnapshotStatus::Pending)
        else {
            return Ok(());
        };
        let lookup = pending.snapshot_id.clone().into();
        if self.agent().is_extended() {
            return self.open(lookup, false).await;
        }
        let base = self.agent().branch(pending.parent_id.as_ref(), self.page()).await?;
        loop {
            let snapshot = self.agent().fetch_whole(&lookup, Some(&base)).await?;
            if snapshot.status != SnapshotStatus::Pending {
                self.move_to(Position::at(base.extended(snapshot)?));
                return Ok(());
            }
            sleep(CATCH_UP_INTERVAL).await;
        }
    }
}

impl DetachedTask {
    /// The snapshot that it writes.
    pub fn snapshot_id(&self) -> &SnapshotId {
        &self.snapshot_id
    }

    /// Reads the snapshot every `interval`, until it is no longer pending. The chat then has the
    /// reply, if it still stands there.
    pub fn poll(
        &self,
        interval: Duration,
    ) -> BoxStream<'static, Result<SessionSnapshot, AgentError>> {
        let polls = stream::try_unfold(Some((self.clone(), None)), move |next| async move {
            let Some((task, pause)) = next else { return Ok(None) };
            if let Some(pause) = pause {
                sleep(pause).await;
            }
            let snapshot = task.read().await?;
            let is_pending = snapshot.status == SnapshotStatus::Pending;
            Ok(Some((snapshot, is_pending.then_some((task, Some(interval))))))
        });
        polls.boxed()
    }

    /// Polls every `interval`, and resolves to the snapshot as it ended, whatever its status.
    pub async fn wait(&self, interval: Duration) -> Result<SessionSnapshot, AgentError> {
        let keep_latest = |_, latest| async { Ok(latest) };
        self.poll(interval).try_fold(SessionSnapshot::default(), keep_latest).await
    }

    /// Stops it, and returns the status that it had before.
    pub async fn abort(&self) -> Result<Option<SnapshotStatus>, AgentError> {
        self.chat.agent().abort(&self.snapshot_id).await
    }

    async fn read(&self) -> Result<SessionSnapshot, AgentError> {
        let id = self.snapshot_id.clone();
        let snapshot = self.chat.agent().get_snapshot(id.clone()).await?;
        let snapshot = snapshot.ok_or_else(|| not_found(&id))?;
        if snapshot.status == SnapshotStatus::Pending {
            return Ok(snapshot);
        }
        let ChatView { branch, turns, queued, .. } = self.chat.view();
        if let Some(followed) = turns.iter().find(|turn| turn.answers_to(&id)) {
            followed.ended().await;
        } else if turns.is_empty() && queued.is_empty() && branch.tip_id() == Some(&id) {
            self.chat.in_turn(|chat| async move { chat.catch_up().await }).await?;
        }
        Ok(snapshot)
    }
}
