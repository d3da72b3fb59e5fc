//! Import and export formats. It knows the protocol's types, and nothing of the store.

mod fence;
mod own_format;
mod read;
mod write;

pub use read::{Found, ReadError, ReadLimits, Sink, read_file, read_path};
pub use write::{Exporter, Written, only_branch};
