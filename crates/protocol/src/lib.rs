//! Wire types and frame coding for Genkit's agent protocol and forkline's extensions to it.
//!
//! The types write only what Genkit defines, and read what any of its servers sends: unknown
//! fields are ignored, enums are open and `null` counts as absent. Nothing here does I/O.

mod agent;
mod archive;
mod branches;
mod content;
mod endpoint;
mod error;
mod fan;
mod frame;
mod history;
mod ids;
mod json;
mod lines;
mod message;
mod patch;
mod provenance;
mod search;
mod seen;
mod share;
mod shared_message;
mod text_frame;
mod tolerant;
mod transfer;
mod tree;

pub use agent::*;
pub use archive::*;
pub use branches::*;
pub use content::*;
pub use endpoint::*;
pub use error::*;
pub use fan::*;
pub use frame::*;
pub use history::*;
pub use ids::*;
pub use json::*;
pub use lines::*;
pub use message::*;
pub use patch::*;
pub use provenance::*;
pub use search::*;
pub use seen::*;
pub use share::*;
pub use shared_message::*;
pub use text_frame::*;
pub use transfer::*;
pub use tree::*;

/// A JSON object of free-form values.
pub type JsonObject = serde_json::Map<String, serde_json::Value>;
