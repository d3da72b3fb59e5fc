//! Claude's export: a list of messages, with parent links only in newer files.

use forkline_protocol::{Part, Role};

use super::ant_tags;
use crate::read::Reason;
use crate::read::chat::{self, Chat, Node, Parent, call, document, is_words, reasoning, result};
use crate::read::input::Json;

const PARENT: &str = "parent_message_uuid";

pub fn read(item: Json) -> Result<Chat, Reason> {
    let mut chat = Chat {
        id: item.get("uuid").name(),
        title: item.get("name").name(),
        created_at: item.get("created_at").time(),
        updated_at: item.get("updated_at").time(),
        open: item.get("current_leaf_message_uuid").name(),
        ..Chat::default()
    };
    let mut messages = chat::message_list(item.get("chat_messages"))?;
    let has_links = messages.iter().any(|message| !message.get(PARENT).is_null());
    if !has_links {
        messages = by_time(messages);
    }
    let model = item.get("model");
    for message in messages {
        let is_linked = has_links && message.has(PARENT);
        let mut node = Node {
            id: message.get("uuid").name(),
            parent: if is_linked { Parent::named(message.get(PARENT)) } else { chat.previous() },
            role: chat.role(message.get("sender")),
            time: message.get("created_at").time(),
            ..Node::default()
        };
        node.model = model.name().filter(|_| node.role == Role::Model);
        add_parts(&mut chat, &mut node, message)?;
        chat.nodes.push(node);
    }
    Ok(chat)
}

/// The list can be out of order, and a prompt can have the time of its reply.
fn by_time(messages: Vec<Json>) -> Vec<Json> {
    let mut last = None;
    let mut timed = Vec::from_iter(messages.into_iter().map(|message| {
        last = message.get("created_at").time().or(last);
        (last, message)
    }));
    timed.sort_by_key(|(time, _)| *time);
    // Of more than two with one time, the file's order is all that is known.
    for pair in timed.chunk_by_mut(|a, b| a.0.is_some() && a.0 == b.0).filter(|it| it.len() == 2) {
        pair.sort_by_key(|(_, message)| message.get("sender").text() != "human");
    }
    timed.into_iter().map(|(_, message)| message).collect()
}

fn add_parts(chat: &mut Chat, node: &mut Node, message: Json) -> Result<(), Reason> {
    let content = message.get("content");
    for block in content.items().filter(|block| !block.is_null()) {
        node.parts.extend(part(chat, block)?);
    }
    if !node.has_words() {
        let text = message.get("text");
        node.parts.extend(chat.text(if content.is_list() { text } else { text.or(content) })?);
    }
    if node.role == Role::Model {
        let untagged = |part: Part| match &part.text {
            Some(text) if is_words(&part) => ant_tags::parts(text),
            _ => vec![part],
        };
        node.parts = std::mem::take(&mut node.parts).into_iter().flat_map(untagged).collect();
    }
    for file in message.get("attachments").items().chain(message.get("files").items()) {
        let (name, text) = (file.get("file_name").text(), file.get("extracted_content").text());
        node.parts.push(if text.is_empty() {
            chat.missing_file(&name)
        } else {
            document(&name, &text)
        });
    }
    Ok(())
}

fn part(chat: &mut Chat, block: Json) -> Result<Option<Part>, Reason> {
    let name = block.get("name").text();
    Ok(match &*block.get("type").text() {
        "text" => {
            let citations = block.get("citations").items();
            chat.notes.extend(citations.map(|_| "the source of a citation was left out"));
            chat.text(block.get("text"))?
        }
        "thinking" => reasoning(block.get("thinking").text()),
        "tool_use" => Some(call(&name, block.get("id").name(), block.get("input").decode()?)),
        "tool_result" => {
            let mut output = chat::output(block.get("content"))?;
            if block.get("is_error").is_true() {
                output = serde_json::json!({ "error": output });
            }
            Some(result(&name, block.get("tool_use_id").name(), output))
        }
        "token_budget" => None,
        kind => Some(chat.opaque(kind, block)?),
    })
}
