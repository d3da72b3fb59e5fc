//! How calls reach an agent.

#[cfg(target_arch = "wasm32")]
mod browser;
#[cfg(any(target_arch = "wasm32", feature = "reqwest"))]
mod http;
#[cfg(all(not(target_arch = "wasm32"), feature = "reqwest"))]
mod native;
mod upload;

use bytes::Bytes;
use forkline_protocol::{ApiError, Call, Status};
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;

#[cfg(any(target_arch = "wasm32", feature = "reqwest"))]
pub use self::http::{Headers, Http};
pub use self::upload::Upload;

/// Carries calls to one agent: over HTTP, or in process.
pub trait Transport: Send + Sync + 'static {
    /// Sends `body` and resolves when the reply begins. Only a failure to get any reply is an error.
    fn call(&self, call: Call, body: String) -> BoxFuture<'_, Result<Reply, ApiError>>;

    /// Like [`Self::call`], with a file as the body. Only an import needs it.
    fn upload(&self, _call: Call, _file: Upload) -> BoxFuture<'_, Result<Reply, ApiError>> {
        Box::pin(async {
            Err(ApiError::new(Status::Unimplemented, "this transport sends no files"))
        })
    }
}

/// An agent's reply to a call. Dropping it closes the connection.
pub struct Reply {
    /// The HTTP status code.
    pub code: u16,
    /// Whether it comes from a forkline agent with a store, which has every endpoint.
    pub extended: bool,
    /// The body, as it arrives.
    pub body: BoxStream<'static, Result<Bytes, ApiError>>,
}

impl Reply {
    /// The whole body.
    pub async fn bytes(mut self) -> Result<Vec<u8>, ApiError> {
        let mut reads = Vec::new();
        while let Some(read) = self.body.next().await {
            reads.push(read?);
        }
        Ok(reads.concat())
    }
}
