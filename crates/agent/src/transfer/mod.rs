//! Moves conversations between files and a store, for the endpoints and the command alike.

mod export;
mod import;
mod tally;

pub use export::{Export, Selection};
pub use forkline_interchange::{Exporter, ReadLimits, Written};
pub use import::{Import, Source};
