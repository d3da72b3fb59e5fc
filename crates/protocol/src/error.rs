//! The protocol's error, and its mapping to HTTP.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::tolerant::open_enum;

open_enum! {
    /// The kind of an error.
    Status {
        /// The request is malformed.
        InvalidArgument = "INVALID_ARGUMENT",
        /// The request is well formed, but not possible in this state.
        FailedPrecondition = "FAILED_PRECONDITION",
        /// A value is past its limit.
        OutOfRange = "OUT_OF_RANGE",
        /// Credentials are missing or wrong.
        Unauthenticated = "UNAUTHENTICATED",
        /// The caller may not do this.
        PermissionDenied = "PERMISSION_DENIED",
        /// No such thing exists.
        NotFound = "NOT_FOUND",
        /// The id is taken.
        AlreadyExists = "ALREADY_EXISTS",
        /// The work was given up.
        Aborted = "ABORTED",
        /// A quota or rate limit was reached.
        ResourceExhausted = "RESOURCE_EXHAUSTED",
        /// The caller cancelled the work.
        Cancelled = "CANCELLED",
        /// Nothing more is known.
        #[default]
        Unknown = "UNKNOWN",
        /// The server is at fault.
        Internal = "INTERNAL",
        /// Stored data is damaged.
        DataLoss = "DATA_LOSS",
        /// This server cannot do that.
        Unimplemented = "UNIMPLEMENTED",
        /// A service could not be reached; trying again may work.
        Unavailable = "UNAVAILABLE",
        /// The wait was too long.
        DeadlineExceeded = "DEADLINE_EXCEEDED",
    }
}

/// Where several statuses share a code, the first is the one that the code stands for.
const HTTP_CODES: [(Status, u16); 14] = [
    (Status::InvalidArgument, 400),
    (Status::FailedPrecondition, 400),
    (Status::OutOfRange, 400),
    (Status::Unauthenticated, 401),
    (Status::PermissionDenied, 403),
    (Status::NotFound, 404),
    (Status::Aborted, 409),
    (Status::AlreadyExists, 409),
    (Status::ResourceExhausted, 429),
    (Status::Cancelled, 499),
    (Status::Internal, 500),
    (Status::Unimplemented, 501),
    (Status::Unavailable, 503),
    (Status::DeadlineExceeded, 504),
];

impl Status {
    /// The HTTP status code of a request rejected with this status.
    pub fn http_code(&self) -> u16 {
        HTTP_CODES.iter().find(|(status, _)| status == self).map_or(500, |(_, code)| *code)
    }

    /// The status that an HTTP code stands for when the body names none.
    pub fn from_http_code(code: u16) -> Self {
        match code {
            413 => Self::InvalidArgument,
            502 => Self::Unavailable,
            _ => HTTP_CODES
                .into_iter()
                .find(|(_, known)| *known == code)
                .map_or(Self::Unknown, |(status, _)| status),
        }
    }
}

/// A rejected request, or the reason that a turn failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct ApiError {
    /// Its kind.
    pub status: Status,
    /// Its cause, for a person to read.
    pub message: String,
    /// Free-form data about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<Value>>,
}

impl ApiError {
    /// An error without details.
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), details: None }
    }

    /// An `INVALID_ARGUMENT` error.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Status::InvalidArgument, message)
    }

    /// Reads the body of a rejected request: an error, bare or wrapped, or plain text.
    pub fn from_http(code: u16, body: &str) -> Self {
        let mut error = match crate::parse_json(body) {
            Ok(json) => Self::from_json(json),
            Err(_) => Self::new(Status::Unknown, body.trim_ascii()),
        };
        if error.status == Status::Unknown {
            // Go sends only a label, such as `failed precondition`.
            let spell =
                |letter: char| if letter == ' ' { '_' } else { letter.to_ascii_uppercase() };
            let label: String = error.message.chars().map(spell).collect();
            error.status = match Status::from(label.as_str()) {
                Status::Unrecognized(_) => Status::from_http_code(code),
                labelled => labelled,
            };
        }
        if error.message.is_empty() {
            error.message = format!("the server answered with HTTP {code}");
        }
        error
    }

    fn from_json(mut json: Value) -> Self {
        while json.get("message").is_none()
            && let Some(wrapped) = json.get_mut("error")
        {
            json = wrapped.take();
        }
        let text = |key: &str| json.get(key).and_then(Value::as_str);
        let status = text("status").map(Status::from).unwrap_or_default();
        let message =
            text("message").or(json.as_str()).map_or_else(|| crate::to_json(&json), From::from);
        let details = json.get_mut("details").map(Value::take).filter(|value| !value.is_null());
        Self { status, message, details: details.map(Box::new) }
    }
}

impl<'de> Deserialize<'de> for ApiError {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::from_json)
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for ApiError {}
