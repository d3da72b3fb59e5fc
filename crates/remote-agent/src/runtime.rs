//! The little that differs between a browser's event loop and Tokio.

use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::Duration;

use forkline_protocol::{SnapshotId, Status};
use futures_channel::oneshot;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::AgentError;

/// A call that many others make. Boxed, its code exists once in the WebAssembly and not in each.
pub(crate) type Pending<'a, T> = BoxFuture<'a, Result<T, AgentError>>;

pub(crate) fn spawn(work: impl Future<Output = ()> + Send + 'static) {
    #[cfg(target_arch = "wasm32")]
    wasm_bindgen_futures::spawn_local(work);
    #[cfg(not(target_arch = "wasm32"))]
    tokio::spawn(work);
}

pub(crate) fn sleep(duration: Duration) -> BoxFuture<'static, ()> {
    #[cfg(target_arch = "wasm32")]
    let timer = send_wrapper::SendWrapper::new(gloo_timers::future::sleep(duration));
    #[cfg(not(target_arch = "wasm32"))]
    let timer = tokio::time::sleep(duration);
    Box::pin(timer)
}

pub(crate) fn new_id() -> SnapshotId {
    (&*uuid::Uuid::new_v4().hyphenated().encode_lower(&mut [0; 36])).into()
}

/// No caller's code runs under these locks, so a poisoned one still holds whole state.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A call that has started. Awaiting it gives its result; dropping it does not cancel it.
#[derive(Debug)]
pub struct Task<T>(oneshot::Receiver<Result<T, AgentError>>);

impl<T: Send + 'static> Task<T> {
    pub(crate) fn spawn(work: Pending<'static, T>) -> Self {
        let (sender, receiver) = oneshot::channel();
        spawn(async move { drop(sender.send(work.await)) });
        Self(receiver)
    }
}

impl<T> Future for Task<T> {
    type Output = Result<T, AgentError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let dropped = |_| Err(AgentError::new(Status::Cancelled, "the runtime shut down"));
        self.0.poll_unpin(context).map(|result| result.unwrap_or_else(dropped))
    }
}
