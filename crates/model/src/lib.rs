//! The [`Model`] trait, and the providers that implement it over HTTP.
//!
//! [`connect`] makes a model from its name. Every provider shares one call loop (`remote`), one
//! rewriting of the history (`history`) and one event reader (`events`). What differs is a
//! `Dialect`, which writes a request body and decodes events, and does no I/O.

mod anthropic;
mod config;
mod connect;
mod dialect;
mod events;
mod failure;
mod family;
mod gemini;
mod history;
mod http;
mod json;
mod model;
mod openai;
mod options;
mod redact;
mod remote;
mod reply;
mod service;
mod stagger;
mod window;

pub use async_trait::async_trait;
pub use config::*;
pub use connect::connect;
pub use http::client_builder;
pub use model::*;
pub use options::*;
pub use redact::redact;
pub use window::{estimate_tokens, messages_to_omit};
