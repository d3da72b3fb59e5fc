//! From a file, a zip or a folder to one JSON value at a time. It knows no chat format.

mod files;
mod inflated;
mod json;
mod scan;
mod split;
mod window;

pub use files::{Entry, Files, Kind};
pub use json::{Document, Json};
pub use split::{NOT_JSON, Piece, split};
