//! ChatGPT's export: `mapping` holds the tree, and its images are files beside it.

use std::collections::HashSet;

use forkline_protocol::{Part, Role};

use super::citations::with_links;
use crate::read::Reason;
use crate::read::chat::{self, Chat, Ending, Node, Parent, call, reasoning, result, words};
use crate::read::input::{Files, Json};

struct Reader<'a, 'f> {
    chat: Chat,
    default_model: Json<'a>,
    files: &'a Files<'f>,
    image_bytes_left: u64,
}

pub fn read(item: Json, files: &Files, image_bytes: u64) -> Result<Chat, Reason> {
    let chat = Chat {
        id: item.get("conversation_id").or(item.get("id")).name(),
        title: item.get("title").name(),
        created_at: item.get("create_time").time(),
        updated_at: item.get("update_time").time(),
        open: item.get("current_node").name(),
        ..Chat::default()
    };
    let default_model = item.get("default_model_slug");
    let mut reader = Reader { chat, default_model, files, image_bytes_left: image_bytes };
    for (id, entry) in chat::message_map(item.get("mapping"))? {
        let node = reader.node(chat::message(entry.get("message"))?)?;
        reader.chat.rank(entry.get("children"));
        let parent = Parent::named(entry.get("parent"));
        reader.chat.nodes.push(Node { id: Some(id), parent, ..node });
    }
    Ok(reader.chat)
}

impl Reader<'_, '_> {
    fn node(&mut self, message: Json) -> Result<Node, Reason> {
        if message.is_null() {
            return Ok(Node::default());
        }
        let (content, metadata) = (message.get("content"), message.get("metadata"));
        let (author, kind) = (message.get("author"), content.get("content_type").text());
        let role = self.chat.role(author.get("role"));
        let time = message.get("create_time").time();
        if role == Role::System
            || kind.ends_with("_editable_context")
            || metadata.get("is_visually_hidden_from_conversation").is_true()
        {
            if kind != "text" || !plain_text(content).trim().is_empty() {
                self.chat.notes.push("hidden context, such as custom instructions, was left out");
            }
            return Ok(Node { time, ..Node::default() });
        }
        let tool = message.get("recipient").name().filter(|name| name != "all");
        let parts = match (&role, &*kind) {
            (Role::Tool, _) => self.tool_result(&author.get("name").text(), content)?,
            (_, "reasoning_recap") => Vec::new(),
            (_, "thoughts") => Vec::from_iter(reasoning(thoughts(content))),
            (Role::Model, _) if tool.is_some() || kind == "code" => {
                let input = chat::parsed_or_text(&plain_text(content));
                vec![call(tool.as_deref().unwrap_or("code"), None, input)]
            }
            (_, "text" | "multimodal_text" | "") => self.said(&role, content, metadata)?,
            _ => vec![self.chat.opaque(&kind, content)?],
        };
        let ending = match &*metadata.get("finish_details").get("type").text() {
            "interrupted" => Ending::Stopped,
            "max_tokens" => Ending::TokenLimit,
            "" if message.get("status").text() == "in_progress" => Ending::Stopped,
            _ => Ending::Whole,
        };
        let slug = metadata.get("model_slug").or(self.default_model);
        let model = slug.name().filter(|_| role == Role::Model).map(|it| format!("openai/{it}"));
        Ok(Node { role, parts, time, model, ending, ..Node::default() })
    }

    /// The parts of a question or an answer.
    fn said(&mut self, role: &Role, content: Json, metadata: Json) -> Result<Vec<Part>, Reason> {
        let listed = content.get("parts");
        if !(listed.is_list() || listed.is_null()) || !(content.is_object() || content.is_null()) {
            return Ok(Vec::from_iter(self.chat.text(listed.or(content))?));
        }
        let mut parts = self.other_parts(content)?;
        let mut text = plain_text(content);
        if *role == Role::Model {
            text = with_links(&text, metadata, &mut self.chat.notes);
        }
        parts.extend(words(text));
        let pointers = listed.items().map(|part| part.get("asset_pointer").text());
        let shown: HashSet<String> = pointers.map(|it| file_id(&it).to_owned()).collect();
        for file in metadata.get("attachments").items() {
            if !shown.contains(&*file.get("id").text()) {
                parts.push(self.chat.missing_file(&file.get("name").text()));
            }
        }
        Ok(parts)
    }

    /// A result, followed by the images that the tool made.
    fn tool_result(&mut self, tool: &str, content: Json) -> Result<Vec<Part>, Reason> {
        let (shown, text) = (self.other_parts(content)?, plain_text(content));
        let output = match &*content.get("content_type").text() {
            "text" | "multimodal_text" | "code" | "execution_output" => {
                match (text.trim().is_empty(), shown.is_empty()) {
                    (true, true) => return Ok(shown),
                    (true, false) => "What it made follows.".into(),
                    (false, _) => text.into(),
                }
            }
            "tether_quote" | "tether_browsing_display" => content.decode()?,
            _ => {
                self.chat.notes.push("a tool's result of an unknown type was kept as data");
                content.decode()?
            }
        };
        Ok([result(tool, None, output)].into_iter().chain(shown).collect())
    }

    /// The parts that [`plain_text`] leaves out.
    fn other_parts(&mut self, content: Json) -> Result<Vec<Part>, Reason> {
        let mut parts = Vec::new();
        for part in content.get("parts").items().filter(|it| !it.is_string() && !it.is_null()) {
            match &*part.get("content_type").text() {
                "audio_transcription" => {}
                "image_asset_pointer" => parts.push(self.image(&part.get("asset_pointer").text())),
                "audio_asset_pointer" | "real_time_user_audio_video_asset_pointer" => {
                    self.chat.notes.push("a recording was left out, and its transcript kept");
                }
                kind => parts.push(self.chat.opaque(kind, part)?),
            }
        }
        Ok(parts)
    }

    fn image(&mut self, pointer: &str) -> Part {
        let name = file_id(pointer);
        let Some(file) = self.files.asset(name) else { return self.chat.missing_image(name) };
        let size = self.files.entries[file].size;
        if size > self.image_bytes_left || self.files.charge(size).is_err() {
            let note = "an image past the limit for one conversation became a placeholder";
            return self.chat.absent("Image", name, note);
        }
        self.image_bytes_left -= size;
        let mut bytes = Vec::new();
        match self.files.read(file, |image| image.read_to_end(&mut bytes)).flatten() {
            Ok(_) => self.chat.image(name, &bytes),
            Err(_) => self.chat.absent("Image", name, "a damaged image became a placeholder"),
        }
    }
}

/// The id in a pointer such as `sediment://file_00a1`.
fn file_id(pointer: &str) -> &str {
    pointer.rsplit('/').next().unwrap_or(pointer)
}

/// The strings and transcripts of `parts`, or else `text`.
fn plain_text(content: Json) -> String {
    let is_transcript = |part: Json| part.get("content_type").text() == "audio_transcription";
    let parts = content.get("parts").items();
    let texts = parts.map(|part| if is_transcript(part) { part.get("text") } else { part });
    let texts = texts.chain([content.get("text")]).map(Json::text).filter(|it| !it.is_empty());
    Vec::from_iter(texts).join("\n")
}

fn thoughts(content: Json) -> String {
    let thoughts = content.get("thoughts").items();
    let texts = thoughts.flat_map(|it| [it.get("summary").text(), it.get("content").text()]);
    Vec::from_iter(texts.filter(|text| !text.is_empty())).join("\n\n")
}
