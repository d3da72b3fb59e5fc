//! Writes a history as messages of content blocks.

use super::{CACHE_MARK, PDF, REDACTED, SIGNATURE};
use crate::history::{Content, File, History, Item, Side, Text};
use crate::json::JsonWriter;

/// The new input is marked for its variants, the reply before it for forks, and the input before
/// that since a mark finds an older entry only within 20 blocks. The system prompt has the fourth.
const MARKED_MESSAGES: usize = 3;

pub fn write(history: &History<'_>, json: &mut JsonWriter) {
    // Results open the user's next message.
    let is_model = |item: &Item| item.side == Side::Model;
    let messages = || history.items.chunk_by(|a, b| is_model(a) == is_model(b));
    let first_marked = messages().count().saturating_sub(MARKED_MESSAGES);
    json.objects(messages().enumerate(), |json, (index, items)| {
        json.key("role").raw(if is_model(&items[0]) { r#""assistant""# } else { r#""user""# });
        // A message may not end with thinking, and thinking cannot be marked.
        let last = items.iter().rposition(is_spoken).unwrap_or(0);
        let blocks = items[..=last].iter().enumerate();
        let blocks = blocks.filter(|(_, item)| is_spoken(item) || is_signed_thinking(item));
        json.key("content").objects(blocks, |json, (block, item)| {
            write_block(item, json);
            if index >= first_marked && block == last {
                json.key("cache_control").raw(CACHE_MARK);
            }
        });
    });
}

fn is_spoken(item: &Item) -> bool {
    !matches!(item.content, Content::Reasoning(_)) && !item.as_text().is_some_and(Text::is_blank)
}

/// A block that was cut short has no signature, and would be refused.
pub fn is_signed_thinking(item: &Item) -> bool {
    matches!(item.content, Content::Reasoning(_))
        && item.own(SIGNATURE).or(item.own(REDACTED)).is_some()
}

fn write_block(item: &Item, json: &mut JsonWriter) {
    match &item.content {
        Content::Text(text) => write_text(text, json),
        Content::Reasoning(_) if let Some(data) = item.own(REDACTED) => {
            json.field("type", "redacted_thinking");
            json.field("data", data);
        }
        Content::Reasoning(thinking) => {
            json.field("type", "thinking");
            json.field("thinking", thinking);
            json.field("signature", item.own(SIGNATURE));
        }
        Content::File(file) => write_file(file, json),
        Content::Call(call) => {
            json.field("type", "tool_use");
            json.field("id", &call.id);
            json.field("name", call.name);
            json.field("input", &call.input);
        }
        Content::Outcome(outcome) => {
            json.field("type", "tool_result");
            json.field("tool_use_id", &outcome.id);
            json.optional("is_error", (!outcome.has_run).then_some(true));
            if outcome.files.is_empty() {
                return json.field("content", outcome.text());
            }
            json.key("content").array(|json| {
                json.object(|json| write_text(&Text::Plain(outcome.text()), json));
                outcome.files.iter().for_each(|file| json.object(|json| write_file(file, json)));
            });
        }
    }
}

fn write_text(text: &Text, json: &mut JsonWriter) {
    json.raw(r#""type":"text""#);
    text.write(json.key("text"));
}

fn write_file(file: &File, json: &mut JsonWriter) {
    json.field("type", if file.content_type == Some(PDF) { "document" } else { "image" });
    json.key("source").object(|json| match file.base64 {
        Some(data) => {
            json.field("type", "base64");
            json.field("media_type", file.content_type);
            json.field("data", data);
        }
        None => {
            json.field("type", "url");
            json.field("url", file.url);
        }
    });
}
