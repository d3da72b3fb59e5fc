//! Whole sessions going into a store and out of it, as `SessionRecord`s.

mod export;
mod import;
mod overlap;
mod prepare;

pub use import::Imported;
pub use prepare::PreparedSession;
