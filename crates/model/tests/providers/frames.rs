//! Events, in the shapes of the makers' TypeScript SDKs: OpenAI's `ChatCompletionChunk`, Google's
//! `GenerateContentResponse` and Anthropic's `RawMessageStreamEvent`.

use serde_json::{Value, json};

pub const DONE: &str = "data: [DONE]\n\n";

pub fn event(data: Value) -> String {
    let name = data["type"].as_str().map(|kind| format!("event: {kind}\n")).unwrap_or_default();
    format!("{name}data: {data}\n\n")
}

fn chunk(delta: Value, finish_reason: Value) -> String {
    let choice = json!({ "index": 0, "delta": delta, "finish_reason": finish_reason });
    event(json!({
        "id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m",
        "choices": [choice], "usage": null,
    }))
}

pub fn delta(delta: Value) -> String {
    chunk(delta, Value::Null)
}

pub fn call_delta(fragment: Value) -> String {
    delta(json!({ "tool_calls": [fragment] }))
}

pub fn finish(reason: &str) -> String {
    chunk(json!({}), reason.into())
}

pub fn candidate(parts: Value, finish_reason: Option<&str>) -> String {
    let mut candidate = json!({ "index": 0, "content": { "role": "model", "parts": parts } });
    if let Some(reason) = finish_reason {
        candidate["finishReason"] = reason.into();
    }
    event(json!({ "candidates": [candidate], "modelVersion": "m", "responseId": "r" }))
}

pub fn message_start() -> String {
    let usage = json!({
        "input_tokens": 3, "cache_read_input_tokens": 100, "cache_creation_input_tokens": 20,
        "output_tokens": 1,
    });
    let message = json!({
        "id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": [],
        "stop_reason": null, "usage": usage,
    });
    event(json!({ "type": "message_start", "message": message }))
}

pub fn block(index: u32, start: Value, deltas: &[Value]) -> String {
    let delta = |it| event(json!({ "type": "content_block_delta", "index": index, "delta": it }));
    event(json!({ "type": "content_block_start", "index": index, "content_block": start }))
        + &deltas.iter().map(delta).collect::<String>()
        + &event(json!({ "type": "content_block_stop", "index": index }))
}

pub fn text_block(index: u32, text: &str) -> String {
    let delta = json!({ "type": "text_delta", "text": text });
    block(index, json!({ "type": "text", "text": "", "citations": null }), &[delta])
}

pub fn tool_block(index: u32, id: &str, input: &str) -> String {
    let delta = json!({ "type": "input_json_delta", "partial_json": input });
    block(index, json!({ "type": "tool_use", "id": id, "name": "weather", "input": {} }), &[delta])
}

pub fn message_end(delta: Value) -> String {
    event(json!({ "type": "message_delta", "delta": delta, "usage": { "output_tokens": 7 } }))
        + &event(json!({ "type": "message_stop" }))
}

/// One of the three APIs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    OpenAi,
    Gemini,
    Anthropic,
}

pub const APIS: [Api; 3] = [Api::OpenAi, Api::Gemini, Api::Anthropic];

impl Api {
    pub fn model(self) -> &'static str {
        match self {
            Self::OpenAi => "openai/gpt-4o",
            Self::Gemini => "googleai/gemini-3-flash-preview",
            Self::Anthropic => "anthropic/claude-sonnet-5-5",
        }
    }

    /// The start of a stream, up to some text.
    pub fn text(self, text: &str) -> String {
        match self {
            Self::OpenAi => delta(json!({ "role": "assistant", "content": text })),
            Self::Gemini => candidate(json!([{ "text": text }]), None),
            Self::Anthropic => message_start() + &text_block(0, text),
        }
    }

    /// The end of a whole stream.
    pub fn stop(self) -> String {
        match self {
            Self::OpenAi => finish("stop") + DONE,
            Self::Gemini => candidate(json!([{ "text": "" }]), Some("STOP")),
            Self::Anthropic => message_end(json!({ "stop_reason": "end_turn" })),
        }
    }

    pub fn error(self, code: u16, message: &str) -> Value {
        match self {
            Self::OpenAi => json!({ "error": { "message": message, "param": null, "code": null } }),
            Self::Gemini => json!({ "error": { "code": code, "message": message } }),
            Self::Anthropic => {
                let kind = if code < 500 { "invalid_request_error" } else { "overloaded_error" };
                json!({ "type": "error", "error": { "type": kind, "message": message } })
            }
        }
    }
}
