//! An axum [`Router`](axum::Router) that serves forkline agents.
//!
//! ```no_run
//! # async fn serve(agent: forkline_agent::Agent) -> std::io::Result<()> {
//! let api = forkline_server::Api::default().router(agent);
//! let app = axum::Router::new().nest("/api/assistant", api);
//! axum::serve(tokio::net::TcpListener::bind("127.0.0.1:8787").await?, app).await
//! # }
//! ```

mod access;
mod api;
mod auth;
mod body;
mod connection;
mod limits;
mod metrics;
mod probes;
mod quota;
mod request;
mod response;
mod transfers;

pub use access::{Origin, OriginError};
pub use api::Api;
pub use auth::{Auth, AuthError, Jwt, named_owner};
pub use limits::Limits;
pub use probes::probes;
