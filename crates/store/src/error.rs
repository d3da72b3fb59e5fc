//! What can go wrong in a store.

use forkline_protocol::{ApiError, SessionId, SnapshotId, SnapshotStatus, Status};

pub(crate) type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Why a store could not do what it was asked.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// No such snapshot exists for this owner and agent.
    #[error("snapshot '{0}' not found")]
    NotFound(SnapshotId),
    /// No such session exists for this owner and agent.
    #[error("session '{0}' not found")]
    SessionNotFound(SessionId),
    /// The token is wrong, or its share was revoked.
    #[error("this share does not exist, or was revoked")]
    ShareNotFound,
    /// The snapshot has failed, or is still running.
    #[error("snapshot '{0}' is not resumable, since its status is '{1}'; {advice}", advice = advice(.1))]
    CannotContinue(SnapshotId, SnapshotStatus),
    /// The snapshot is in another session than the rest of the request.
    #[error("snapshot '{0}' does not belong to session '{1}'")]
    WrongSession(SnapshotId, SessionId),
    /// A new snapshot was given the id of another.
    #[error("snapshot '{0}' exists, and was made by another request; choose a new id")]
    IdTaken(SnapshotId),
    /// A new snapshot was given the id of one that was deleted.
    #[error("snapshot '{0}' was deleted, and its id cannot be used again")]
    IdDeleted(SnapshotId),
    /// The request makes no sense; the text says why.
    #[error("{0}")]
    Invalid(String),
    /// A stored record cannot be read.
    #[error("the stored record of snapshot '{0}' is damaged")]
    Damaged(SnapshotId, #[source] BoxError),
    /// The file is not a store that this version can open. It is left as it was.
    #[error("{0}")]
    Incompatible(String),
    /// Nothing more can be written until someone makes room. Reads still work.
    #[error("the server cannot save anything, since its disk is full or failing: {0}")]
    Full(BoxError),
    /// The database failed, or could not be reached.
    #[error("the database failed: {0}")]
    Unavailable(BoxError),
}

fn advice(status: &SnapshotStatus) -> &'static str {
    match status {
        SnapshotStatus::Pending => "wait for its turn to end, or stop it",
        _ => "regenerate it, or continue from its parent",
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        let status = match &error {
            StoreError::NotFound(_)
            | StoreError::SessionNotFound(_)
            | StoreError::ShareNotFound => Status::NotFound,
            StoreError::CannotContinue(..)
            | StoreError::WrongSession(..)
            | StoreError::Invalid(_) => Status::InvalidArgument,
            StoreError::IdTaken(_) | StoreError::IdDeleted(_) => Status::AlreadyExists,
            StoreError::Damaged(_, cause) => {
                tracing::error!(%error, cause);
                Status::DataLoss
            }
            // Not `Unavailable`, which clients take for a lost connection and keep retrying.
            StoreError::Full(_) => {
                tracing::error!(%error);
                Status::ResourceExhausted
            }
            StoreError::Incompatible(_) | StoreError::Unavailable(_) => {
                tracing::error!(%error);
                Status::Unavailable
            }
        };
        Self::new(status, error.to_string())
    }
}
