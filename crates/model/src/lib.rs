//! The [`Model`] trait, and the providers that implement it over HTTP.

mod config;
mod connect;
mod model;
mod options;
mod window;

pub use async_trait::async_trait;
pub use config::*;
pub use connect::{connect, from_env};
pub use model::*;
pub use options::*;
pub use window::{estimate_tokens, messages_to_omit};
