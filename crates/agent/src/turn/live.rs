//! What a turn has streamed, for any number of readers. The turn only ever appends, and each
//! reader keeps its own place, so a slow one holds nothing up and queues nothing.

use std::future::poll_fn;
use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Poll, Waker};

use forkline_protocol::{AgentOutput, AgentStreamChunk, ApiError, SnapshotDelta, write_ascii_json};
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::SetOnce;

use crate::Seat;

/// A model that never pauses still has its readers woken after this many chunks.
const LONGEST_BURST: usize = 128;

pub(crate) enum Event {
    /// A piece of [`Log::text`], as more of the turn's message number `index`.
    Text { index: u32, is_reasoning: bool, range: Range<usize> },
    /// Any other chunk, as JSON.
    Chunk(Box<[u8]>),
}

#[derive(Clone)]
pub(crate) struct Ending {
    pub(crate) output: AgentOutput,
    /// `None` if the agent has no store.
    pub(crate) snapshot: Option<SnapshotDelta>,
}

/// Why a turn is cut short.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stop {
    Requested,
    Shutdown,
    TooLarge,
}

#[derive(Default)]
pub(crate) struct Log {
    pub(crate) events: Vec<Event>,
    pub(crate) text: String,
    /// An error means that the turn has no snapshot, or that it could not be saved.
    pub(crate) end: Option<Result<Ending, ApiError>>,
    waiting: Vec<Waker>,
    seat: Option<Seat>,
}

impl Log {
    pub(crate) fn wake_on_change(&mut self, waker: &Waker) {
        if !self.waiting.iter().any(|waiting| waiting.will_wake(waker)) {
            self.waiting.push(waker.clone());
        }
    }
}

pub(crate) struct Live {
    /// The snapshot as it began, if there is one.
    pub(crate) start: Option<SnapshotDelta>,
    log: Mutex<Log>,
    stop: SetOnce<Stop>,
}

impl Live {
    pub(crate) fn new(start: Option<SnapshotDelta>) -> Arc<Self> {
        Arc::new(Self { start, log: Mutex::default(), stop: SetOnce::new() })
    }

    pub(crate) fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock()
    }

    /// Leaves waking the readers to [`Self::announce`] or [`Self::announcing`].
    pub(crate) fn push_text(&self, index: u32, is_reasoning: bool, text: &str) {
        let mut log = self.log();
        if log.end.is_none() {
            let range = log.text.len()..log.text.len() + text.len();
            log.text.push_str(text);
            log.events.push(Event::Text { index, is_reasoning, range });
            if log.events.len().is_multiple_of(LONGEST_BURST) {
                log.waiting.drain(..).for_each(Waker::wake);
            }
        }
    }

    pub(crate) fn announce(&self) {
        self.append(|_| {});
    }

    /// Runs `call`, and wakes the readers each time that it has taken in all that has arrived.
    /// So the chunks of one upstream read share a write, and none waits for another to arrive.
    pub(crate) async fn announcing<T>(&self, call: impl Future<Output = T>) -> T {
        let mut call = pin!(call);
        let mut announced = 0;
        poll_fn(|context| {
            let polled = call.as_mut().poll(context);
            if std::mem::replace(&mut announced, self.log().events.len()) < announced {
                self.announce();
            }
            polled
        })
        .await
    }

    pub(crate) fn push(&self, chunk: &AgentStreamChunk) {
        let mut json = Vec::new();
        write_ascii_json(&mut json, chunk);
        self.append(|log| log.events.push(Event::Chunk(json.into())));
    }

    pub(crate) fn end(&self, ending: Result<Ending, ApiError>) {
        // The seat is free before any reader sees the end, so the next turn can take it.
        self.append(|log| (log.end, log.seat) = (Some(ending), None));
    }

    /// Keeps `seat` until the turn ends.
    pub(crate) fn hold(&self, seat: Seat) {
        self.append(|log| log.seat = Some(seat));
    }

    fn append(&self, append: impl FnOnce(&mut Log)) {
        let mut log = self.log();
        if log.end.is_none() {
            append(&mut log);
            log.waiting.drain(..).for_each(Waker::wake);
        }
    }

    pub(crate) async fn ended(&self) -> Result<Ending, ApiError> {
        poll_fn(|context| {
            let mut log = self.log();
            log.end.clone().map_or_else(
                || {
                    log.wake_on_change(context.waker());
                    Poll::Pending
                },
                Poll::Ready,
            )
        })
        .await
    }

    /// The first reason given is the one that counts.
    pub(crate) fn stop(&self, reason: Stop) {
        let _stopped_before = self.stop.set(reason);
    }

    pub(crate) async fn stopped(&self) -> Stop {
        *self.stop.wait().await
    }
}
