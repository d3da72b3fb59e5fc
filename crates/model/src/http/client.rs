//! Posts to one address, over connections that it keeps for the next request.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::{Request, Response, Uri};
use parking_lot::Mutex;
use reqwest::Url;

use super::BoxError;
use super::line::Line;
use super::route::{Route, USER_AGENT};

/// A router may have forgotten a connection that was unused for longer.
const IDLE_LIMIT: Duration = Duration::from_secs(90);

/// It follows no redirect, which would carry the key and the conversation to another address.
pub struct Client {
    route: Route,
    /// The connections that are free, with their last use, oldest first.
    free: Mutex<VecDeque<(Line, Instant)>>,
}

impl Client {
    pub fn new(url: &Url) -> Result<Self, BoxError> {
        let query = url.query().map(|query| format!("?{query}")).unwrap_or_default();
        let uri = format!("{}{}{query}", url.origin().ascii_serialization(), url.path());
        Ok(Self { route: Route::new(uri.parse()?)?, free: Mutex::default() })
    }

    #[cfg(test)]
    pub fn uri(&self) -> &Uri {
        &self.route.uri
    }

    /// The response, and the connection from which its body is to be read.
    pub async fn post(
        &self,
        headers: &HeaderMap,
        body: Bytes,
    ) -> Result<(Line, Response<Incoming>), BoxError> {
        let mut line = match self.take_free() {
            Some(line) => line,
            // Boxed, since a handshake's state is large and every turn would carry room for it.
            None => Box::pin(self.open()).await?,
        };
        let response = line.send(self.request(line.is_http1(), headers, body)?).await?;
        Ok((line, response))
    }

    /// Takes back a connection whose response has been read.
    pub fn release(&self, mut line: Line) {
        if line.is_http1() && line.is_ready() {
            self.free.lock().push_back((line, Instant::now()));
        }
    }

    async fn open(&self) -> Result<Line, BoxError> {
        let line = Line::over(self.route.open().await?).await?;
        self.free.lock().extend(line.share().map(|shared| (shared, Instant::now())));
        Ok(line)
    }

    fn take_free(&self) -> Option<Line> {
        let mut free = self.free.lock();
        while free.pop_front_if(|(_, used)| used.elapsed() > IDLE_LIMIT).is_some() {}
        while let Some((mut line, _)) = free.pop_back() {
            if line.is_ready() {
                free.extend(line.share().map(|shared| (shared, Instant::now())));
                return Some(line);
            }
        }
        None
    }

    fn request(
        &self,
        is_http1: bool,
        headers: &HeaderMap,
        body: Bytes,
    ) -> Result<Request<Full<Bytes>>, BoxError> {
        let (uri, forwarder) = (&self.route.uri, self.route.forwarder());
        let path = uri.path_and_query().filter(|_| is_http1 && forwarder.is_none());
        let mut request = Request::post(path.cloned().map_or_else(|| uri.clone(), Uri::from))
            .header(header::USER_AGENT, const { HeaderValue::from_static(USER_AGENT) })
            .header(header::CONTENT_TYPE, const { HeaderValue::from_static("application/json") })
            .header(header::ACCEPT, const { HeaderValue::from_static("text/event-stream") });
        if let Some(host) = uri.authority().filter(|_| is_http1) {
            request = request.header(header::HOST, host.as_str());
        }
        if let Some(credentials) = forwarder.and_then(|proxy| proxy.basic_auth()) {
            request = request.header(header::PROXY_AUTHORIZATION, credentials);
        }
        let request = headers.iter().fold(request, |it, (name, value)| it.header(name, value));
        Ok(request.body(body.into())?)
    }
}
