//! Turns tokens into text that can be streamed.

use std::sync::Arc;

use tokenizers::Tokenizer;

use crate::error::BoxError;

/// Gives out text once it is sure: whole characters, and nothing that may begin a stop sequence.
pub(crate) struct ReplyText {
    tokenizer: Arc<Tokenizer>,
    stop_sequences: Vec<String>,
    /// The state of [`tokenizers::step_decode_stream`].
    decoder: (Vec<u32>, String, usize),
    held: String,
}

/// What one token added.
#[derive(Debug, Default)]
pub(crate) struct Piece {
    pub text: String,
    /// Whether the reply ends here.
    pub is_last: bool,
}

impl ReplyText {
    pub fn new(tokenizer: Arc<Tokenizer>, mut stop_sequences: Vec<String>) -> Self {
        stop_sequences.retain(|stop| !stop.is_empty());
        Self { tokenizer, stop_sequences, decoder: Default::default(), held: String::new() }
    }

    /// A stop sequence or any special token ends the reply, and is not part of it.
    pub fn push(&mut self, token: u32) -> Result<Piece, BoxError> {
        let added = self.tokenizer.get_added_vocabulary().get_added_tokens_decoder();
        if added.get(&token).is_some_and(|token| token.special) {
            return Ok(Piece { text: self.finish(), is_last: true });
        }
        let (tokens, prefix, index) = &mut self.decoder;
        let text = tokenizers::step_decode_stream(
            &self.tokenizer,
            vec![token],
            true,
            tokens,
            prefix,
            index,
        )?;
        self.held.push_str(&text.unwrap_or_default());

        let stops = || self.stop_sequences.iter();
        if let Some(stop) = stops().filter_map(|stop| self.held.find(stop)).min() {
            self.held.truncate(stop);
            return Ok(Piece { text: self.finish(), is_last: true });
        }
        let sure = (self.held.char_indices().map(|(index, _)| index))
            .find(|&index| stops().any(|stop| stop.starts_with(&self.held[index..])))
            .unwrap_or(self.held.len());
        Ok(Piece { text: self.held.drain(..sure).collect(), is_last: false })
    }

    /// The text that was held back. An unfinished character is dropped.
    pub fn finish(&mut self) -> String {
        std::mem::take(&mut self.held)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tiny_model;

    /// The chunks of `text`, at one token for each byte.
    fn chunks(text: &str, stops: &[&str]) -> Vec<String> {
        let tokenizer = Arc::new(tiny_model::tokenizer());
        let tokens = tokenizer.encode(text, false).unwrap();
        let mut reply = ReplyText::new(tokenizer, stops.iter().map(ToString::to_string).collect());
        let mut chunks = Vec::new();
        for &token in tokens.get_ids() {
            let piece = reply.push(token).unwrap();
            chunks.push(piece.text);
            if piece.is_last {
                break;
            }
        }
        chunks.push(reply.finish());
        chunks.retain(|chunk| !chunk.is_empty());
        chunks
    }

    #[test]
    fn a_character_of_several_tokens_is_never_split() {
        assert_eq!(chunks("aé猫🐈!", &[]), ["a", "é", "猫", "🐈", "!"]);
    }

    #[test]
    fn a_stop_sequence_ends_the_reply_and_none_of_it_is_streamed() {
        assert_eq!(chunks("ab猫猫🐈cd", &["cd", "猫🐈", ""]), ["a", "b", "猫"]);
    }

    #[test]
    fn the_false_start_of_a_stop_sequence_is_given_out_late() {
        assert_eq!(chunks("aENbEN", &["END"]), ["a", "ENb", "EN"]);
    }

    #[test]
    fn a_special_token_ends_the_reply() {
        assert_eq!(chunks("aE<|im_end|>b", &["END"]), ["a", "E"]);
    }
}
