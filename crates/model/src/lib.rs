//! The [`Model`] trait, and the providers that implement it over HTTP.

mod config;
mod model;
mod window;

pub use async_trait::async_trait;
pub use config::*;
pub use model::*;
