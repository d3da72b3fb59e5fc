//! What a user interface draws, and how it hears of changes.

use std::sync::Arc;

use forkline_protocol::{SessionId, SharedMessage, SnapshotId};

use super::{Chat, Listener, WeakChat};
use crate::branch::history_of;
use crate::{Branch, Snapshot, Turn};

/// A chat at one moment: settled snapshots, then the turns on top of them. Cheap to take.
#[derive(Clone, Debug, Default)]
pub struct ChatView {
    /// The branch where the chat stands.
    pub branch: Branch,
    /// The session, once there is one.
    pub session_id: Option<SessionId>,
    /// The latest turns: one that runs or has failed, variants that wait for a pick, or lanes.
    pub turns: Vec<Turn>,
    /// Whether `turns` are lanes, each with a history of its own.
    pub has_lanes: bool,
    /// The one of `turns` that the next send continues from, or else the first.
    pub current: Option<Turn>,
    /// Sends that wait for the reply before them.
    pub queued: Vec<Turn>,
}

impl ChatView {
    /// The snapshots above [`Self::turns`], oldest first.
    pub fn snapshots(&self) -> &[Arc<Snapshot>] {
        match self.branch.snapshots().split_last() {
            Some((last, rest)) if self.turns.iter().any(|it| it.answers_to(&last.snapshot_id)) => {
                rest
            }
            _ => self.branch.snapshots(),
        }
    }

    /// The snapshot that names what is on screen, for the URL. A running turn's id counts.
    pub fn snapshot_id(&self) -> Option<SnapshotId> {
        self.current.as_ref().map(Turn::snapshot_id).or_else(|| self.branch.snapshot_id().cloned())
    }

    /// The history, then the current turn as far as it has streamed, then the queued questions.
    pub fn messages(&self) -> Vec<SharedMessage> {
        let mut messages = history_of(self.snapshots());
        if let Some(turn) = &self.current {
            let dropped = turn.snapshot().map_or(0, |snapshot| snapshot.dropped as usize);
            messages.truncate(messages.len().saturating_sub(dropped));
            messages.extend(turn.question().into_iter().chain(turn.replies()));
        }
        messages.extend(self.queued.iter().filter_map(Turn::question));
        messages
    }
}

/// Keeps a listener subscribed until it is dropped.
#[must_use = "dropping a subscription ends it"]
pub struct Subscription {
    chat: WeakChat,
    listener: Listener,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        if let Some(chat) = self.chat.upgrade() {
            chat.lock().listeners.retain(|other| !Arc::ptr_eq(other, &self.listener));
        }
    }
}

impl Chat {
    /// What there is to draw now.
    pub fn view(&self) -> ChatView {
        let state = self.lock();
        let position = &state.position;
        let adopted = || position.branch.tip_id().and_then(|id| position.find(id));
        let first = || position.offered.first().cloned();
        ChatView {
            branch: position.branch.clone(),
            session_id: state.session_id.clone(),
            turns: position.offered.clone(),
            has_lanes: position.has_lanes(),
            current: position.following.clone().or_else(adopted).or_else(first),
            queued: state.queued.iter().filter_map(|turns| turns.first().cloned()).collect(),
        }
    }

    /// Calls `listener` after every change, with no lock held, so it may call the chat.
    pub fn subscribe(&self, listener: impl Fn() + Send + Sync + 'static) -> Subscription {
        let listener: Listener = Arc::new(listener);
        self.lock().listeners.push(listener.clone());
        Subscription { chat: self.downgrade(), listener }
    }
}
