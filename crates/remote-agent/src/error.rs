//! The client's one error type.

use std::fmt;

use forkline_protocol::{ApiError, PatchError, Status};
use serde_json::Value;

use crate::Response;

/// A rejected request, a failed turn or a lost connection.
#[derive(Clone, Debug)]
pub struct AgentError {
    /// Its kind. A connection that failed is `Unavailable`.
    pub status: Status,
    /// Its cause, for a person to read.
    pub message: String,
    /// Free-form data from the server.
    pub details: Option<Box<Value>>,
    /// The result of a turn that ran and failed. It names the last good snapshot.
    pub response: Option<Response>,
}

impl AgentError {
    pub(crate) fn new(status: Status, message: impl Into<String>) -> Self {
        ApiError::new(status, message).into()
    }

    pub(crate) fn unimplemented(what: &str) -> Self {
        let message = format!("{what} needs a forkline agent with a store, and this is not one");
        Self::new(Status::Unimplemented, message)
    }

    pub(crate) fn cut_short() -> Self {
        Self::new(Status::Unavailable, "the connection ended before the turn did")
    }
}

impl From<ApiError> for AgentError {
    fn from(ApiError { status, message, details }: ApiError) -> Self {
        Self { status, message, details, response: None }
    }
}

impl From<PatchError> for AgentError {
    fn from(cause: PatchError) -> Self {
        Self::new(Status::Internal, cause.to_string())
    }
}

impl From<AgentError> for ApiError {
    fn from(AgentError { status, message, details, .. }: AgentError) -> Self {
        Self { status, message, details }
    }
}

impl fmt::Display for AgentError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for AgentError {}
