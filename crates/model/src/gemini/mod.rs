//! Google's Gemini API.

mod stream;

use serde_json::{Value, json};

use crate::dialect::{Decoder, Dialect, Prompt, object_schema};
use crate::family::{self, Family};
use crate::history::{Content, File, Group, MediaSupport, Side};
use crate::json::JsonWriter;
use crate::{ModelConfig, ReasoningEffort};

/// Metadata: a part's signature, under the key that Genkit uses.
pub const THOUGHT_SIGNATURE: &str = "thoughtSignature";
/// What Google takes in place of the signature of a call that another model made.
pub const PLACEHOLDER_SIGNATURE: &str = "skip_thought_signature_validator";

const FILE_TYPES: [&str; 7] = [
    "image/png",
    "image/jpeg",
    "image/webp",
    "image/heic",
    "image/heif",
    "application/pdf",
    "text/plain",
];

/// The dialect of one model.
pub struct Gemini {
    family: Family,
    takes_sampling: bool,
}

impl Gemini {
    pub fn new(name: &str) -> Self {
        Self { family: Family::of(name), takes_sampling: family::takes_sampling(name) }
    }

    fn write_settings(&self, config: &ModelConfig, json: &mut JsonWriter) {
        json.optional("maxOutputTokens", config.max_output_tokens);
        json.optional("temperature", config.temperature);
        json.optional("topP", config.top_p);
        json.optional("topK", config.top_k);
        json.optional("stopSequences", config.stop_sequences.as_ref());
        json.optional("seed", config.seed.map(u32::cast_signed));
        let thinking = config.reasoning.map(|effort| {
            let (level, budget) = match effort {
                ReasoningEffort::Low => ("LOW", 1024),
                ReasoningEffort::Medium => ("MEDIUM", 8192),
                ReasoningEffort::High => ("HIGH", 24_576),
            };
            match self.family {
                Family::Gemini((2, _)) => {
                    json!({ "includeThoughts": true, "thinkingBudget": budget })
                }
                _ => json!({ "includeThoughts": true, "thinkingLevel": level }),
            }
        });
        json.optional("thinkingConfig", thinking);
    }

    fn write_content(&self, group: &Group, json: &mut JsonWriter) {
        json.key("role").raw(if group.side == Side::Model { r#""model""# } else { r#""user""# });
        let mut needs_signature = group.is_in_current_turn && self.family.needs_signed_calls();
        let items = group.items.iter().map(|item| (item, item.own(THOUGHT_SIGNATURE)));
        // An unsigned thought is only a summary for people.
        let items = items.filter(|(item, signature)| {
            signature.is_some() || !matches!(item.content, Content::Reasoning(_))
        });
        json.key("parts").objects(items, |json, (item, signature)| {
            write_part(&item.content, json);
            let is_checked = item.as_call().is_some() && std::mem::take(&mut needs_signature);
            let placeholder = is_checked.then_some(PLACEHOLDER_SIGNATURE);
            json.optional("thoughtSignature", signature.and_then(Value::as_str).or(placeholder));
        });
    }
}

impl Dialect for Gemini {
    fn accepted_config(&self, config: &ModelConfig, _: bool) -> ModelConfig {
        let config = if self.takes_sampling { config.clone() } else { config.without_sampling() };
        let thinks = matches!(self.family, Family::Gemini(version) if version >= (2, 5));
        ModelConfig { reasoning: config.reasoning.filter(|_| thinks), ..config }
    }

    fn media(&self) -> MediaSupport {
        let reads = |kind: &str| {
            FILE_TYPES.contains(&kind) || kind.starts_with("audio/") || kind.starts_with("video/")
        };
        MediaSupport { reads, links: true, in_replies: true, in_results: false }
    }

    fn write_request(&self, prompt: &Prompt<'_>, json: &mut JsonWriter) {
        if *prompt.config != ModelConfig::default() {
            json.key("generationConfig").object(|json| self.write_settings(prompt.config, json));
        }
        if let Some(system) = prompt.system {
            json.key("systemInstruction").object(|json| {
                json.key("parts").objects([system], |json, text| json.field("text", text));
            });
        }
        if !prompt.tools.is_empty() {
            json.key("tools").objects([prompt.tools], |json, tools| {
                json.key("functionDeclarations").objects(tools, |json, tool| {
                    json.field("name", &tool.name);
                    json.field("description", &tool.description);
                    json.field("parametersJsonSchema", object_schema(tool));
                });
            });
        }
        let groups = prompt.history.groups();
        json.key("contents").objects(groups, |json, group| self.write_content(&group, json));
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(stream::Responses)
    }
}

fn write_part(content: &Content, json: &mut JsonWriter) {
    match content {
        Content::Text(text) => text.write(json.key("text")),
        Content::Reasoning(reasoning) => {
            json.field("text", reasoning);
            json.field("thought", true);
        }
        Content::File(File { content_type, url, base64 }) => {
            let (kind, field) =
                if base64.is_some() { ("inlineData", "data") } else { ("fileData", "fileUri") };
            json.key(kind).object(|json| {
                json.optional("mimeType", *content_type);
                json.field(field, base64.unwrap_or(url));
            });
        }
        Content::Call(call) => json.key("functionCall").object(|json| {
            json.field("id", &call.id);
            json.field("name", call.name);
            json.field("args", &call.input);
        }),
        Content::Outcome(outcome) => json.key("functionResponse").object(|json| {
            json.field("id", &outcome.id);
            json.field("name", outcome.name);
            let field = if outcome.has_run { "output" } else { "error" };
            json.key("response").object(|json| json.field(field, &outcome.output));
        }),
    }
}
