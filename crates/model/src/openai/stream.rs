//! Decodes chat completion chunks.

use std::collections::HashMap;

use forkline_protocol::{FinishReason, JsonObject, Part, Usage};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::envelope::Envelope;
use super::think_tags::ThinkTags;
use super::{REASONING_DETAILS, REASONING_FIELD};
use crate::dialect::Decoder;
use crate::failure::{Cause, Failure};
use crate::gemini::THOUGHT_SIGNATURE;
use crate::json::{First, Str, nonempty};
use crate::reply::Reply;

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    choices: Option<First<Choice<'a>>>,
    usage: Option<Box<Counts>>,
    error: Option<IgnoredAny>,
    /// Older vLLM sends an error unwrapped, with `error` here.
    object: Option<Str<'a>>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(borrow)]
    delta: Option<Delta<'a>>,
    finish_reason: Option<Str<'a>>,
    error: Option<Box<Value>>,
}

#[derive(Deserialize)]
struct Delta<'a> {
    #[serde(borrow)]
    content: Option<Str<'a>>,
    refusal: Option<Str<'a>>,
    reasoning: Option<Str<'a>>,
    reasoning_content: Option<Str<'a>>,
    reasoning_details: Option<Vec<JsonObject>>,
    tool_calls: Option<Vec<Fragment<'a>>>,
    extra_content: Option<Box<Value>>,
}

#[derive(Deserialize)]
struct Fragment<'a> {
    index: Option<i64>,
    #[serde(borrow)]
    id: Option<Str<'a>>,
    function: Option<Function<'a>>,
    extra_content: Option<Box<Value>>,
}

#[derive(Default, Deserialize)]
struct Function<'a> {
    #[serde(borrow)]
    name: Option<Str<'a>>,
    /// JSON in a string, though some servers send the object itself.
    arguments: Option<Value>,
}

#[derive(Deserialize)]
struct Counts {
    prompt_tokens: Option<u32>,
    completion_tokens: Option<u32>,
    prompt_tokens_details: Option<CacheCounts>,
}

#[derive(Default, Deserialize)]
struct CacheCounts {
    cached_tokens: Option<u32>,
    cache_write_tokens: Option<u32>,
}

impl Chunk<'_> {
    /// Its text, if it says nothing else.
    fn only_text(&self) -> Option<&str> {
        let choice = self.choices.as_ref()?.0.as_ref().filter(|_| self.usage.is_none())?;
        let Choice { delta: Some(delta), finish_reason: None, error: None } = choice else {
            return None;
        };
        match delta {
            Delta {
                content,
                refusal: None,
                reasoning: None,
                reasoning_content: None,
                reasoning_details: None,
                tool_calls: None,
                extra_content: None,
            } => nonempty(content),
            _ => None,
        }
    }
}

/// The decoder of one response.
#[derive(Default)]
pub struct Chunks {
    envelope: Envelope,
    think_tags: ThinkTags,
    call_by_index: HashMap<i64, usize>,
    call_by_id: HashMap<(Option<i64>, String), usize>,
    refusal: String,
    reasoning_field: Option<&'static str>,
    reasoning_details: Vec<JsonObject>,
    /// A signature of Gemini's that came outside any call.
    signature: Option<String>,
}

impl Decoder for Chunks {
    fn event(&mut self, data: &str, reply: &mut Reply<'_>) -> Result<(), Failure> {
        if data == "[DONE]" {
            reply.is_closed = true;
            return Ok(());
        }
        if let Some(text) = self.envelope.open(data) {
            self.think_tags.feed(&text, reply);
            return Ok(());
        }
        let chunk: Chunk = serde_json::from_str(data)?;
        if chunk.error.is_some() || chunk.object.as_deref() == Some("error") {
            return Err(Failure::from_body(None, data));
        }
        if let Some(text) = chunk.only_text() {
            self.envelope.learn(data, text);
        }
        if let Some(counts) = chunk.usage {
            let cache = counts.prompt_tokens_details.unwrap_or_default();
            reply.usage = Some(Usage {
                input_tokens: counts.prompt_tokens.unwrap_or(0),
                output_tokens: counts.completion_tokens.unwrap_or(0),
                cached_tokens: cache.cached_tokens.unwrap_or(0),
                cache_write_tokens: cache.cache_write_tokens.unwrap_or(0),
            });
        }
        let Some(choice) = chunk.choices.and_then(|first| first.0) else { return Ok(()) };
        if let Some(error) = choice.error {
            return Err(Failure::from_json(None, &error));
        }
        if let Some(delta) = choice.delta {
            self.delta(delta, reply);
        }
        if let Some(word) = nonempty(&choice.finish_reason) {
            let reason = match word {
                "stop" | "tool_calls" | "function_call" => FinishReason::Stop,
                "length" => FinishReason::Length,
                "content_filter" => FinishReason::Blocked,
                "error" => return Err(Failure::new(Cause::Rejected(500), "the reply broke off")),
                _ => FinishReason::Other,
            };
            reply.end(reason, word);
        }
        Ok(())
    }

