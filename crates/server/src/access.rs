//! Keeps other sites' pages away, and other machines' names away from a local server.

use std::net::IpAddr;
use std::str::FromStr;

use axum::http::header::{HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::{Authority, Uri};
use axum::http::{HeaderValue, Method, header};
use forkline_protocol::{ApiError, Status};

/// The origin of a web page, such as `http://localhost:5173`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin(String);

/// A text that is not an origin.
#[derive(Debug, thiserror::Error)]
#[error("'{0}' is not an origin; write one like http://localhost:5173")]
pub struct OriginError(String);

impl FromStr for Origin {
    type Err = OriginError;

    /// Takes any URL, and keeps what a browser would send for it.
    fn from_str(url: &str) -> Result<Self, OriginError> {
        let uri: Uri = url.trim().parse().map_err(|_| OriginError(url.to_owned()))?;
        let (scheme, host) =
            uri.scheme_str().zip(uri.host()).ok_or_else(|| OriginError(url.to_owned()))?;
        let origin = match (scheme, uri.port_u16()) {
            (_, None) | ("http", Some(80)) | ("https", Some(443)) => format!("{scheme}://{host}"),
            (_, Some(port)) => format!("{scheme}://{host}:{port}"),
        };
        Ok(Self(origin.to_ascii_lowercase()))
    }
}

/// Refuses a request that comes from a page that is not allowed, or that names another host to a
/// local server, as after DNS rebinding. Returns the origin of an allowed page on another one.
pub(crate) fn check(
    request: &Parts,
    allowed: &[Origin],
    is_local: bool,
) -> Result<Option<HeaderValue>, ApiError> {
    let text =
        |name: header::HeaderName| request.headers.get(name).map(|it| it.to_str().unwrap_or("?"));
    let refuse = |message: String| Err(ApiError::new(Status::PermissionDenied, message));
    // No browser leaves the host out; a request made in process may.
    let host = text(HOST).or(request.uri.authority().map(Authority::as_str));
    if let Some(host) = host.filter(|host| is_local && !is_loopback(host)) {
        return refuse(format!(
            "this server answers only to localhost, and not to the host '{host}'"
        ));
    }
    let Some(origin) = text(ORIGIN) else { return Ok(None) };
    let page_host = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
    if page_host.zip(host).is_some_and(|(page_host, host)| page_host.eq_ignore_ascii_case(host)) {
        Ok(None)
    } else if allowed.iter().any(|Origin(allowed)| allowed.eq_ignore_ascii_case(origin)) {
        Ok(request.headers.get(ORIGIN).cloned())
    } else {
        let refusal = format!(
            "pages from the origin '{origin}' may not call this server; see --allow-origin"
        );
        // A browser hides the answer from the page, so its developer would see no cause anywhere.
        if is_local && request.method == Method::OPTIONS {
            tracing::warn!("{refusal}");
        }
        refuse(refusal)
    }
}

pub(crate) fn is_loopback(host: &str) -> bool {
    let Some(authority) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else {
        return false;
    };
    let name = authority.host().trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
    name == "localhost"
        || name.ends_with(".localhost")
        || name.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
}
