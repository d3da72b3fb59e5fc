//! One session with a server, over either transport.

use std::error::Error;
use std::path::Path;

use reqwest::header::{HeaderName, HeaderValue};
use reqwest::{StatusCode, Url, redirect};
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransportConfig, StreamableHttpError,
};
use rmcp::{Peer, RoleClient, ServiceExt};
use tokio::sync::Mutex;

use super::process::Process;
use super::{Address, Mcp, McpError};

pub(super) struct Connection {
    pub(super) peer: Peer<RoleClient>,
    /// `None` once closed.
    open: Mutex<Option<(Session, Option<Process>)>>,
}

type Session = RunningService<RoleClient, ClientConfig>;

impl Connection {
    pub(super) async fn open(mcp: &Mcp) -> Result<Self, McpError> {
        let opening = async {
            match &mcp.address {
                Address::Command { program, args } => over_stdio(mcp, program, args).await,
                Address::Url(url) => Ok((over_http(mcp, url).await?, None)),
            }
        };
        let (session, process) = in_time(mcp, opening).await??;
        Ok(Self { peer: session.peer().clone(), open: Mutex::new(Some((session, process))) })
    }

    pub(super) async fn close(&self) {
        let Some((session, process)) = self.open.lock().await.take() else { return };
        match process {
            // Dropping the session closes the process's input, which asks it to exit.
            Some(process) => {
                drop(session);
                process.end().await;
            }
            None => drop(session.cancel().await),
        }
    }
}

/// Awaits one step of a server's start.
pub(super) async fn in_time<T>(mcp: &Mcp, step: impl Future<Output = T>) -> Result<T, McpError> {
    let late = |_| mcp.unavailable(format!("did not answer within {:?}", mcp.start_timeout));
    tokio::time::timeout(mcp.start_timeout, step).await.map_err(late)
}

fn client() -> ClientConfig {
    let identity = Implementation::new("forkline", env!("CARGO_PKG_VERSION"));
    ClientConfig::new(ClientCapabilities::default(), identity)
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
}

async fn over_stdio(
    mcp: &Mcp,
    program: &Path,
    args: &[String],
) -> Result<(Session, Option<Process>), McpError> {
    let (process, pipes) = Process::spawn(mcp, program, args)
        .map_err(|cause| mcp.unavailable(format!("could not be started: {cause}")))?;
    match client().serve(pipes).await {
        Ok(session) => Ok((session, Some(process))),
        Err(cause) => Err(match process.end().await.filter(|_| is_hang_up(&cause)) {
            Some(status) => mcp.unavailable(format!("ended before it answered ({status})")),
            None => refused(mcp, &cause),
        }),
    }
}

fn is_hang_up(error: &ClientInitializeError) -> bool {
    use ClientInitializeError::{ConnectionClosed, TransportError};
    matches!(error, ConnectionClosed(_) | TransportError { .. })
}

async fn over_http(mcp: &Mcp, url: &str) -> Result<Session, McpError> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| mcp.unavailable("needs an http:// or https:// URL"))?;
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    for (name, value) in &mcp.headers {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        let (name, mut value) = header.ok_or_else(|| McpError::BadHeader(name.clone()))?;
        value.set_sensitive(true);
        config.custom_headers.insert(name, value);
    }
    // A kept connection that the server has since closed would fail a call that cannot be retried.
    let http = forkline_model::client_builder(&url).pool_max_idle_per_host(0);
    let http = http.redirect(redirect::Policy::custom(within_origin)).build();
    let http = http.map_err(|cause| mcp.unavailable(format!("needs TLS: {}", reason(&cause))))?;
    let transport = StreamableHttpClientTransport::with_client(http, config);
    client().serve(transport).await.map_err(|cause| refused(mcp, &cause))
}

/// Some servers send `/mcp` on to `/mcp/`. Another origin must not get the headers.
fn within_origin(attempt: redirect::Attempt) -> redirect::Action {
    let keeps_body = [StatusCode::TEMPORARY_REDIRECT, StatusCode::PERMANENT_REDIRECT];
    let is_safe = matches!(attempt.previous(), [first] if first.origin() == attempt.url().origin());
    if is_safe && keeps_body.contains(&attempt.status()) {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

fn refused(mcp: &Mcp, error: &ClientInitializeError) -> McpError {
    let cause = match error {
        ClientInitializeError::TransportError { error, .. } => reason(error),
        other => reason(other),
    };
    mcp.unavailable(format!("could not be connected to: {}", mcp.without_secrets(&cause)))
}

/// The innermost cause. Those around it name Rust types, and the URL.
pub(super) fn reason(error: &(dyn Error + 'static)) -> String {
    match (error.downcast_ref::<StreamableHttpError<reqwest::Error>>(), error.source()) {
        (Some(StreamableHttpError::Client(cause)), _) => reason(cause),
        (Some(StreamableHttpError::AuthRequired(_)), _) => "HTTP 401 Unauthorized".to_owned(),
        (Some(StreamableHttpError::UnexpectedContentType(_)), _) => {
            "what answers at its URL does not speak MCP".to_owned()
        }
        (_, Some(cause)) => reason(cause),
        (_, None) => error.to_string(),
    }
}
