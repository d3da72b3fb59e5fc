//! The URLs and headers of calls over HTTP.

use std::sync::Arc;

use forkline_protocol::{
    ApiError, Call, EARLY_PARAMETER, Endpoint, NAME_PARAMETER, REPEAT_PARAMETER, Status,
};
use futures_util::future::BoxFuture;

#[cfg(target_arch = "wasm32")]
use super::browser::Client;
#[cfg(not(target_arch = "wasm32"))]
use super::native::Client;
use super::{Reply, Transport, Upload};

/// Names and values of HTTP headers.
pub type Headers = Vec<(String, String)>;

type HeaderSource = dyn Fn() -> BoxFuture<'static, Result<Headers, ApiError>> + Send + Sync;

/// The HTTP transport: `fetch` in WebAssembly, and reqwest elsewhere.
#[derive(Clone)]
pub struct Http {
    client: Client,
    url: String,
    get_snapshot_url: Option<String>,
    abort_url: Option<String>,
    headers: Headers,
    header_source: Option<Arc<HeaderSource>>,
}

impl Http {
    /// A transport to the agent at `url`, which in a page may be relative.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            client: Client::default(),
            url: url.into(),
            get_snapshot_url: None,
            abort_url: None,
            headers: Headers::new(),
            header_source: None,
        }
    }

    /// Reads snapshots from here, and not from `{url}/getSnapshot`.
    pub fn get_snapshot_url(mut self, url: impl Into<String>) -> Self {
        self.get_snapshot_url = Some(url.into());
        self
    }

    /// Stops turns here, and not at `{url}/abort`.
    pub fn abort_url(mut self, url: impl Into<String>) -> Self {
        self.abort_url = Some(url.into());
        self
    }

    /// Sends this header with every request.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Asks `source` for headers before every request, such as a token that expires.
    pub fn headers_from<F>(mut self, source: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Headers, ApiError>> + Send + 'static,
    {
        self.header_source = Some(Arc::new(move || Box::pin(source())));
        self
    }

    /// Calls `fetch(url, init)` in place of the global `fetch`. What it throws at once is an
    /// `INVALID_ARGUMENT`, and what it rejects with is `UNAVAILABLE`.
    #[cfg(target_arch = "wasm32")]
    pub fn fetch(mut self, fetch: js_sys::Function) -> Self {
        self.client.fetch = Some(fetch);
        self
    }

    fn url_for(&self, call: &Call) -> String {
        let own_url = match call.endpoint {
            Endpoint::Turn => Some(&self.url),
            Endpoint::GetSnapshot => self.get_snapshot_url.as_ref(),
            Endpoint::Abort => self.abort_url.as_ref(),
            _ => None,
        };
        let mut url = own_url.cloned().unwrap_or_else(|| {
            let (path, query) = self
                .url
                .split_once('?')
                .map_or((&*self.url, None), |(path, query)| (path, Some(query)));
            let separator = if query.is_some() { "?" } else { "" };
            [path.trim_end_matches('/'), call.endpoint.path(), separator, query.unwrap_or("")]
                .concat()
        });
        // Query parameters, since another origin's Genkit server would not allow a new header.
        let name = call.name.as_deref().map(|name| (NAME_PARAMETER, name));
        let early = call.early.then_some((EARLY_PARAMETER, "true"));
        let repeat = call.repeat.then_some((REPEAT_PARAMETER, "true"));
        for (key, value) in [name, early, repeat].into_iter().flatten() {
            let separator = if url.contains('?') { "&" } else { "?" };
            url.extend([separator, key, "=", value]);
        }
        url
    }
}

impl Transport for Http {
    fn call(&self, call: Call, body: String) -> BoxFuture<'_, Result<Reply, ApiError>> {
        self.upload(call, Upload::Text(body))
    }

    fn upload(&self, call: Call, body: Upload) -> BoxFuture<'_, Result<Reply, ApiError>> {
        Box::pin(async move {
            let mut headers = self.headers.clone();
            if let Some(source) = &self.header_source {
                headers.extend(source().await?);
            }
            let accept = if call.stream { "text/event-stream" } else { "application/json" };
            headers.push(("accept".into(), accept.into()));
            let is_file = call.endpoint == Endpoint::Import;
            let content_type =
                if is_file { "application/octet-stream" } else { "application/json" };
            headers.push(("content-type".into(), content_type.into()));
            self.client.post(&self.url_for(&call), &headers, body).await
        })
    }
}

pub(super) fn unreachable(cause: &str) -> ApiError {
    ApiError::new(Status::Unavailable, format!("the agent could not be reached: {cause}"))
}

pub(super) fn invalid_request(cause: &str) -> ApiError {
    ApiError::invalid(format!("the request could not be made: {cause}"))
}

/// Names the header but not its value, which may be a secret.
pub(super) fn invalid_header(name: &str) -> ApiError {
    ApiError::invalid(format!("the header '{name}' has an invalid name or value"))
}
