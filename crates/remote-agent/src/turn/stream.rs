//! Reading a turn chunk by chunk.

use std::ops::Range;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};

use forkline_protocol::{AgentStreamChunk, Artifact, Part, Parts, apply_patch};
use futures_util::Stream;
use serde_json::Value;

use super::progress::Logged;
use crate::{AgentError, Turn};

/// One event of a turn. [`Parts`] gives its `text`, `reasoning`, `media`, `data` and tool calls.
#[derive(Clone, Debug)]
pub struct Chunk {
    turn: Turn,
    position: usize,
    /// Its place in the text of the whole turn.
    text: Range<usize>,
    raw: OnceLock<Arc<AgentStreamChunk>>,
    custom: Option<Value>,
}

impl Chunk {
    /// The chunk as it was on the wire.
    pub fn raw(&self) -> &AgentStreamChunk {
        self.raw.get_or_init(|| self.turn.raw_chunk(self.position).unwrap_or_default())
    }

    /// The text of the whole turn, up to and including this chunk.
    pub fn accumulated_text(&self) -> String {
        self.turn.state().progress.text(0..self.text.end)
    }

    /// The artifact that it adds or updates.
    pub fn artifact(&self) -> Option<&Artifact> {
        self.raw().artifact.as_ref()
    }

    /// The custom state after its patch, if it has one.
    pub fn custom(&self) -> Option<&Value> {
        self.custom.as_ref()
    }
}

impl Parts for Chunk {
    fn parts(&self) -> &[Part] {
        self.raw().parts()
    }

    fn text(&self) -> String {
        self.turn.state().progress.text(self.text.clone())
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

    fn chunk_from(&mut self, logged: Logged) -> Result<Chunk, AgentError> {
        let mut custom = None;
        if let Some(patch) = logged.whole.as_ref().and_then(|whole| whole.custom_patch.as_ref()) {
            let start = || self.turn.base().state().cloned().unwrap_or_default();
            apply_patch(self.custom.get_or_insert_with(start), patch)?;
            custom.clone_from(&self.custom);
        }
        let (position, text) = (self.next, self.text_end..logged.text_end);
        (self.next, self.text_end) = (position + 1, text.end);
        Ok(Chunk { turn: self.turn.clone(), position, text, raw: OnceLock::new(), custom })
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
                Some(logged) => Some(Some(Ok(logged.clone()))),
                None => state.announced_outcome().map(|outcome| outcome.clone().err().map(Err)),
            }
        }));
        let next = next.map(|logged| logged.and_then(|logged| self.chunk_from(logged)));
        self.is_over = !matches!(next, Some(Ok(_)));
        Poll::Ready(next)
    }
}
