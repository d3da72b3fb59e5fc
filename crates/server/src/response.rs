//! Turns answers and errors into HTTP responses.

use std::convert::Infallible;

use axum::body::Body;
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_MAX_AGE, ACCESS_CONTROL_REQUEST_HEADERS, ALLOW,
    CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER, SET_COOKIE, VARY, WWW_AUTHENTICATE,
};
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use forkline_agent::Answer;
use forkline_protocol::{ApiError, SERVER_HEADER};
use futures_util::{StreamExt, stream};

use crate::quota::RETRY_KEY;

/// A request that never reached the agent.
pub(crate) struct Refusal(pub(crate) StatusCode, pub(crate) ApiError);

impl From<ApiError> for Refusal {
    fn from(error: ApiError) -> Self {
        Self(status_code(error.status.http_code()), error)
    }
}

fn status_code(code: u16) -> StatusCode {
    StatusCode::from_u16(code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

fn header(value: &'static str) -> HeaderValue {
    HeaderValue::from_static(value)
}

pub(crate) fn refusal(Refusal(code, error): Refusal) -> Response {
    let allow = (code == StatusCode::METHOD_NOT_ALLOWED).then(|| [(ALLOW, header("POST"))]);
    let challenge =
        (code == StatusCode::UNAUTHORIZED).then(|| [(WWW_AUTHENTICATE, header("Bearer"))]);
    (code, allow, challenge, answer(error.into())).into_response()
}

pub(crate) fn answer(answer: Answer) -> Response {
    match answer {
        Answer::Json(code, json) => {
            let headers = [(CONTENT_TYPE, header("application/json"))];
            let wait = (code == 429).then(|| retry_after(&json)).flatten();
            (status_code(code), headers, wait, Body::from(json)).into_response()
        }
        Answer::Pieces(pieces) => {
            let length: usize = pieces.iter().map(|piece| piece.len()).sum();
            let headers =
                [(CONTENT_TYPE, header("application/json")), (CONTENT_LENGTH, length.into())];
            let pieces = stream::iter(pieces).map(Ok::<_, Infallible>);
            (headers, Body::from_stream(pieces)).into_response()
        }
        Answer::Frames(frames) => {
            let headers = [
                (CONTENT_TYPE, header("text/event-stream")),
                // These two keep proxies from holding chunks back.
                (CACHE_CONTROL, header("no-store, no-transform")),
                (HeaderName::from_static("x-accel-buffering"), header("no")),
            ];
            (headers, Body::from_stream(frames.map(Ok::<_, Infallible>))).into_response()
        }
        Answer::File(content_type, body) => {
            let headers =
                [(CONTENT_TYPE, header(content_type)), (CACHE_CONTROL, header("no-store"))];
            (headers, Body::from_stream(body)).into_response()
        }
    }
}

fn retry_after(error: &[u8]) -> Option<[(HeaderName, HeaderValue); 1]> {
    let details = serde_json::from_slice::<ApiError>(error).ok()?.details?;
    Some([(RETRY_AFTER, details[RETRY_KEY].as_u64()?.into())])
}

/// A cache that kept this response would give everyone the same cookie.
pub(crate) fn with_cookie(mut response: Response, cookie: Option<HeaderValue>) -> Response {
    if let Some(cookie) = cookie {
        response.headers_mut().append(SET_COOKIE, cookie);
        response.headers_mut().append(CACHE_CONTROL, header("private"));
    }
    response
}

pub(crate) fn preflight(head: &Parts) -> Response {
    let asked = head.headers.get(ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    let headers = [
        (ACCESS_CONTROL_ALLOW_METHODS, header("POST")),
        (ACCESS_CONTROL_ALLOW_HEADERS, asked.unwrap_or(header("content-type"))),
        (ACCESS_CONTROL_MAX_AGE, header("7200")),
    ];
    (StatusCode::NO_CONTENT, headers).into_response()
}

/// Says what the server is, and lets a page from an allowed `origin` read the response.
pub(crate) fn labelled(
    mut response: Response,
    has_store: bool,
    origin: Option<HeaderValue>,
) -> Response {
    let headers = response.headers_mut();
    if has_store {
        headers.insert(HeaderName::from_static(SERVER_HEADER), header("1"));
        // Always, in case it is a layer in front that allows other origins.
        headers.insert(ACCESS_CONTROL_EXPOSE_HEADERS, header(SERVER_HEADER));
    }
    if headers.contains_key(RETRY_AFTER) {
        headers.append(ACCESS_CONTROL_EXPOSE_HEADERS, header("retry-after"));
    }
    if let Some(origin) = origin {
        headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(VARY, header("origin"));
    }
    response
}
