//! Version control for conversations with a model: define an agent, then chat with it in process or
//! serve it over Genkit's agent protocol.
//!
//! ```no_run
//! # async fn story() -> Result<(), Box<dyn std::error::Error>> {
//! use forkline::{Agent, Store};
//!
//! let agent = Agent::builder("assistant")
//!     .system("You are a helpful assistant.")
//!     .model(forkline::connect("googleai/gemini-flash-latest")?)
//!     .store(Store::open("chats.db")?)
//!     .build()?;
//! let chat = agent.chat();
//! let variants = chat.variants("Name my cat", 2);
//! chat.pick(&variants[1].snapshot_id()).await?;
//! println!("{}", chat.send("Why that name?").await?.text());
//! # Ok(())
//! # }
//! ```

mod connect;
mod mcp;

pub use connect::{ConnectError, connect, connect_with, is_local_model};
pub use forkline_agent::{
    Agent, AgentBuilder, BuildError, Tool, ToolContext, ToolError, ToolOutput, TurnContext,
    TurnResult, transfer,
};
pub use forkline_model as model;
pub use forkline_protocol::{self as protocol, ApiError};
pub use forkline_server::{Api, Auth, AuthError, Jwt, Limits, Origin, probes};
pub use forkline_store::{CheckReport, Owner, Scope, Store, StoreError, StoreOptions};
pub use mcp::{Mcp, McpError, McpServer};
pub use remote_agent::{
    self as client, AgentError, Artifact, Chat, FinishReason, Interrupt, Message, ModelChoice,
    Part, Parts, RemoteAgent, Replay, Response, Resume, Role, SessionId, SnapshotId,
    SnapshotStatus, Status, Turn,
};
