//! What a turn has streamed so far.

use std::ops::Range;
use std::sync::Arc;

use forkline_protocol::{
    AgentStreamChunk, Message, ModelChunk, Part, PatchError, Role, Seen, SharedMessage, TextFrame,
    TurnEnd, apply_patch,
};
use serde_json::Value;

#[derive(Default)]
pub(super) struct Progress {
    pub(super) chunks: Vec<Logged>,
    /// The text of all chunks, joined.
    text: String,
    pub(super) seen: Seen,
    replies: Vec<PartialReply>,
    custom: Option<Value>,
}

/// One chunk. Most only add text to a model's message, and then that text is all that is kept.
#[derive(Clone)]
pub(super) struct Logged {
    /// Where its text ends, in that of the whole turn.
    pub(super) text_end: usize,
    index: u32,
    pub(super) whole: Option<Arc<AgentStreamChunk>>,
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
        let is_second_end = chunk.turn_end.is_some() && self.end().is_some();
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
        self.log(0, Some(Arc::new(chunk)));
        Ok(())
    }

    /// Takes in what is new in `frame`.
    pub(super) fn push_text(&mut self, TextFrame { index, mut text, .. }: TextFrame) {
        if self.seen.keep_new_text(index, &mut text) {
            self.text.push_str(&text);
            self.log(index, None);
            self.reply(index, &Role::Model).append(Part::text(text));
        }
    }

    fn log(&mut self, index: u32, whole: Option<Arc<AgentStreamChunk>>) {
        self.chunks.push(Logged { text_end: self.text.len(), index, whole });
    }

    fn add_to_reply(&mut self, chunk: &ModelChunk) {
        self.text.extend(chunk.content.iter().filter_map(|part| part.text.as_deref()));
        // The chunk that announces an interrupt only repeats parts.
        if chunk.content.iter().any(|part| part.interrupt().is_some()) && chunk.index.is_none() {
            return;
        }
        let reply = self.reply(chunk.index.unwrap_or_default(), &chunk.role);
        chunk.content.iter().for_each(|part| reply.append(part.clone()));
    }

    /// The message that more parts go to.
    fn reply(&mut self, index: u32, role: &Role) -> &mut Message {
        if self.replies.last().is_none_or(|it| it.index != index || it.message.role != *role) {
            let message = Message::new(role.clone(), Vec::new());
            self.replies.push(PartialReply { index, message, shared: None });
        }
        let last = self.replies.len() - 1;
        let reply = &mut self.replies[last];
        reply.shared = None;
        &mut reply.message
    }

    pub(super) fn end(&self) -> Option<&TurnEnd> {
        self.chunks.iter().rev().find_map(|logged| logged.whole.as_ref()?.turn_end.as_ref())
    }

    pub(super) fn text(&self, range: Range<usize>) -> String {
        self.text.get(range).unwrap_or_default().to_owned()
    }

    pub(super) fn raw_chunk(&self, position: usize) -> Option<Arc<AgentStreamChunk>> {
        let Logged { text_end, index, whole } = self.chunks.get(position)?;
        whole.clone().or_else(|| {
            let start = self.chunks[..position].last().map_or(0, |previous| previous.text_end);
            let frame = TextFrame { turn: None, index: *index, text: self.text(start..*text_end) };
            Some(Arc::new(frame.into_chunk().into()))
        })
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
