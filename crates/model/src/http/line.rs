//! One connection to a provider.
//!
//! hyper hands an HTTP/1 body over one chunk at a time. With the connection in a task of its own,
//! as HTTP clients have it, each token costs two task switches, and the reader cannot tell when it
//! has all that has arrived. So the task that reads the body also drives the connection.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use bytes::Bytes;
use futures_util::task::AtomicWaker;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::{http1, http2};
use hyper::{Request, Response};
use hyper_util::rt::TokioExecutor;

use super::route::Stream;

type Body = Full<Bytes>;

pub struct Line {
    sender: Sender,
    driver: Driver,
}

enum Sender {
    Http1(http1::SendRequest<Body>),
    Http2(http2::SendRequest<Body>),
}

impl Line {
    pub async fn over(stream: Box<dyn Stream>) -> hyper::Result<Self> {
        if stream.connected().is_negotiated_h2() {
            let (sender, connection) = http2::handshake(TokioExecutor::new(), stream).await?;
            tokio::spawn(connection);
            return Ok(Self { sender: Sender::Http2(sender), driver: Driver::new(None) });
        }
        let (sender, connection) = http1::handshake(stream).await?;
        Ok(Self { sender: Sender::Http1(sender), driver: Driver::new(Some(Box::new(connection))) })
    }

    /// Whether it carries one request at a time.
    pub fn is_http1(&self) -> bool {
        matches!(self.sender, Sender::Http1(_))
    }

    /// The same connection for another request, if it carries several at once.
    pub fn share(&self) -> Option<Self> {
        let Sender::Http2(sender) = &self.sender else { return None };
        Some(Self { sender: Sender::Http2(sender.clone()), driver: Driver::new(None) })
    }

    /// Whether it can take a request now. The server may have closed it since the last one.
    pub fn is_ready(&mut self) -> bool {
        self.driver.advance();
        match &self.sender {
            Sender::Http1(sender) => self.driver.connection.is_some() && sender.is_ready(),
            Sender::Http2(sender) => sender.is_ready(),
        }
    }

    pub async fn send(&mut self, request: Request<Body>) -> hyper::Result<Response<Incoming>> {
        match &mut self.sender {
            Sender::Http1(sender) => self.driver.run(sender.send_request(request)).await,
            Sender::Http2(sender) => sender.send_request(request).await,
        }
    }

    /// The next bytes of `body`. It is pending only once all that has arrived has been given.
    pub async fn chunk(&mut self, body: &mut Incoming) -> hyper::Result<Option<Bytes>> {
        let frame = self.driver.run(body.frame()).await.transpose()?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }
}

struct Driver {
    /// `None` once it has ended. Its error reaches the response or the body.
    connection: Option<Box<http1::Connection<Box<dyn Stream>, Body>>>,
    wakes: Arc<Wakes>,
    waker: Waker,
}

/// The connection and the body wake each other for every chunk. That must not reach the task
/// while it runs, or the runtime would schedule it again, and wake another thread to take it.
#[derive(Default)]
struct Wakes {
    is_due: AtomicBool,
    waiting_task: AtomicWaker,
}

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.is_due.store(true, Ordering::Release);
        self.waiting_task.wake();
    }
}

impl Driver {
    fn new(connection: Option<Box<http1::Connection<Box<dyn Stream>, Body>>>) -> Self {
        let wakes = Arc::<Wakes>::default();
        Self { connection, waker: wakes.clone().into(), wakes }
    }

    fn advance(&mut self) {
        let context = &mut Context::from_waker(&self.waker);
        self.connection.take_if(|connection| Pin::new(connection).poll(context).is_ready());
    }

    async fn run<T>(&mut self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        poll_fn(|task| {
            loop {
                self.wakes.waiting_task.take();
                self.wakes.is_due.swap(false, Ordering::Acquire);
                self.advance();
                let polled = work.as_mut().poll(&mut Context::from_waker(&self.waker));
                if polled.is_ready() {
                    return polled;
                }
                self.wakes.waiting_task.register(task.waker());
                if !self.wakes.is_due.load(Ordering::Acquire) {
                    return Poll::Pending;
                }
            }
        })
        .await
    }
}
