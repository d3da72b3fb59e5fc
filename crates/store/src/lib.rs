//! Sessions as trees of immutable snapshots.
//!
//! [`Store`] holds all of the tree's logic and the caches. Under it, a backend only moves rows.

mod backend;
mod begin;
mod cache;
mod check;
mod codec;
mod content;
mod delete;
mod error;
mod history;
mod postgres;
mod queue;
mod runs;
mod search;
mod sessions;
mod shares;
mod signals;
mod sql;
mod sqlite;
mod store;
mod stretch;
mod transfer;
mod tree;

pub use begin::{Begun, NewFan, NewTurn};
pub use check::CheckReport;
pub use content::Content;
pub use error::StoreError;
pub use forkline_protocol::{Input, Output};
pub use history::{Conversation, Divergence, Snapshot};
pub use runs::{Run, RunKey};
pub use signals::Watch;
pub use store::{Owner, Scope, Store, StoreOptions};
pub use transfer::{Imported, PreparedSession};
