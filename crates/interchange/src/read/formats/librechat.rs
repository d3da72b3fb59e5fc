//! LibreChat's export: one conversation, as a flat list or nested in `children`.

use forkline_protocol::{Role, Usage};

use super::openai;
use crate::read::Reason;
use crate::read::chat::{self, Chat, Ending, Node, Parent, arguments, call, reasoning, result};
use crate::read::input::Json;

pub fn read(item: Json) -> Result<Chat, Reason> {
    let options = item.get("options");
    let mut chat = Chat {
        id: item.get("conversationId").name(),
        title: item.get("title").name(),
        system: options.get("promptPrefix").name(),
        ..Chat::default()
    };
    let default_model = options.get("model");
    let roots = chat::message_list(item.get("messagesTree").or(item.get("messages")))?;
    let parent_of = |message: Json| Parent::named(message.get("parentMessageId"));
    let mut stack = Vec::from_iter(roots.into_iter().rev().map(|it| (it, parent_of(it))));
    while let Some((message, parent)) = stack.pop() {
        let children = chat::message_list(message.get("children"))?.into_iter().rev();
        stack.extend(children.map(|child| (child, Parent::Node(chat.nodes.len()))));
        let mut node = Node {
            id: message.get("messageId").name(),
            parent,
            role: if message.get("isCreatedByUser").is_true() { Role::User } else { Role::Model },
            time: message.get("createdAt").time(),
            model: message.get("model").or(default_model).name(),
            ending: ending(message),
            ..Node::default()
        };
        // A question's count is of that message alone, and so is not the turn's input.
        let tokens = message.get("tokenCount").number();
        node.usage = tokens.map(|count| Usage { output_tokens: count as u32, ..Usage::default() });
        add_parts(&mut chat, &mut node, message)?;
        chat.nodes.push(node);
    }
    Ok(chat)
}

fn ending(message: Json) -> Ending {
    match &*message.get("finish_reason").text() {
        _ if message.get("error").is_true() => Ending::Error(message.get("text").text().into()),
        _ if message.get("unfinished").is_true() => Ending::Stopped,
        "incomplete" => Ending::Stopped,
        "length" => Ending::TokenLimit,
        _ => Ending::Whole,
    }
}

fn add_parts(chat: &mut Chat, node: &mut Node, message: Json) -> Result<(), Reason> {
    for block in message.get("content").items() {
        // A block keeps its payload under the name of its type.
        let kind = block.get("type").text();
        let payload = block.get(&kind);
        let text = payload.get("value").or(payload).or(block.get("text")).text();
        match &*kind {
            "think" => node.parts.extend(reasoning(text)),
            "error" => node.ending = Ending::Error(text.into()),
            "image_file" => node.parts.push(chat.missing_image(&payload.get("filename").text())),
            "tool_call" => {
                let (id, function) =
                    (payload.get("id").name(), payload.get("function").or(payload));
                let (name, output) = (function.get("name").text(), function.get("output"));
                let input = arguments(function.get("args").or(function.get("arguments")))?;
                node.parts.push(call(&name, id.clone(), input));
                if !output.is_null() {
                    node.parts.push(result(&name, id, chat::output(output)?));
                }
            }
            _ => node.parts.extend(openai::block(chat, block)?),
        }
    }
    // The text of a reply that failed is its error.
    if !node.has_words() && (node.role == Role::User || !message.get("error").is_true()) {
        node.parts.extend(chat.text(message.get("text"))?);
    }
    for file in message.get("files").items().chain(message.get("attachments").items()) {
        node.parts.push(chat.missing_file(&file.get("filename").text()));
    }
    Ok(())
}
