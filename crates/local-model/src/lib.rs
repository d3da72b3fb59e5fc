//! A small language model that runs in process, on the CPU.
//!
//! ```no_run
//! use forkline_local_model::{LocalModel, Source};
//!
//! let model = LocalModel::start(Source::parse("local")?)?;
//! # Ok::<(), forkline_local_model::LoadError>(())
//! ```

mod cache;
mod checkpoint;
mod download;
mod engine;
mod error;
mod intake;
mod local_model;
mod network;
mod prompt;
mod reply;
mod sampler;
mod source;
#[cfg(test)]
mod tiny_model;

pub use error::LoadError;
pub use local_model::LocalModel;
pub use source::Source;
