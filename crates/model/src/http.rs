//! Posts one request and reads its response.

use std::error::Error;
use std::net::IpAddr;
use std::pin::{Pin, pin};
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, ClientBuilder, Method, Request, Response, Url, redirect};
use tokio::time::{Instant, Sleep, sleep};

use crate::events::EventReader;
use crate::failure::{Cause, Failure};
use crate::{ModelResponse, ProviderError};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long to wait for a body to end after its last event, so that its connection is reused.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(250);
const ERROR_BODY_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ERROR_BYTES: usize = 256 * 1024;

/// Where and how to post.
pub struct Endpoint {
    pub client: Client,
    pub url: Url,
    pub headers: HeaderMap,
    pub start_timeout: Duration,
    pub silence_timeout: Duration,
}

/// A client for `url`.
pub fn client(url: &Url) -> Result<Client, ProviderError> {
    let json = (CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let events = (ACCEPT, HeaderValue::from_static("text/event-stream"));
    let client = client_builder(url).default_headers(HeaderMap::from_iter([json, events]));
    client.build().map_err(|error| ProviderError::Client(root_cause(error)))
}

/// The start of a client for `url`: it follows no redirect, and uses no proxy for this machine.
pub fn client_builder(url: &Url) -> ClientBuilder {
    let mut client = Client::builder()
        .user_agent(concat!("forkline/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        // A redirect would carry the key and the conversation to another address.
        .redirect(redirect::Policy::none());
    if url.scheme() == "http" {
        // Loading the system's certificates fails on a machine that has none.
        client = client.tls_certs_only([]);
    }
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
        client = client.no_proxy();
    }
    client
}

impl Endpoint {
    /// Posts `body`, and feeds the response to `reader`. `until_start` is dropped at its first byte.
    pub async fn post(
        &self,
        body: Bytes,
        reader: &mut EventReader<'_>,
        mut until_start: Option<impl Send>,
    ) -> Result<ModelResponse, Failure> {
        let mut request = Request::new(Method::POST, self.url.clone());
        *request.headers_mut() = self.headers.clone();
        *request.body_mut() = Some(body.into());
        let mut timer = Timer(pin!(sleep(self.start_timeout)));
        let mut response = timer
            .limit(self.start_timeout, self.client.execute(request))
            .await?
            .map_err(|error| Failure::new(Cause::Unreachable, root_cause(error)))?;
        if !response.status().is_success() {
            return Err(rejection(response).await);
        }
        while !reader.reply.is_closed {
            let has_started = reader.reply.has_output();
            let limit = if has_started { self.silence_timeout } else { self.start_timeout };
            let if_not_whole = match timer.limit(limit, response.chunk()).await {
                Ok(Ok(Some(bytes))) => {
                    until_start.take();
                    reader.feed(&bytes)?;
                    continue;
                }
                Ok(Ok(None)) => Failure::new(Cause::Cut, ""),
                Ok(Err(error)) => Failure::new(Cause::Cut, root_cause(error)),
                Err(silence) => silence,
            };
            return reader.finish(if_not_whole);
        }
        let drain = async { while let Ok(Some(_)) = response.chunk().await {} };
        timer.limit(DRAIN_TIMEOUT, drain).await.ok();
        reader.finish(Failure::new(Cause::Cut, ""))
    }
}

async fn rejection(mut response: Response) -> Failure {
    let mut body = Vec::new();
    let read = async {
        while body.len() < MAX_ERROR_BYTES
            && let Ok(Some(bytes)) = response.chunk().await
        {
            body.extend_from_slice(&bytes);
        }
    };
    // The status alone says enough if the body never ends.
    tokio::time::timeout(ERROR_BODY_TIMEOUT, read).await.ok();
    let code = response.status().as_u16();
    Failure::from_body(Some(code), &String::from_utf8_lossy(&body)).with_headers(response.headers())
}

/// The innermost cause, without the URL, which can hold a password.
fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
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
        let deadline = Instant::now() + limit;
        let expiry = async {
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
