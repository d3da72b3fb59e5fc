//! Reading a turn chunk by chunk.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use forkline_protocol::{AgentStreamChunk, Artifact, Part, Parts, apply_patch};
use futures_util::Stream;
use serde_json::Value;

use crate::{AgentError, Turn};

/// One event of a turn. [`Parts`] gives its `text`, `reasoning`, `media`, `data` and tool calls.
#[derive(Clone, Debug)]
pub struct Chunk {
    raw: Arc<AgentStreamChunk>,
    custom: Option<Value>,
    turn: Turn,
    text_end: usize,
}

impl Chunk {
    /// The chunk as it was on the wire.
    pub fn raw(&self) -> &AgentStreamChunk {
        &self.raw
    }

    /// The text of the whole turn, up to and including this chunk.
    pub fn accumulated_text(&self) -> String {
        self.turn.state().progress.text[..self.text_end].to_owned()
    }

    /// The artifact that it adds or updates.
    pub fn artifact(&self) -> Option<&Artifact> {
        self.raw.artifact.as_ref()
    }

    /// The custom state after its patch, if it has one.
    pub fn custom(&self) -> Option<&Value> {
        self.custom.as_ref()
    }
}

impl Parts for Chunk {
    fn parts(&self) -> &[Part] {
        self.raw.model_chunk.as_ref().map_or(&[], |chunk| &chunk.content)
    }
}

/// A turn's chunks, each exactly once. Dropping it does not stop the turn.
#[derive(Debug)]
pub struct TurnStream {
    turn: Turn,
    next: usize,
    text_end: usize,
    custom: Option<Value>,
    is_over: bool,
}

impl TurnStream {
    pub(super) fn new(turn: Turn) -> Self {
        Self { turn, next: 0, text_end: 0, custom: None, is_over: false }
    }

    fn chunk_from(&mut self, raw: Arc<AgentStreamChunk>) -> Result<Chunk, AgentError> {
        let mut chunk = Chunk { raw, custom: None, turn: self.turn.clone(), text_end: 0 };
        if let Some(patch) = &chunk.raw.custom_patch {
            let start = || self.turn.base().state().cloned().unwrap_or_default();
            apply_patch(self.custom.get_or_insert_with(start), patch)?;
            chunk.custom.clone_from(&self.custom);
        }
        let texts = chunk.parts().iter().filter_map(|part| part.text.as_ref());
        self.text_end += texts.map(String::len).sum::<usize>();
        self.next += 1;
        chunk.text_end = self.text_end;
        Ok(chunk)
    }
}

impl Stream for TurnStream {
    type Item = Result<Chunk, AgentError>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.is_over {
            return Poll::Ready(None);
        }
        let next = ready!(self.turn.poll(context, |state| {
            match state.progress.chunks.get(self.next) {
                Some(raw) => Some(Some(Ok(raw.clone()))),
                None => state.announced_outcome().map(|outcome| outcome.clone().err().map(Err)),
            }
        }));
        let next = next.map(|raw| raw.and_then(|raw| self.chunk_from(raw)));
        self.is_over = !matches!(next, Some(Ok(_)));
        Poll::Ready(next)
    }
}
