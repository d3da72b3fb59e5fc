//! The agent runtime: turns, fans, tools and interrupts.
//!
//! An [`Agent`] answers the protocol's calls with [`Agent::handle`], which is all that a server
//! needs. It is also a [`Transport`](remote_agent::Transport), so a chat in process is the same
//! [`Chat`](remote_agent::Chat) as one over HTTP.

mod agent;
mod builder;
mod gate;
mod models;
mod serve;
mod stats;
mod tool;
pub mod transfer;
mod turn;

pub use agent::{Agent, DEFAULT_AGENT};
pub use builder::{AgentBuilder, BuildError};
pub use gate::{Gate, Seat};
pub use serve::Answer;
pub use stats::{Histogram, Stats};
pub use tool::{Tool, ToolContext, ToolError, ToolOutput};
pub use turn::{TurnContext, TurnResult};
