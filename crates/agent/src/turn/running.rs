//! The turns that an agent is running now: finding them, saving their progress, and draining them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use forkline_protocol::{ApiError, SnapshotId, Status};
use forkline_store::{RunKey, Scope, Store};
use parking_lot::Mutex;
use tokio::sync::{Notify, SetOnce};

use super::{Live, Stop, TurnContext};

/// How often leases are renewed and replies so far are saved.
const HEARTBEAT: Duration = Duration::from_secs(1);

type Key = (Scope, SnapshotId);

#[derive(Default)]
pub(crate) struct Running {
    state: Mutex<State>,
    emptied: Notify,
    /// Set once the time to drain is over.
    pub(super) stopping: SetOnce<()>,
}

#[derive(Default)]
struct State {
    turns: HashMap<Key, Entry>,
    has_heartbeat: bool,
    is_closed: bool,
}

struct Entry {
    live: Arc<Live>,
    run: Option<(Store, RunKey)>,
    turn: Option<TurnContext>,
}

/// Keeps a turn listed until it is dropped.
pub(super) struct Registration {
    running: Arc<Running>,
    key: Key,
}

impl Registration {
    pub(super) fn save_progress_of(&self, turn: &TurnContext) {
        if let Some(entry) = self.running.state.lock().turns.get_mut(&self.key) {
            entry.turn = Some(turn.clone());
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut state = self.running.state.lock();
        let entry = state.turns.remove(&self.key);
        if state.turns.is_empty() {
            self.running.emptied.notify_waiters();
        }
        drop(state);
        // Only a task that was dropped or panicked leaves its readers without an ending.
        if let Some(entry) = entry.filter(|entry| entry.live.log().end.is_none()) {
            entry.live.end(Err(ApiError::new(Status::Internal, "the turn was lost")));
        }
    }
}

impl Running {
    pub(super) fn register(
        self: &Arc<Self>,
        scope: &Scope,
        live: &Arc<Live>,
        run: Option<(Store, RunKey)>,
    ) -> Registration {
        let id = live.start.as_ref().map(|start| start.snapshot_id.clone());
        let key = (scope.clone(), id.unwrap_or_else(|| uuid::Uuid::new_v4().to_string().into()));
        let mut state = self.state.lock();
        if run.is_some() && !std::mem::replace(&mut state.has_heartbeat, true) {
            tokio::spawn(self.clone().heartbeat());
        }
        state.turns.insert(key.clone(), Entry { live: live.clone(), run, turn: None });
        if self.stopping.initialized() {
            live.stop(Stop::Shutdown);
        }
        Registration { running: self.clone(), key }
    }

    pub(crate) fn find(&self, scope: &Scope, id: &SnapshotId) -> Option<Arc<Live>> {
        let key = (scope.clone(), id.clone());
        self.state.lock().turns.get(&key).map(|entry| entry.live.clone())
    }

    pub(crate) fn count(&self) -> usize {
        self.state.lock().turns.len()
    }

    pub(crate) fn check_open(&self) -> Result<(), ApiError> {
        if self.state.lock().is_closed {
            return Err(ApiError::new(Status::Unavailable, "the server is shutting down"));
        }
        Ok(())
    }

    pub(crate) async fn shut_down(&self, grace: Duration) {
        self.state.lock().is_closed = true;
        if tokio::time::timeout(grace, self.until_empty()).await.is_err() {
            self.stop_all();
            self.until_empty().await;
        }
    }

    fn stop_all(&self) {
        let state = self.state.lock();
        let _stopping_before = self.stopping.set(());
        state.turns.values().for_each(|entry| entry.live.stop(Stop::Shutdown));
    }

    async fn until_empty(&self) {
        loop {
            let emptied = self.emptied.notified();
            if self.state.lock().turns.is_empty() {
                return;
            }
            emptied.await;
        }
    }
}

/// A running turn that has a snapshot.
struct StoredTurn {
    store: Store,
    run: RunKey,
    live: Arc<Live>,
    turn: Option<TurnContext>,
}

impl Running {
    /// One task for all of an agent's turns, so that their progress shares a commit. It ends when
    /// the agent is idle.
    async fn heartbeat(self: Arc<Self>) {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            let turns = self.stored_turns();
            // Taken from a turn, so that an idle store closes as soon as its agent is dropped.
            let Some(StoredTurn { store, .. }) = turns.first() else { return };
            let progress = turns.iter().map(|StoredTurn { run, turn, .. }| {
                let mut draft = turn.as_ref().map(TurnContext::draft);
                let changed = draft.as_mut().filter(|draft| draft.is_dirty);
                (*run, changed.map(|draft| draft.take_progress()))
            });
            match store.renew(progress.collect()).await {
                Ok(stopping) => {
                    let stopping = turns.iter().filter(|it| stopping.contains(&it.run));
                    stopping.for_each(|it| it.live.stop(Stop::Requested));
                }
                Err(error) => {
                    tracing::warn!(%error, "could not save the progress of running turns");
                    turns.iter().flat_map(|it| &it.turn).for_each(|it| it.draft().is_dirty = true);
                }
            }
        }
    }

    /// With none, the heartbeat counts as over, and the next turn starts another.
    fn stored_turns(&self) -> Vec<StoredTurn> {
        let mut state = self.state.lock();
        let stored = |entry: &Entry| {
            let (store, run) = entry.run.clone()?;
            Some(StoredTurn { store, run, live: entry.live.clone(), turn: entry.turn.clone() })
        };
        let turns: Vec<_> = state.turns.values().filter_map(stored).collect();
        state.has_heartbeat = !turns.is_empty();
        turns
    }
}
