//! Turns a server's result into a tool's output.

use forkline_agent::ToolOutput;
use forkline_protocol::Part;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use serde_json::{Value, json};

/// The structured content if there is any, and else the text. Files go beside it.
pub(super) fn of_result(result: CallToolResult) -> ToolOutput {
    let (mut texts, mut parts) = (Vec::new(), Vec::new());
    for part in result.content.into_iter().map(part) {
        match part.text {
            Some(text) => texts.push(text),
            None => parts.push(part),
        }
    }
    let text = texts.join("\n");
    let value = match result.structured_content {
        None => Value::String(text),
        Some(value) => {
            if !text.is_empty() && !repeats(&text, &value) {
                parts.insert(0, Part::text(text));
            }
            value
        }
    };
    let value = if result.is_error == Some(true) { of_error(value).value } else { value };
    ToolOutput { value, content: Some(parts).filter(|parts| !parts.is_empty()) }
}

/// Whether `text` is only `structured` again, or one of its fields. Servers send both for the sake
/// of older clients, and a model would be charged for both.
fn repeats(text: &str, structured: &Value) -> bool {
    let parsed = serde_json::from_str::<Value>(text).ok();
    let mut values =
        structured.as_object().into_iter().flat_map(|it| it.values()).chain([structured]);
    values.any(|value| value == text || Some(value) == parsed.as_ref())
}

/// A failure that the model is shown, so that it can try something else.
pub(super) fn of_error(error: impl Into<Value>) -> ToolOutput {
    ToolOutput { value: json!({ "error": error.into() }), content: None }
}

fn part(block: ContentBlock) -> Part {
    let file = |kind: &str, base64: &str| Part::media(format!("data:{kind};base64,{base64}"), kind);
    match block {
        ContentBlock::Text(text) => Part::text(text.text),
        ContentBlock::Image(image) => file(&image.mime_type, &image.data),
        ContentBlock::Audio(audio) => file(&audio.mime_type, &audio.data),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => Part::text(text),
            ResourceContents::BlobResourceContents { mime_type, blob, .. } => {
                file(mime_type.as_deref().unwrap_or("application/octet-stream"), &blob)
            }
            other => Part::text(json!(other).to_string()),
        },
        // Such as a link to a resource, whose JSON a model reads well enough.
        other => Part::text(json!(other).to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_beside_structured_content_is_kept_only_if_it_adds_something() {
        let beside = |text: &str| {
            let content = json!([{ "type": "text", "text": text }]);
            let result = json!({ "content": content, "structuredContent": { "result": "rain" } });
            of_result(serde_json::from_value(result).unwrap()).content
        };
        assert_eq!(beside(r#"{ "result": "rain" }"#), None);
        assert_eq!(beside("rain"), None);
        assert_eq!(beside("As of noon."), Some(vec![Part::text("As of noon.")]));
    }
}
