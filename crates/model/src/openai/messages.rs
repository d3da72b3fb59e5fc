//! Writes a history as chat messages.

use serde_json::{Value, json};

use super::{REASONING_DETAILS, REASONING_FIELD};
use crate::dialect::Prompt;
use crate::gemini::{PLACEHOLDER_SIGNATURE, THOUGHT_SIGNATURE};
use crate::history::{Content, Group, Item, Side};
use crate::json::JsonWriter;

/// Writes the elements of `messages`. `signs_calls` is for Gemini behind this API.
pub fn write(prompt: &Prompt<'_>, signs_calls: bool, json: &mut JsonWriter) {
    if let Some(system) = prompt.system {
        json.object(|json| {
            json.field("role", "system");
            json.field("content", system);
        });
    }
    for group in prompt.history.groups() {
        match group.side {
            Side::User => json.object(|json| write_user(group.items, json)),
            Side::Model => json.object(|json| write_assistant(&group, signs_calls, json)),
            Side::Tools => group.items.iter().for_each(|item| write_result(item, json)),
        }
    }
}

fn write_user(items: &[Item], json: &mut JsonWriter) {
    json.raw(r#""role":"user""#);
    if items.iter().all(|item| item.as_text().is_some()) {
        return write_text(items, json);
    }
    json.key("content").objects(items, |json, item| match &item.content {
        Content::File(file) => {
            json.field("type", "image_url");
            json.key("image_url").object(|json| match file.content_type.zip(file.base64) {
                Some((kind, data)) => json.field("url", format_args!("data:{kind};base64,{data}")),
                None => json.field("url", file.url),
            });
        }
        Content::Text(text) => {
            json.field("type", "text");
            text.write(json.key("text"));
        }
        _ => unreachable!("the user's side holds only text and files"),
    });
}

/// Writes the text as one string, which every server takes.
fn write_text(items: &[Item], json: &mut JsonWriter) {
    let texts = || items.iter().filter_map(Item::as_text).filter(|text| !text.is_blank());
    let mut first_two = texts();
    match (first_two.next(), first_two.next()) {
        (None, _) => json.key("content").raw("null"),
        (Some(only), None) => only.write(json.key("content")),
        _ => json.field("content", texts().map(|it| it.decoded()).collect::<Vec<_>>().join("\n\n")),
    }
}

fn write_assistant(group: &Group, signs_calls: bool, json: &mut JsonWriter) {
    json.raw(r#""role":"assistant""#);
    write_text(group.items, json);
    let calls = || group.items.iter().filter_map(|item| Some((item, item.as_call()?)));
    let has_calls = calls().next().is_some();
    if has_calls {
        let placeholder = Value::from(PLACEHOLDER_SIGNATURE);
        let mut placeholder = (signs_calls && group.is_in_current_turn).then_some(&placeholder);
        json.key("tool_calls").objects(calls(), |json, (item, call)| {
            json.field("id", &call.id);
            json.field("type", "function");
            json.key("function").object(|json| {
                json.field("name", call.name);
                json.field("arguments", call.input.to_string());
            });
            write_signature(item.own(THOUGHT_SIGNATURE).or(placeholder.take()), json);
        });
    }
    let mut texts = group.items.iter().filter(|item| item.as_text().is_some());
    write_signature(texts.find_map(|item| item.own(THOUGHT_SIGNATURE)), json);
    write_reasoning(group.items, has_calls, json);
}

fn write_signature(signature: Option<&Value>, json: &mut JsonWriter) {
    let extra = signature.map(|signature| json!({ "google": { "thought_signature": signature } }));
    json.optional("extra_content", extra);
}

/// Unsigned reasoning goes back only with the calls that it led to: some servers require it
/// there, and elsewhere they drop it.
fn write_reasoning(items: &[Item], has_calls: bool, json: &mut JsonWriter) {
    let own = |key| items.iter().find_map(|item| item.own(key));
    if let Some(details) = own(REASONING_DETAILS) {
        json.field("reasoning_details", details);
    } else if has_calls && let Some(field) = own(REASONING_FIELD) {
        let reasoning = items.iter().filter_map(|item| match item.content {
            Content::Reasoning(reasoning) => Some(reasoning),
            _ => None,
        });
        let field = if field == "reasoning" { "reasoning" } else { "reasoning_content" };
        json.field(field, reasoning.collect::<String>());
    }
}

fn write_result(item: &Item, json: &mut JsonWriter) {
    if let Content::Outcome(outcome) = &item.content {
        json.object(|json| {
            json.field("role", "tool");
            json.field("tool_call_id", &outcome.id);
            json.field("content", outcome.text());
        });
    }
}
