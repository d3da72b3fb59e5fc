//! Lines of OpenAI messages, as used for fine-tuning.

use forkline_protocol::{Part, Role};

use crate::read::Reason;
use crate::read::chat::{self, Chat, Node, arguments, call, reasoning, result, words};
use crate::read::input::Json;

pub fn read(item: Json) -> Result<Chat, Reason> {
    let mut chat = Chat { title: item.get("title").name(), ..Chat::default() };
    if item.get("tools").items().next().is_some() {
        chat.notes.push("the definitions of its tools were left out");
    }
    let model = item.get("model");
    for message in chat::message_list(item.get("messages"))? {
        if !message.has("role") {
            return Err("one of its messages has no role");
        }
        let role = chat.role(message.get("role"));
        let parts = parts(&mut chat, &role, message)?;
        let model = model.name().filter(|_| role == Role::Model);
        chat.nodes.push(Node { parent: chat.previous(), role, parts, model, ..Node::default() });
    }
    Ok(chat)
}

/// The parts of a message of the Chat Completions API.
pub fn parts(chat: &mut Chat, role: &Role, message: Json) -> Result<Vec<Part>, Reason> {
    if *role == Role::Tool {
        let (name, output) = (message.get("name").text(), chat::output(message.get("content"))?);
        return Ok(vec![result(&name, message.get("tool_call_id").name(), output)]);
    }
    let mut parts = Vec::from_iter(reasoning(message.get("reasoning_content").text()));
    parts.extend(content(chat, message.get("content"))?);
    parts.extend(words(message.get("refusal").text()));
    let calls =
        message.get("tool_calls").items().map(|it| (it.get("id").name(), it.get("function")));
    let older_call = Some((None, message.get("function_call"))).filter(|(_, it)| it.is_object());
    for (id, function) in calls.chain(older_call) {
        parts.push(call(&function.get("name").text(), id, arguments(function.get("arguments"))?));
    }
    Ok(parts)
}

/// The parts of a string, or of a list of blocks.
pub fn content(chat: &mut Chat, content: Json) -> Result<Vec<Part>, Reason> {
    if !content.is_list() {
        return Ok(Vec::from_iter(chat.text(content)?));
    }
    content.items().filter_map(|it| block(chat, it).transpose()).collect()
}

/// The part for one block.
pub fn block(chat: &mut Chat, block: Json) -> Result<Option<Part>, Reason> {
    match &*block.get("type").text() {
        _ if !block.is_object() => chat.text(block),
        "text" | "input_text" | "output_text" => {
            chat.text(block.get("text").get("value").or(block.get("text")))
        }
        "refusal" => chat.text(block.get("refusal")),
        "image_url" | "input_image" => {
            let image = block.get("image_url");
            Ok(Some(chat.image_at(&image.get("url").or(image).text())))
        }
        kind => chat.opaque(kind, block).map(Some),
    }
}
