//! Open WebUI's export: `history.messages` holds the tree.

use forkline_protocol::{Part, Role, Usage};

use super::{details, openai};
use crate::read::Reason;
use crate::read::chat::{self, Chat, Ending, Node, Parent, arguments, call, reasoning, result};
use crate::read::input::Json;

pub fn is_chat(item: Json) -> bool {
    let body = item.get("chat");
    body.has("history") || body.has("messages") || item.get("history").has("messages")
}

pub fn read(item: Json) -> Result<Chat, Reason> {
    let body = item.get("chat").or(item);
    let history = body.get("history");
    let mut chat = Chat {
        title: item.get("title").or(body.get("title")).name(),
        created_at: item.get("created_at").or(body.get("timestamp")).time(),
        updated_at: item.get("updated_at").time(),
        system: body.get("params").get("system").or(body.get("system")).name(),
        open: history.get("currentId").name(),
        ..Chat::default()
    };
    for (id, message) in chat::message_map(history.get("messages"))? {
        add(&mut chat, message, Some(id), &|| Parent::named(message.get("parentId")))?;
    }
    if chat.nodes.is_empty() {
        let mut previous = None;
        for message in chat::message_list(body.get("messages"))? {
            let parent = previous.replace(chat.nodes.len());
            let parent = || parent.map_or(Parent::Nothing, Parent::Node);
            add(&mut chat, message, message.get("id").name(), &parent)?;
        }
    }
    // A chat that was saved by itself has no id, but its first message keeps one.
    let roots = chat.nodes.iter().filter(|node| matches!(node.parent, Parent::Nothing));
    let first_id = roots.min_by_key(|node| (node.time, &node.id)).and_then(|node| node.id.clone());
    chat.id = item.get("id").or(body.get("id")).name().or(first_id);
    Ok(chat)
}

fn add(
    chat: &mut Chat,
    message: Json,
    id: Option<String>,
    parent: &dyn Fn() -> Parent,
) -> Result<(), Reason> {
    let role = chat.role(message.get("role"));
    let (time, merged) = (message.get("timestamp").time(), message.get("merged").get("content"));
    let merged = Node {
        id: id.as_ref().map(|id| format!("{id}/merged")),
        parent: parent(),
        parts: details::parts(&merged.text()),
        time,
        ..Node::default()
    };
    let node = Node {
        id,
        parent: parent(),
        parts: parts(chat, &role, message)?,
        role,
        time,
        model: message.get("selectedModelId").or(message.get("model")).name(),
        usage: usage(message.get("usage").or(message.get("info"))),
        ending: ending(message),
    };
    chat.rank(message.get("childrenIds"));
    chat.notes
        .extend(message.get("sources").items().map(|_| "the source of a citation was left out"));
    if !message.get("annotation").get("rating").is_null() {
        chat.notes.push("the rating of a reply was left out");
    }
    chat.nodes.push(node);
    chat.nodes.extend(Some(merged).filter(|merged| !merged.parts.is_empty()));
    Ok(())
}

fn parts(chat: &mut Chat, role: &Role, message: Json) -> Result<Vec<Part>, Reason> {
    let mut parts = Vec::new();
    for item in message.get("output").items() {
        parts.extend(output_parts(chat, item)?);
    }
    let content = message.get("content");
    if parts.is_empty() {
        let may_have_details = *role == Role::Model && content.is_string();
        parts = match may_have_details {
            true => details::parts(&content.text()),
            false => openai::parts(chat, role, message)?,
        };
    }
    for file in message.get("files").items() {
        let url = file.get("url").text();
        let is_image = file.get("type").text() == "image" || url.starts_with("data:image/");
        let name = file.get("name").text();
        let text = file.get("file").get("data").get("content").text();
        parts.push(match (is_image, text.is_empty()) {
            (true, _) => chat.image_at(&url),
            (false, true) => chat.missing_file(&name),
            (false, false) => chat::document(&name, &text),
        });
    }
    Ok(parts)
}

/// The parts of an item of the Responses API, which newer replies hold.
fn output_parts(chat: &mut Chat, item: Json) -> Result<Vec<Part>, Reason> {
    let (name, id) = (item.get("name").text(), item.get("call_id").name());
    Ok(match &*item.get("type").text() {
        "message" => openai::content(chat, item.get("content"))?,
        "reasoning" => {
            let blocks = item.get("summary").items().chain(item.get("content").items());
            let texts = Vec::from_iter(blocks.map(|block| block.get("text").text()));
            Vec::from_iter(reasoning(texts.join("\n\n")))
        }
        "function_call" => vec![call(&name, id, arguments(item.get("arguments"))?)],
        "function_call_output" => vec![result(&name, id, chat::output(item.get("output"))?)],
        kind => vec![chat.opaque(kind, item)?],
    })
}

fn usage(counts: Json) -> Option<Usage> {
    let count = |keys: [&str; 3]| keys.into_iter().find_map(|key| counts.get(key).number());
    let input = count(["prompt_tokens", "input_tokens", "prompt_eval_count"]);
    let output = count(["completion_tokens", "output_tokens", "eval_count"]);
    let cached = counts.get("prompt_tokens_details").get("cached_tokens").number();
    let [input_tokens, output_tokens, cached_tokens] =
        [input, output, cached].map(|count| count.unwrap_or_default() as u32);
    input.or(output).map(|_| Usage {
        input_tokens,
        output_tokens,
        cached_tokens,
        ..Usage::default()
    })
}

fn ending(message: Json) -> Ending {
    let error = message.get("error");
    if error.is_true() || error.is_object() || error.name().is_some() {
        let detail = error.get("content").or(error);
        Ending::Error(detail.get("message").or(detail).text().into())
    } else if message.get("done").bool() == Some(false) {
        Ending::Stopped
    } else {
        Ending::Whole
    }
}
