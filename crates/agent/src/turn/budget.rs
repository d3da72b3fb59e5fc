//! Bounds what one turn may write, whether a model, a tool or a custom function writes it.

use std::sync::atomic::Ordering;

use forkline_protocol::{ApiError, Status};
use serde::Serialize;

use super::{Event, Stop, TurnContext};

impl TurnContext {
    /// Counts a piece of output. Past the limit the turn fails, and no more is to be kept.
    pub(super) fn spend(&self, bytes: usize) -> Result<(), ApiError> {
        // Many tiny pieces take more memory than their text.
        let bytes = bytes + size_of::<Event>();
        let spent = self.0.spent_bytes.fetch_add(bytes, Ordering::Relaxed).saturating_add(bytes);
        if spent > self.0.agent.0.max_reply_bytes {
            self.0.live.stop(Stop::TooLarge);
            return Err(self.too_large());
        }
        Ok(())
    }

    pub(super) fn spend_on(&self, value: &impl Serialize) -> Result<(), ApiError> {
        self.spend(serde_json::to_vec(value).map_or(0, |json| json.len()))
    }

    pub(super) fn too_large(&self) -> ApiError {
        let limit = self.0.agent.0.max_reply_bytes;
        let message = format!("the reply is larger than the limit of {limit} bytes");
        ApiError::new(Status::OutOfRange, message)
    }
}
