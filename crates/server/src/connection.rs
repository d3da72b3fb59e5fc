//! Accepts connections, and closes those whose client has gone quiet.

use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{Sleep, sleep};
use tower_service::Service;

use crate::Api;

impl Api {
    /// Like `axum::serve`, but with the limits on connections, and it tells the routes each client's
    /// address. After `shutdown` it accepts no more, and returns once all responses are sent.
    pub async fn serve(self, mut listener: TcpListener, router: Router, shutdown: impl Future) {
        let timeout = self.limits.client_timeout;
        let room = (self.limits.connections.get() as usize).min(Semaphore::MAX_PERMITS);
        let room = Arc::new(Semaphore::new(room));
        let closing = watch::Sender::new(());
        let mut http = http1::Builder::new();
        // This also ends an idle connection, and does not run while a response is awaited.
        http.timer(TokioTimer::new()).header_read_timeout(timeout);
        // Otherwise each route's service is made anew for each request.
        let router: Router = router.with_state(());
        let mut shutdown = pin!(shutdown);
        loop {
            let accept = async {
                (room.clone().acquire_owned().await, Listener::accept(&mut listener).await)
            };
            let (place, (stream, address)) = tokio::select! {
                accepted = accept => accepted,
                _ = &mut shutdown => break,
            };
            // Without this, a small frame can wait for the acknowledgement of the one before.
            let _client_left = stream.set_nodelay(true);
            let router = router.clone();
            let service = service_fn(move |mut request: hyper::Request<_>| {
                request.extensions_mut().insert(ConnectInfo(address));
                router.clone().call(request)
            });
            let stream = TokioIo::new(Impatient { stream, timeout, stalled: None });
            let (connection, mut closing) =
                (http.serve_connection(stream, service), closing.subscribe());
            tokio::spawn(async move {
                let (_place, mut connection) = (place, pin!(connection));
                tokio::select! {
                    biased;
                    _ = &mut connection => return,
                    _ = closing.changed() => connection.as_mut().graceful_shutdown(),
                }
                let _client_left = connection.await;
            });
        }
        drop(listener);
        closing.send_replace(());
        closing.closed().await;
    }
}

/// A stream whose writes fail once the reader has taken nothing for `timeout`.
struct Impatient {
    stream: TcpStream,
    timeout: Duration,
    /// Only a write that has to wait pays for a timer.
    stalled: Option<Pin<Box<Sleep>>>,
}

impl AsyncRead for Impatient {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Impatient {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let Self { stream, timeout, stalled } = self.get_mut();
        if let Poll::Ready(written) = Pin::new(stream).poll_write_vectored(context, slices) {
            *stalled = None;
            return Poll::Ready(written);
        }
        ready!(stalled.get_or_insert_with(|| Box::pin(sleep(*timeout))).as_mut().poll(context));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
