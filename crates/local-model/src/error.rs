//! Why a model cannot be used.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use forkline_protocol::{ApiError, Status};

pub(crate) type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Why a local model could not be loaded. Each message includes its cause.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// The name is neither a repository nor a folder.
    #[error(
        "`{0}` names no local model; use `local`, `local/OWNER/REPO` for a Hugging Face \
         repository, or `local/PATH` for a folder that exists"
    )]
    UnknownSource(String),
    /// A file could not be downloaded.
    #[error(
        "{file} of {repo} could not be downloaded from Hugging Face ({cause}); check the name \
         and the connection, then send the message again, or name a folder with `local/PATH`"
    )]
    Download {
        /// The repository, as `OWNER/REPO`.
        repo: String,
        /// The file's name.
        file: String,
        /// What went wrong.
        cause: BoxError,
    },
    /// A file is missing or damaged.
    #[error(
        "{} could not be read ({cause}); a model needs whole copies of config.json, \
         tokenizer.json, tokenizer_config.json and model.safetensors",
        path.display()
    )]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: BoxError,
    },
    /// The model is of a kind that cannot be run.
    #[error(
        "the model has {0}, which is not supported; choose a Llama model with a ChatML \
         template, such as `local/HuggingFaceTB/SmolLM2-360M-Instruct`"
    )]
    Unsupported(String),
    /// This crate was compiled without optimisation.
    #[error(
        "the local model takes minutes for a reply in a debug build; run with `--release`, or set \
         `opt-level = 3` under `[profile.dev.package.\"*\"]` in Cargo.toml"
    )]
    Unoptimised,
    /// The system refused a thread.
    #[error("the local model could not start a thread ({0})")]
    Thread(BoxError),
}

/// Runs `read`, and blames `path` for its error.
pub(crate) fn reading<T>(
    path: &Path,
    read: impl FnOnce() -> Result<T, BoxError>,
) -> Result<T, LoadError> {
    read().map_err(|cause| LoadError::File { path: path.to_owned(), cause })
}

impl From<LoadError> for ApiError {
    fn from(error: LoadError) -> Self {
        let status = match error {
            LoadError::Download { .. } | LoadError::Thread(_) => Status::Unavailable,
            _ => Status::FailedPrecondition,
        };
        Self::new(status, error.to_string())
    }
}

/// Logs `cause`, which may quote a prompt, and returns an error that clients may see.
pub(crate) fn internal(cause: impl std::fmt::Display) -> ApiError {
    tracing::error!("the local model failed: {cause}");
    ApiError::new(Status::Internal, "the local model failed; the server's log has the cause")
}

/// Runs `work`, and turns a panic into an error so that the thread lives on.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> Result<T, ApiError>) -> Result<T, ApiError> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(internal("it panicked")))
}
