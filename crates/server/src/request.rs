//! Reads a call out of an HTTP request.

use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use axum::http::header::{ACCEPT, CONTENT_LENGTH};
use axum::http::request::Parts;
use forkline_protocol::{
    ApiError, Call, EARLY_PARAMETER, Endpoint, NAME_PARAMETER, REPEAT_PARAMETER,
};
use http_body_util::{BodyExt, LengthLimitError, Limited};

use crate::response::Refusal;

/// How long the rest of a refused body is read.
const LINGER: Duration = Duration::from_secs(10);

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

pub(crate) async fn body(head: &Parts, mut body: Body, max_bytes: usize) -> Result<Bytes, Refusal> {
    let too_large = |rest: Body| {
        discard(rest);
        let message = format!("the request body is larger than the limit of {max_bytes} bytes");
        Refusal(StatusCode::PAYLOAD_TOO_LARGE, ApiError::invalid(message))
    };
    let declared =
        head.headers.get(CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse::<usize>().ok());
    if declared.is_some_and(|bytes| bytes > max_bytes) {
        return Err(too_large(body));
    }
    match Limited::new(&mut body, max_bytes).collect().await {
        Ok(collected) => Ok(collected.to_bytes()),
        Err(cause) if cause.is::<LengthLimitError>() => Err(too_large(body)),
        Err(_) => Err(ApiError::invalid("the request body was cut short").into()),
    }
}

/// Closing a connection on a client that is still sending shows it a broken pipe, not the refusal.
fn discard(mut body: Body) {
    let read_all = async move { while let Some(Ok(_)) = body.frame().await {} };
    tokio::spawn(tokio::time::timeout(LINGER, read_all));
}
