//! Decodes the events of a message.

use std::collections::HashMap;

use forkline_protocol::{FinishReason, Part, Usage};
use serde::Deserialize;
use serde_json::Value;

use super::{REDACTED, SIGNATURE};
use crate::dialect::Decoder;
use crate::failure::Failure;
use crate::json::{Str, nonempty};
use crate::reply::Reply;

/// Just the kind, for an event that does not have the shape of any that is known.
#[derive(Deserialize)]
struct Kind {
    r#type: String,
}

/// Every event in one struct: a tagged enum would copy each before it reads it.
#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow)]
    r#type: Str<'a>,
    #[serde(default)]
    index: u32,
    delta: Option<Delta<'a>>,
    content_block: Option<Value>,
    message: Option<Start>,
    usage: Option<Counts>,
}

#[derive(Default, Deserialize)]
struct Delta<'a> {
    #[serde(borrow)]
    text: Option<Str<'a>>,
    thinking: Option<Str<'a>>,
    signature: Option<Str<'a>>,
    partial_json: Option<Str<'a>>,
    stop_reason: Option<Str<'a>>,
    stop_details: Option<Value>,
}

#[derive(Deserialize)]
struct Start {
    usage: Option<Counts>,
}

#[derive(Default, Deserialize)]
struct Counts {
    input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    output_tokens: Option<u32>,
}

#[derive(Clone, Copy)]
enum Block {
    Text,
    Thinking { part: usize },
    Call { call: usize },
    Other,
}

/// The decoder of one response.
#[derive(Default)]
pub struct Events {
    blocks: HashMap<u32, Block>,
    /// `input_tokens` of the API, which leaves out what the cache read and wrote.
    uncached_tokens: u32,
    ending: Option<(FinishReason, String)>,
}

impl Decoder for Events {
    fn event(&mut self, data: &str, reply: &mut Reply<'_>) -> Result<(), Failure> {
        let event: Event = match serde_json::from_str(data) {
            Ok(event) => event,
            Err(error) => return unreadable(data, error),
        };
        let delta = event.delta.unwrap_or_default();
        match &*event.r#type {
            "content_block_delta" => self.delta(event.index, &delta, reply),
            "content_block_start" => {
                self.start(event.index, &event.content_block.unwrap_or_default(), reply);
            }
            "message_start" => self.count(event.message.and_then(|it| it.usage), reply),
            "message_delta" => {
                self.count(event.usage, reply);
                self.ending = ending(&delta).or(self.ending.take());
            }
            "message_stop" => {
                let (reason, word) = self.ending.take().unwrap_or_default();
                reply.end(reason, &word);
                reply.is_closed = true;
            }
            "error" => return Err(Failure::from_body(None, data)),
            _ => {}
        }
        Ok(())
    }
}

/// A new kind of event may use a known field's name for something else.
fn unreadable(data: &str, error: serde_json::Error) -> Result<(), Failure> {
    match serde_json::from_str::<Kind>(data)?.r#type.as_str() {
        "error" => Err(Failure::from_body(None, data)),
        "message_start" | "message_delta" | "message_stop" => Err(error.into()),
        "content_block_start" | "content_block_delta" => Err(error.into()),
        _ => Ok(()),
    }
}

impl Events {
    fn start(&mut self, index: u32, block: &Value, reply: &mut Reply<'_>) {
        let field = |name: &str| block[name].as_str().unwrap_or_default();
        let block = match field("type") {
            "text" => {
                reply.text(field("text"));
                Block::Text
            }
            "thinking" => {
                let part = reply.start(Part::reasoning(""));
                reply.reasoning(field("thinking"));
                if !field("signature").is_empty() {
                    reply.sign(part, SIGNATURE, field("signature"));
                }
                Block::Thinking { part }
            }
            "redacted_thinking" => {
                let part = reply.start(Part::reasoning(""));
                reply.sign(part, REDACTED, field("data"));
                Block::Other
            }
            "tool_use" => {
                let call = reply.start_call();
                reply.extend_call(call, field("id"), field("name"), "");
                Block::Call { call }
            }
            _ => Block::Other,
        };
        reply.count(size_of::<(u32, Block)>());
        self.blocks.insert(index, block);
    }

    fn delta(&mut self, index: u32, delta: &Delta<'_>, reply: &mut Reply<'_>) {
        match self.blocks.get(&index) {
            Some(Block::Text) | None => reply.text(nonempty(&delta.text).unwrap_or_default()),
            Some(&Block::Thinking { part }) => {
                reply.reasoning(nonempty(&delta.thinking).unwrap_or_default());
                if let Some(signature) = nonempty(&delta.signature) {
                    reply.sign(part, SIGNATURE, signature);
                }
            }
            Some(&Block::Call { call }) => {
                reply.extend_call(call, "", "", nonempty(&delta.partial_json).unwrap_or_default());
            }
            Some(Block::Other) => {}
        }
    }

    /// Counts are totals so far, and one that is absent has not changed.
    fn count(&mut self, counts: Option<Counts>, reply: &mut Reply<'_>) {
        let Some(counts) = counts else { return };
        let before = reply.usage.unwrap_or_default();
        self.uncached_tokens = counts.input_tokens.unwrap_or(self.uncached_tokens);
        let read = counts.cache_read_input_tokens.unwrap_or(before.cached_tokens);
        let written = counts.cache_creation_input_tokens.unwrap_or(before.cache_write_tokens);
        reply.usage = Some(Usage {
            input_tokens: self.uncached_tokens.saturating_add(read).saturating_add(written),
            output_tokens: counts.output_tokens.unwrap_or(before.output_tokens),
            cached_tokens: read,
            cache_write_tokens: written,
        });
    }
}

fn ending(delta: &Delta<'_>) -> Option<(FinishReason, String)> {
    let word = nonempty(&delta.stop_reason)?;
    let reason = match word {
        "end_turn" | "stop_sequence" | "tool_use" => FinishReason::Stop,
        "max_tokens" | "model_context_window_exceeded" => FinishReason::Length,
        "refusal" => FinishReason::Blocked,
        _ => FinishReason::Other,
    };
    let details = delta.stop_details.as_ref();
    let why = details.and_then(|it| it["explanation"].as_str().or(it["category"].as_str()));
    Some((reason, why.map_or_else(|| word.to_owned(), |why| format!("{word}: {why}"))))
}
