//! Posts one request and reads its response.

mod client;
mod line;
mod route;

use std::error::Error;
use std::pin::{Pin, pin};
use std::time::Duration;

use bytes::Bytes;
use hyper::body::Incoming;
use hyper::{HeaderMap, Response};
use tokio::time::{Instant, Sleep, sleep};

pub use self::client::Client;
use self::line::Line;
pub use self::route::client_builder;
use crate::ModelResponse;
use crate::events::EventReader;
use crate::failure::{Cause, Failure};

type BoxError = Box<dyn Error + Send + Sync>;

/// How long to wait for a body to end after its last event, so that its connection is reused.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(250);
const ERROR_BODY_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ERROR_BYTES: usize = 256 * 1024;

/// Where and how to post.
pub struct Endpoint {
    pub client: Client,
    pub headers: HeaderMap,
    pub start_timeout: Duration,
    pub silence_timeout: Duration,
}

impl Endpoint {
    /// Posts `body`, and feeds the response to `reader`. `until_start` is dropped at its first byte.
    pub async fn post(
        &self,
        body: Bytes,
        reader: &mut EventReader<'_>,
        mut until_start: Option<impl Send>,
    ) -> Result<ModelResponse, Failure> {
        let mut timer = Timer(pin!(sleep(self.start_timeout)));
        let (mut line, mut response) = timer
            .limit(self.start_timeout, self.client.post(&self.headers, body))
            .await?
            .map_err(|error| Failure::new(Cause::Unreachable, root_cause(&*error)))?;
        if !response.status().is_success() {
            let failure = rejection(&mut line, response).await;
            self.client.release(line);
            return Err(failure);
        }
        let body = response.body_mut();
        while !reader.reply.is_closed {
            let has_started = reader.reply.has_output();
            let limit = if has_started { self.silence_timeout } else { self.start_timeout };
            let if_not_whole = match timer.limit(limit, line.chunk(body)).await {
                Ok(Ok(Some(bytes))) => {
                    until_start.take();
                    reader.feed(&bytes)?;
                    continue;
                }
                Ok(Ok(None)) => break,
                Ok(Err(error)) => Failure::new(Cause::Cut, root_cause(&error)),
                Err(silence) => silence,
            };
            return reader.finish(if_not_whole);
        }
        let drain = async { while let Ok(Some(_)) = line.chunk(body).await {} };
        timer.limit(DRAIN_TIMEOUT, drain).await.ok();
        self.client.release(line);
        reader.finish(Failure::new(Cause::Cut, ""))
    }
}

async fn rejection(line: &mut Line, mut response: Response<Incoming>) -> Failure {
    let mut body = Vec::new();
    let read = async {
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(bytes)) = line.chunk(response.body_mut()).await
        {
            body.extend_from_slice(&bytes);
        }
    };
    // The status alone says enough if the body never ends.
    tokio::time::timeout(ERROR_BODY_TIMEOUT, read).await.ok();
    let code = response.status().as_u16();
    Failure::from_body(Some(code), &String::from_utf8_lossy(&body)).with_headers(response.headers())
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// One timer for all the waits of a response. It is moved only when it fires or would fire late.
struct Timer<'a>(Pin<&'a mut Sleep>);

impl Timer<'_> {
    async fn limit<T>(
        &mut self,
        limit: Duration,
        work: impl Future<Output = T>,
    ) -> Result<T, Failure> {
        let expiry = async {
            let deadline = Instant::now() + limit;
            if self.0.deadline() < deadline {
                self.0.as_mut().await;
            }
            self.0.as_mut().reset(deadline);
            self.0.as_mut().await;
        };
        tokio::select! {
            biased;
            output = work => Ok(output),
            () = expiry => Err(Failure::new(Cause::Silence(limit), "")),
        }
    }
}
