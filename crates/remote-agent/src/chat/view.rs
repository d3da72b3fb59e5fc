//! What a user interface draws, and how it hears of changes.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use forkline_protocol::{Origin, SessionId, SharedMessage, SnapshotId};

use super::{Chat, Listener, WeakChat};
use crate::branch::history_of;
use crate::{Branch, Interrupt, Snapshot, Turn};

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

    /// What the lanes said before [`Self::turns`] and since they parted, oldest first. A round is
    /// one question, with each lane's snapshot for it, or `None` where a lane has no reply to it.
    pub fn lane_rounds(&self) -> Vec<Vec<Option<Arc<Snapshot>>>> {
        let bases: Vec<Branch> = self.turns.iter().map(Turn::base).collect();
        let mut holders: HashMap<&SnapshotId, usize> = HashMap::new();
        for snapshot in bases.iter().flat_map(Branch::snapshots) {
            *holders.entry(&snapshot.snapshot_id).or_default() += 1;
        }
        let is_own = |snapshot: &&Arc<Snapshot>| {
            snapshot.provenance.origin == Origin::Lane
                && holders[&snapshot.snapshot_id] < bases.len()
        };
        let mut lanes: Vec<VecDeque<_>> = bases
            .iter()
            .map(|base| base.snapshots().iter().rev().take_while(is_own).cloned().collect())
            .collect();
        let mut rounds = Vec::new();
        while let Some(latest) = lanes.iter().max_by_key(|it| it.len()).and_then(VecDeque::front) {
            let question = latest.question.clone();
            let answers = |snapshot: &mut Arc<Snapshot>| snapshot.question == question;
            rounds.push(lanes.iter_mut().map(|lane| lane.pop_front_if(answers)).collect());
        }
        rounds.reverse();
        rounds
    }

    /// The snapshot that names what is on screen, for the URL. A running turn's id counts.
    pub fn snapshot_id(&self) -> Option<SnapshotId> {
        self.current.as_ref().map(Turn::snapshot_id).or_else(|| self.branch.snapshot_id().cloned())
    }

    /// Whether any turn is running or queued.
    pub fn is_running(&self) -> bool {
        self.turns.iter().chain(&self.queued).any(Turn::is_running)
    }

    /// The tool calls that wait for an answer where the chat stands. None do while a turn runs there.
    pub fn interrupts(&self) -> Vec<Interrupt> {
        let is_answered = self.current.iter().chain(&self.queued).any(Turn::is_running);
        let reply = self.branch.last().filter(|_| !is_answered).and_then(|it| it.replies.last());
        reply.map(|reply| Interrupt::all_in(&reply.content)).unwrap_or_default()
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
