//! Turns answers and errors into HTTP responses.

use std::convert::Infallible;

use axum::body::Body;
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_MAX_AGE, ACCESS_CONTROL_REQUEST_HEADERS, ALLOW,
    CACHE_CONTROL, CONTENT_TYPE, VARY,
};
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use forkline_agent::Answer;
use forkline_protocol::{ApiError, SERVER_HEADER};
use futures_util::StreamExt;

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
    (code, allow, answer(error.into())).into_response()
}

pub(crate) fn answer(answer: Answer) -> Response {
    match answer {
        Answer::Json(code, json) => {
            let headers = [(CONTENT_TYPE, header("application/json"))];
            (status_code(code), headers, Body::from(json)).into_response()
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
    }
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
    if let Some(origin) = origin {
        headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(VARY, header("origin"));
    }
    response
}
