//! Drops what a stream repeats when it starts over.

use crate::{AgentStreamChunk, ModelChunk};

/// Lets each piece of a turn through once, though the stream restarts and is cut differently.
///
/// Patches always pass: a stream's first one replaces the whole state, so they cannot add up twice.
#[derive(Debug, Default)]
pub struct Seen {
    /// By message index; the chunk that announces an interrupt has none.
    messages: Vec<(Option<u32>, MessageProgress)>,
    artifacts: Progress,
}

#[derive(Debug, Default)]
struct MessageProgress {
    text: Progress,
    reasoning: Progress,
    other_parts: Progress,
}

#[derive(Debug, Default)]
struct Progress {
    passed: usize,
    in_this_stream: usize,
}

impl Progress {
    /// Counts `amount` more, and returns how much of it was passed on before.
    fn advance(&mut self, amount: usize) -> usize {
        let repeated = (self.passed - self.in_this_stream).min(amount);
        self.in_this_stream += amount;
        self.passed = self.passed.max(self.in_this_stream);
        repeated
    }

    /// Cuts the repeated start off `text`, and returns whether it is worth passing on.
    fn trim(&mut self, text: &mut String) -> bool {
        let repeated = self.advance(text.len());
        if repeated > 0 {
            *text = text.get(text.floor_char_boundary(repeated)..).unwrap_or_default().to_owned();
        }
        repeated == 0 || !text.is_empty()
    }
}

impl Seen {
    /// Notes that the next chunk is the turn's first again.
    pub fn restart(&mut self) {
        self.artifacts.in_this_stream = 0;
        for (_, message) in &mut self.messages {
            for progress in [&mut message.text, &mut message.reasoning, &mut message.other_parts] {
                progress.in_this_stream = 0;
            }
        }
    }

    /// The part of `chunk` that is new, if any is.
    pub fn filter(&mut self, mut chunk: AgentStreamChunk) -> Option<AgentStreamChunk> {
        let is_new = match (&mut chunk.model_chunk, &chunk.artifact) {
            (Some(model_chunk), _) => self.keep_new_parts(model_chunk),
            (None, Some(_)) => self.artifacts.advance(1) == 0,
            (None, None) => true,
        };
        is_new.then_some(chunk)
    }

    /// Cuts what is not new off more text of message `index`. Returns whether to pass it on.
    pub fn keep_new_text(&mut self, index: u32, text: &mut String) -> bool {
        self.message(Some(index)).text.trim(text)
    }

    fn message(&mut self, index: Option<u32>) -> &mut MessageProgress {
        let known = self.messages.iter().rposition(|(known, _)| *known == index);
        let position = known.unwrap_or_else(|| {
            self.messages.push((index, MessageProgress::default()));
            self.messages.len() - 1
        });
        &mut self.messages[position].1
    }

    fn keep_new_parts(&mut self, chunk: &mut ModelChunk) -> bool {
        let message = self.message(chunk.index);
        let was_empty = chunk.content.is_empty();
        chunk.content.retain_mut(|part| match (&mut part.text, &mut part.reasoning) {
            (Some(text), _) => message.text.trim(text),
            (_, Some(reasoning)) => message.reasoning.trim(reasoning),
            _ => message.other_parts.advance(1) == 0,
        });
        was_empty || !chunk.content.is_empty()
    }
}