    fn end(&mut self, reply: &mut Reply<'_>) {
        self.think_tags.end(reply);
        if !self.refusal.is_empty() {
            reply.end(FinishReason::Blocked, &self.refusal);
        }
        if !self.reasoning_details.is_empty() {
            let part = reply.reasoning_part();
            reply.sign(part, REASONING_DETAILS, std::mem::take(&mut self.reasoning_details));
        } else if let Some(field) = self.reasoning_field {
            let part = reply.reasoning_part();
            reply.sign(part, REASONING_FIELD, field);
        }
        if let Some(signature) = self.signature.take() {
            let first_call = reply.calls().first().map(|call| call.part);
            let unsigned = first_call.filter(|part| !reply.is_signed(*part));
            let part = unsigned.unwrap_or_else(|| reply.start(Part::text("")));
            reply.sign(part, THOUGHT_SIGNATURE, signature);
        }
    }
}

impl Chunks {
    pub fn new(expects_think_tags: bool) -> Self {
        let think_tags = expects_think_tags.then(ThinkTags::expected).unwrap_or_default();
        Self { think_tags, ..Self::default() }
    }

    fn delta(&mut self, delta: Delta<'_>, reply: &mut Reply<'_>) {
        // vLLM may send the same reasoning in both fields.
        let fields =
            [("reasoning", &delta.reasoning), ("reasoning_content", &delta.reasoning_content)];
        if let Some((field, reasoning)) =
            fields.into_iter().find_map(|(field, text)| Some((field, nonempty(text)?)))
        {
            self.reasoning_field = Some(field);
            reply.reasoning(reasoning);
        }
        if let Some(content) = nonempty(&delta.content) {
            self.think_tags.feed(content, reply);
        }
        if let Some(refusal) = nonempty(&delta.refusal) {
            reply.count(refusal.len());
            self.refusal.push_str(refusal);
        }
        for detail in delta.reasoning_details.into_iter().flatten() {
            self.reasoning_detail(detail, reply);
        }
        for fragment in delta.tool_calls.into_iter().flatten() {
            self.fragment(fragment, reply);
        }
        if let Some(signature) = signature_in(&delta.extra_content) {
            self.signature = Some(signature.to_owned());
        }
    }

    /// A block's text comes in pieces and its signature last. It must go back as one block.
    fn reasoning_detail(&mut self, detail: JsonObject, reply: &mut Reply<'_>) {
        reply.count(detail.values().map(|value| value.to_string().len()).sum());
        let is_continued = |last: &&mut JsonObject| {
            ["type", "index"].iter().all(|key| last.get(*key) == detail.get(*key))
                && !detail.contains_key("data")
                && last.get("signature").and_then(Value::as_str).is_none_or(str::is_empty)
        };
        let Some(last) = self.reasoning_details.last_mut().filter(is_continued) else {
            reply.count(size_of::<JsonObject>());
            return self.reasoning_details.push(detail);
        };
        for (key, value) in detail {
            match (last.get_mut(&key), value) {
                (Some(Value::String(text)), Value::String(more))
                    if key == "text" || key == "summary" =>
                {
                    text.push_str(&more);
                }
                (_, Value::Null) => {}
                (_, value) => _ = last.insert(key, value),
            }
        }
    }

    fn fragment(&mut self, fragment: Fragment<'_>, reply: &mut Reply<'_>) {
        let function = fragment.function.unwrap_or_default();
        let (id, name) = (fragment.id.unwrap_or_default(), function.name.unwrap_or_default());
        let arguments = match function.arguments {
            Some(Value::String(text)) => text,
            Some(object) => object.to_string(),
            None => String::new(),
        };
        let latest = match fragment.index {
            Some(index) => self.call_by_index.get(&index).copied(),
            None => reply.calls().len().checked_sub(1),
        };
        // Servers leave out `index`, or give every call the same, so an id or a name can start one.
        let continued = latest.filter(|latest| {
            let call = &reply.calls()[*latest];
            let has_other_id = !id.is_empty() && !call.id.is_empty() && *id != call.id;
            let starts_over = call.arguments.ends_with('}') && arguments.starts_with('{');
            let has_other_name = !call.name.is_empty() && (*name != call.name || starts_over);
            !has_other_id && (name.is_empty() || !has_other_name)
        });
        let key = (fragment.index, id.to_owned());
        let known = self.call_by_id.get(&key).copied().filter(|_| name.is_empty());
        let call = continued.or(known).unwrap_or_else(|| reply.start_call());
        self.call_by_id.insert(key, call);
        self.call_by_index.extend(fragment.index.map(|index| (index, call)));
        reply.extend_call(call, &id, &name, &arguments);
        if let Some(signature) = signature_in(&fragment.extra_content) {
            reply.sign(reply.calls()[call].part, THOUGHT_SIGNATURE, signature);
        }
    }
}

fn signature_in(extra_content: &Option<Box<Value>>) -> Option<&str> {
    extra_content.as_ref()?["google"]["thought_signature"].as_str()
}
