//! A conversation that stands at one snapshot and moves as its turns end.

mod detached;
mod lanes;
mod launch;
mod navigate;
mod position;
mod replay;
mod turns;
mod view;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use forkline_protocol::{AgentInit, Artifact, SessionId, SharedMessage, SnapshotDelta, SnapshotId};
use futures_channel::oneshot;
use serde_json::Value;

pub use self::detached::DetachedTask;
pub use self::lanes::Lanes;
use self::position::Position;
pub use self::replay::Replay;
pub use self::turns::Choices;
pub use self::view::{ChatView, Subscription};
use crate::branch::Tip;
use crate::runtime::{lock, new_id};
use crate::{Branch, RemoteAgent, Snapshot, Turn};

/// A conversation with an agent. Clones are handles to the same chat.
///
/// Calls take effect in the order in which they were made. A send also waits for the reply before
/// it; a pick or checkout does not.
#[derive(Clone)]
pub struct Chat(Arc<Inner>);

struct Inner {
    agent: RemoteAgent,
    /// How many turns to load at the end of a branch; all if `None`.
    page: Option<u32>,
    state: Mutex<State>,
}

type Listener = Arc<dyn Fn() + Send + Sync>;

#[derive(Default)]
struct State {
    position: Position,
    session_id: Option<SessionId>,
    /// Where to go back to if the server rejects the turns on offer.
    before_offer: Option<Position>,
    /// Every running turn that has been on offer. Coming back to one needs no second connection.
    running: Vec<Turn>,
    /// The turns of each call that has not begun.
    queued: Vec<Vec<Turn>>,
    /// Resolves when the latest call lets the next one begin.
    last_call: Option<oneshot::Receiver<()>>,
    listeners: Vec<Listener>,
}

/// A call's place in line. Dropping it lets the next call begin.
struct Ticket {
    previous: Option<oneshot::Receiver<()>>,
    _release: oneshot::Sender<()>,
}

impl Ticket {
    async fn wait(&mut self) {
        if let Some(previous) = self.previous.take() {
            let _released = previous.await;
        }
    }
}

impl Chat {
    pub(crate) fn new(agent: RemoteAgent, init: AgentInit, page: Option<u32>) -> Self {
        let branch = match (init.snapshot_id, init.state) {
            (Some(id), _) => Branch::unloaded(Tip::At(id)),
            (None, Some(state)) => {
                let session_id = state.session_id.clone().unwrap_or_default();
                let delta =
                    SnapshotDelta { snapshot_id: new_id(), session_id, ..Default::default() };
                let snapshot = Snapshot { local: true, ..Snapshot::from_state(delta, state, None) };
                let snapshot = agent.cache().insert(snapshot, None);
                Branch::default().extended(snapshot).unwrap_or_default()
            }
            (None, None) if init.session_id.is_some() => Branch::unloaded(Tip::Head),
            (None, None) => Branch::default(),
        };
        let session_id = init.session_id.or(branch.session_id().cloned());
        let state = State { position: Position::at(branch), session_id, ..State::default() };
        let chat = Self(Arc::new(Inner { agent, page, state: Mutex::new(state) }));
        chat.agent().cache().add_chat(chat.downgrade());
        chat
    }

    /// The agent that it talks to.
    pub fn agent(&self) -> &RemoteAgent {
        &self.0.agent
    }

    /// The snapshot where it stands. That changes when a turn ends, unless the turn fails.
    pub fn snapshot_id(&self) -> Option<SnapshotId> {
        let position = &self.lock().position;
        position.restored_id.clone().or_else(|| position.branch.snapshot_id().cloned())
    }

    /// Its session, once it has one.
    pub fn session_id(&self) -> Option<SessionId> {
        self.lock().session_id.clone()
    }

    /// The branch where it stands.
    pub fn branch(&self) -> Branch {
        self.lock().position.branch.clone()
    }

    /// The history, and then the questions that wait for their replies. A reply joins when it is
    /// whole; [`Chat::view`] also has those that are streaming.
    pub fn messages(&self) -> Vec<SharedMessage> {
        let state = self.lock();
        let mut messages = state.position.branch.messages();
        let waiting = state.queued.iter().filter_map(|turns| turns.first());
        messages.extend(state.position.following.iter().chain(waiting).filter_map(Turn::question));
        messages
    }

    /// The custom state, with the changes of the running turn.
    pub fn state(&self) -> Option<Value> {
        let position = &self.lock().position;
        let streamed = position.following.as_ref().and_then(Turn::streamed_state);
        streamed.or_else(|| position.branch.state().cloned())
    }

    /// The artifacts.
    pub fn artifacts(&self) -> Vec<Artifact> {
        self.branch().artifacts().to_vec()
    }

    pub(crate) fn page(&self) -> Option<u32> {
        self.0.page
    }

    pub(crate) fn turn_changed(&self) {
        self.change(|_| {});
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.0.state)
    }

    fn downgrade(&self) -> WeakChat {
        WeakChat(Arc::downgrade(&self.0))
    }

    fn take_ticket(&self) -> Ticket {
        let (release, released) = oneshot::channel();
        Ticket { previous: self.lock().last_call.replace(released), _release: release }
    }

    /// Applies `edit`, moves past turns that have ended, and tells the listeners.
    fn change(&self, edit: impl FnOnce(&mut State)) {
        let mut state = self.lock();
        let tip_before = state.position.branch.tip.clone();
        edit(&mut state);
        state.queued.retain(|turns| turns.iter().any(Turn::is_running));
        let State { running, position, .. } = &mut *state;
        running.retain(|turn| turn.is_running() && !position.offered.contains(turn));
        running.extend(position.offered.iter().filter(|turn| turn.is_running()).cloned());
        if state.position.was_rejected() {
            state.position = state.before_offer.take().unwrap_or_default();
        }
        state.position.advance();
        let branch = state.position.branch.clone();
        let started = state.position.offered.first().and_then(|it| it.state().session_id.clone());
        state.session_id = branch.session_id().cloned().or(started).or(state.session_id.take());
        let listeners = state.listeners.clone();
        drop(state);
        if let Some(last) = branch.last().filter(|last| branch.tip != tip_before && !last.local) {
            self.agent().cache().visit(last);
        }
        listeners.iter().for_each(|listener| listener());
    }

    fn move_to(&self, position: Position) {
        self.change(|state| {
            let branch = position.branch.with_earlier_from(&state.position.branch);
            state.position = Position { branch, ..position };
        });
    }
}

impl fmt::Debug for Chat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Chat").field(&self.snapshot_id()).finish()
    }
}

#[derive(Clone, Default)]
pub(crate) struct WeakChat(Weak<Inner>);

impl WeakChat {
    pub(crate) fn upgrade(&self) -> Option<Chat> {
        self.0.upgrade().map(Chat)
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }
}
