//! A client for branching chats with forkline and Genkit agents.
//!
//! A [`RemoteAgent`] reaches one agent. A [`Chat`] stands at one snapshot of it and moves as turns
//! end. Calls start at once and run in the order in which they were made, whether or not they are
//! awaited; outside the browser they need a Tokio runtime.
//!
//! ```no_run
//! # async fn story(agent: remote_agent::RemoteAgent) -> Result<(), remote_agent::AgentError> {
//! let chat = agent.chat();
//! chat.send("Hello!").await?;
//! let variants = chat.variants("Name my cat", 2);
//! println!("{}", variants[1].response().await?.text());
//! chat.pick(&variants[1].snapshot_id()).await?;
//! # Ok(())
//! # }
//! ```

mod agent;
mod branch;
mod cache;
mod chat;
mod error;
mod layout;
mod load;
mod runtime;
mod share;
mod transfer;
mod transport;
mod tree;
mod turn;

pub use agent::{RemoteAgent, Settings};
pub use branch::{Branch, Snapshot};
pub use chat::{Chat, ChatView, Choices, DetachedTask, Lanes, Replay, Subscription};
pub use error::AgentError;
pub use forkline_protocol as protocol;
pub use forkline_protocol::{
    AgentInit, AgentInput, Artifact, FinishReason, Lookup, Message, ModelChoice, Part, Parts,
    Resume, Role, SessionId, SharedMessage, SnapshotId, SnapshotStatus, Status,
};
pub use layout::Placed;
pub use runtime::Task;
pub use transfer::Download;
#[cfg(any(target_arch = "wasm32", feature = "reqwest"))]
pub use transport::{Headers, Http};
pub use transport::{Reply, Transport, Upload};
pub use tree::Tree;
pub use turn::{Chunk, Interrupt, Response, Turn, TurnStream};
