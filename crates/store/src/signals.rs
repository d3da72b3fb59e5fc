//! Hints that a run has changed, which spare other nodes the wait for their next look at its row.
//! One may be lost or needless, so whoever gets one reads the row.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::backend::Key;
use crate::{Content, Run, Store};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Signal {
    /// For the node that runs the snapshot: it was stopped or deleted.
    Stop(Key),
    /// For those that follow the snapshot: it has saved more, was settled, or was deleted.
    Change(Key),
}

/// Who waits for which signal in this process.
#[derive(Default)]
pub(crate) struct Watchers(Mutex<HashMap<Signal, watch::Sender<()>>>);

impl Watchers {
    pub(crate) fn wake(&self, signal: Signal) {
        if let Some(watchers) = self.0.lock().get(&signal) {
            watchers.send_replace(());
        }
    }

    pub(crate) fn wake_all(&self) {
        self.0.lock().values().for_each(|watchers| watchers.send_replace(()));
    }
}

/// Hears of changes to a pending snapshot, from [`Store::watch`].
pub struct Watch(Option<(Arc<Watchers>, Signal, watch::Receiver<()>)>);

impl Watch {
    fn new(store: &Store, signal: Signal) -> Self {
        Self(store.0.backend.watchers().map(|watchers| {
            let receiver = watchers.0.lock().entry(signal).or_default().subscribe();
            (watchers.clone(), signal, receiver)
        }))
    }

    /// Waits for a change since the last call. A change may go unannounced, as all do on SQLite,
    /// so also look now and then.
    pub async fn changed(&mut self) {
        match &mut self.0 {
            Some((.., receiver)) => drop(receiver.changed().await),
            None => std::future::pending().await,
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let Some((watchers, signal, receiver)) = self.0.take() else { return };
        let mut watchers = watchers.0.lock();
        drop(receiver);
        if watchers.get(&signal).is_some_and(watch::Sender::is_closed) {
            watchers.remove(&signal);
        }
    }
}

impl Store {
    /// Listens, from now on, for a pending snapshot to save more, settle or be deleted.
    pub fn watch(&self, content: &Content) -> Watch {
        Watch::new(self, Signal::Change(content.key))
    }

    /// Listens from now on, and resolves once another node has announced that `run` must stop.
    /// If that announcement is lost, [`Store::renew`] still tells.
    pub fn told_to_stop(&self, run: &Run) -> impl Future<Output = ()> + Send + use<'_> {
        let (mut watch, key) = (Watch::new(self, Signal::Stop(run.content.key)), run.key());
        async move {
            loop {
                watch.changed().await;
                if self.renew(vec![(key, None)]).await.is_ok_and(|stopping| !stopping.is_empty()) {
                    return;
                }
            }
        }
    }

    /// Call it after the commit.
    pub(crate) fn announce(&self, signals: impl IntoIterator<Item = Signal>) {
        self.0.backend.announce(&mut signals.into_iter());
    }
}
