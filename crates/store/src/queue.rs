//! A queue that threads wait on. Unlike a channel it sleeps without spinning first, which would
//! cost more CPU than most jobs do.

use std::collections::VecDeque;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::StoreError;
use crate::backend::Result;

pub(crate) struct Queue<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
}

struct State<T> {
    items: VecDeque<T>,
    is_closed: bool,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        let state = State { items: VecDeque::new(), is_closed: false };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }
}

impl<T> Queue<T> {
    pub(crate) fn push(&self, item: T) {
        self.state.lock().items.push_back(item);
        self.changed.notify_one();
    }

    pub(crate) fn close(&self) {
        self.state.lock().is_closed = true;
        self.changed.notify_all();
    }

    /// Up to `most` items; none after `timeout`, and `None` once it is closed and empty.
    pub(crate) fn take(&self, most: usize, timeout: Option<Duration>) -> Option<Vec<T>> {
        let mut state = self.state.lock();
        let is_idle = |state: &mut State<T>| state.items.is_empty() && !state.is_closed;
        match timeout {
            Some(timeout) => _ = self.changed.wait_while_for(&mut state, is_idle, timeout),
            None => self.changed.wait_while(&mut state, is_idle),
        }
        let count = state.items.len().min(most);
        (count > 0 || !state.is_closed).then(|| state.items.drain(..count).collect())
    }
}

/// Starts a thread, such as one that serves a queue.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let spawned = thread::Builder::new().name(name.into()).spawn(work);
    spawned.map_err(|cause| StoreError::Unavailable(cause.into()))
}
