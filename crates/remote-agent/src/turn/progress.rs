//! What a turn has streamed so far.

use std::sync::Arc;

use forkline_protocol::{
    AgentStreamChunk, Message, ModelChunk, PatchError, Seen, SharedMessage, apply_patch,
};
use serde_json::Value;

#[derive(Default)]
pub(super) struct Progress {
    pub(super) chunks: Vec<Arc<AgentStreamChunk>>,
    /// The text of all chunks, joined.
    pub(super) text: String,
    pub(super) seen: Seen,
    replies: Vec<PartialReply>,
    custom: Option<Value>,
}

struct PartialReply {
    index: u32,
    message: Message,
    /// Made on demand, and kept so that a reply which has not changed keeps its identity.
    shared: Option<SharedMessage>,
}

impl Progress {
    /// Takes in what is new in `chunk`. A patch applies to `base_state` if it is the first.
    pub(super) fn push(
        &mut self,
        chunk: AgentStreamChunk,
        base_state: Option<&Value>,
    ) -> Result<(), PatchError> {
        let is_keep_alive = matches!(
            chunk,
            AgentStreamChunk {
                model_chunk: None,
                custom_patch: None,
                artifact: None,
                turn_end: None
            }
        );
        let is_second_end = chunk.turn_end.is_some() && self.has_ended();
        let Some(chunk) = self.seen.filter(chunk).filter(|_| !is_keep_alive && !is_second_end)
        else {
            return Ok(());
        };
        if let Some(patch) = &chunk.custom_patch {
            let start = || base_state.cloned().unwrap_or_default();
            apply_patch(self.custom.get_or_insert_with(start), patch)?;
        }
        if let Some(model_chunk) = &chunk.model_chunk {
            self.add_to_reply(model_chunk);
        }
        self.chunks.push(Arc::new(chunk));
        Ok(())
    }

    fn add_to_reply(&mut self, chunk: &ModelChunk) {
        self.text.extend(chunk.content.iter().filter_map(|part| part.text.as_deref()));
        // The chunk that announces an interrupt only repeats parts.
        if chunk.content.iter().any(|part| part.interrupt().is_some()) && chunk.index.is_none() {
            return;
        }
        let index = chunk.index.unwrap_or_default();
        if self.replies.last().is_none_or(|it| it.index != index || it.message.role != chunk.role) {
            let message = Message::new(chunk.role.clone(), Vec::new());
            self.replies.push(PartialReply { index, message, shared: None });
        }
        if let Some(reply) = self.replies.last_mut() {
            chunk.content.iter().for_each(|part| reply.message.append(part.clone()));
            reply.shared = None;
        }
    }

    fn has_ended(&self) -> bool {
        self.chunks.iter().rev().any(|chunk| chunk.turn_end.is_some())
    }

    pub(super) fn replies(&mut self) -> Vec<SharedMessage> {
        let share = |reply: &mut PartialReply| {
            reply.shared.get_or_insert_with(|| (&reply.message).into()).clone()
        };
        self.replies.iter_mut().map(share).collect()
    }

    pub(super) fn custom(&self) -> Option<&Value> {
        self.custom.as_ref()
    }
}
