//! Reads a call, and who sent it, out of an HTTP request.

use std::net::{IpAddr, SocketAddr};

use axum::extract::ConnectInfo;
use axum::http::header::ACCEPT;
use axum::http::request::Parts;
use forkline_protocol::{Call, EARLY_PARAMETER, Endpoint, NAME_PARAMETER, REPEAT_PARAMETER};

pub(crate) fn call(endpoint: Endpoint, head: &Parts) -> Call {
    let mut call = Call::from(endpoint);
    let accept = head.headers.get(ACCEPT).and_then(|accept| accept.to_str().ok());
    call.stream |= accept.is_some_and(|accept| accept.contains("text/event-stream"));
    for (key, value) in form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes()) {
        match &*key {
            "stream" => call.stream |= value == "true",
            NAME_PARAMETER => call.name = Some(value.into_owned().into()),
            EARLY_PARAMETER => call.early = value == "true",
            REPEAT_PARAMETER => call.repeat = value == "true",
            _ => {}
        }
    }
    call
}

/// The client's address. Only the last `proxies` entries of `X-Forwarded-For` are not its own word.
pub(crate) fn address(head: &Parts, proxies: usize) -> Option<IpAddr> {
    let headers = head.headers.get_all("x-forwarded-for").into_iter();
    let mut entries = headers.flat_map(|header| header.as_bytes().split(|byte| *byte == b','));
    let forwarded = proxies.checked_sub(1).and_then(|skipped| {
        let entry = str::from_utf8(entries.nth_back(skipped)?).ok()?.trim();
        entry.parse().or_else(|_| entry.parse().map(|it: SocketAddr| it.ip())).ok()
    });
    forwarded.or_else(|| head.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip()))
}
