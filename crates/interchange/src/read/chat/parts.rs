//! Makes the parts of imported messages.

use base64::prelude::{BASE64_STANDARD, Engine};
use forkline_protocol::{
    JsonObject, Message, Part, ToolRequest, ToolResponse, is_deeper, parse_json,
};
use serde_json::Value;

use super::Chat;
use crate::read::Reason;
use crate::read::input::Json;

/// Marks, in its metadata, text that stands in for an image, a file or unknown content.
const STAND_IN: &str = "standIn";
const MAX_ARGUMENT_DEPTH: usize = 64;
const MAX_ARGUMENT_BYTES: usize = 1 << 20;

/// A text part, unless `text` is blank.
pub fn words(text: impl Into<String>) -> Option<Part> {
    Some(text.into()).filter(|text| !text.trim().is_empty()).map(Part::text)
}

/// A reasoning part, unless `text` is blank.
pub fn reasoning(text: impl Into<String>) -> Option<Part> {
    words(text)?.text.map(Part::reasoning)
}

/// Whether `part` is text that a person or a model wrote.
pub fn is_words(part: &Part) -> bool {
    part.text.is_some() && !is_stand_in(part)
}

fn is_stand_in(part: &Part) -> bool {
    part.meta(STAND_IN).is_some()
}

fn stand_in(text: String) -> Part {
    Part::text(text).with_meta(STAND_IN, true)
}

/// Adds `part` to `message`. Text parts are shown joined, so a stand-in gets a paragraph.
pub fn append(message: &mut Message, mut part: Part) {
    if let Some(last) = message.content.last_mut().filter(|last| last.text.is_some()) {
        if is_stand_in(&part) {
            part.text.get_or_insert_default().insert_str(0, "\n\n");
        } else if is_stand_in(last) && part.text.is_some() {
            last.text.get_or_insert_default().push_str("\n\n");
        }
    }
    message.append(part);
}

/// A call of a tool.
pub fn call(name: &str, reference: Option<String>, input: Value) -> Part {
    let input = Some(input).filter(|input| !input.is_null());
    ToolRequest { name: name.to_owned(), reference, input, partial: None }.into()
}

/// The result of a call. Its name and its reference may be unknown.
pub fn result(name: &str, reference: Option<String>, output: Value) -> Part {
    ToolResponse { name: name.to_owned(), reference, output: Some(output), content: None }.into()
}

/// The value that `text` is the JSON of, or else `text`.
pub fn parsed_or_text(text: &str) -> Value {
    let parsed = (text.len() <= MAX_ARGUMENT_BYTES).then(|| parse_json(text).ok()).flatten();
    parsed.filter(|value| !is_deeper(value, MAX_ARGUMENT_DEPTH)).unwrap_or_else(|| text.into())
}

/// The arguments of a call, which may be JSON within a string.
pub fn arguments(value: Json) -> Result<Value, Reason> {
    if value.is_string() { Ok(parsed_or_text(&value.text())) } else { value.decode() }
}

/// What a tool returned. A list of nothing but text blocks becomes their text.
pub fn output(value: Json) -> Result<Value, Reason> {
    let is_text = |block: Json| block.get("type").text().ends_with("text");
    if value.is_list() && value.items().all(is_text) {
        return Ok(Vec::from_iter(value.items().map(|it| it.get("text").text())).join("\n").into());
    }
    value.decode()
}

/// A document's text, which the model saw.
pub fn document(name: &str, text: &str) -> Part {
    stand_in(format!("[File: {name}]\n{text}"))
}

impl Chat {
    /// An image, if `bytes` are of a type that models read, or else a stand-in.
    pub fn image(&mut self, name: &str, bytes: &[u8]) -> Part {
        let kind = match bytes {
            [0x89, b'P', b'N', b'G', ..] => "image/png",
            [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
            [b'G', b'I', b'F', b'8', ..] => "image/gif",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
            _ => {
                let note = "an image that is not PNG, JPEG, GIF or WebP became a placeholder";
                return self.absent("Image", name, note);
            }
        };
        let mut url = format!("data:{kind};base64,");
        BASE64_STANDARD.encode_string(bytes, &mut url);
        Part::media(url, kind)
    }

    /// The image in a `data:` URL. A link becomes text: once dead, it would fail every later turn.
    pub fn image_at(&mut self, url: &str) -> Part {
        match url.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
            Some((kind, data)) => {
                self.image(kind, &BASE64_STANDARD.decode(data).unwrap_or_default())
            }
            None => self.missing_image(url),
        }
    }

    /// Stands in for an image that the export only names.
    pub fn missing_image(&mut self, name: &str) -> Part {
        self.absent("Image", name, "an image that is not in the export became a placeholder")
    }

    /// Stands in for an attachment that is not an image, or of which only the name is known.
    pub fn missing_file(&mut self, name: &str) -> Part {
        self.absent("File", name, "an attached file became a placeholder with its name")
    }

    /// Stands in for something of this `kind` that is not imported.
    pub fn absent(&mut self, kind: &str, name: &str, note: Reason) -> Part {
        self.notes.push(note);
        let colon = if name.is_empty() { "" } else { ": " };
        stand_in(format!("[{kind} not imported{colon}{name}]"))
    }

    /// Stands in for content of an unknown type, and keeps it where no model is sent it.
    pub fn opaque(&mut self, kind: &str, content: Json) -> Result<Part, Reason> {
        let note = "content of an unknown type was kept as data, behind a placeholder";
        let custom = JsonObject::from_iter([("imported".to_owned(), content.decode()?)]);
        Ok(Part { custom: Some(custom), ..self.absent("Content", kind, note) })
    }

    /// The part for a field that should be text.
    pub fn text(&mut self, value: Json) -> Result<Option<Part>, Reason> {
        if value.is_string() || value.is_null() {
            return Ok(words(value.text()));
        }
        self.opaque("", value).map(Some)
    }
}
