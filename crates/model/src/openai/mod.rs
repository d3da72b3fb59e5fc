//! OpenAI's chat completions, and the servers that imitate them.

mod envelope;
mod messages;
mod stream;
mod think_tags;

use serde_json::json;

use crate::ModelConfig;
use crate::dialect::{COMMON_IMAGES, Decoder, Dialect, Prompt, object_schema};
use crate::family::{self, Family};
use crate::history::MediaSupport;
use crate::json::JsonWriter;
use crate::service::Service;

/// Metadata: OpenRouter's `reasoning_details`, which hold the signatures.
const REASONING_DETAILS: &str = "reasoningDetails";
/// Metadata: the field that reasoning came in, which is the one that takes it back.
const REASONING_FIELD: &str = "reasoningField";

/// The dialect of one model on one kind of server.
pub struct OpenAi {
    service: Service,
    name: String,
    family: Family,
    /// Whether OpenAI's own rules apply: at OpenAI, at Azure, or through a proxy for its models.
    is_strict: bool,
}

impl OpenAi {
    pub fn new(service: Service, name: &str, is_at_openai: bool) -> Self {
        let family = Family::of(name);
        let is_proxied =
            service == Service::OpenAi && matches!(family, Family::Gpt(_) | Family::OSeries);
        let is_strict = is_at_openai || is_proxied || service == Service::Azure;
        Self { service, name: name.to_owned(), family, is_strict }
    }

    /// Whether this API refuses tools unless reasoning is switched off, as it does from GPT-5.4.
    fn tools_exclude_reasoning(&self) -> bool {
        self.is_strict && matches!(self.family, Family::Gpt(version) if version >= (5, 4))
    }

    fn write_settings(&self, prompt: &Prompt<'_>, json: &mut JsonWriter) {
        let config = prompt.config;
        let limit = if self.is_strict { "max_completion_tokens" } else { "max_tokens" };
        json.optional(limit, config.max_output_tokens);
        json.optional("temperature", config.temperature);
        json.optional("top_p", config.top_p);
        json.optional("top_k", config.top_k);
        json.optional("stop", config.stop_sequences.as_ref());
        json.optional("seed", config.seed);
        if !prompt.tools.is_empty() && self.tools_exclude_reasoning() {
            // Leaving it out is not enough: the later models reason unasked.
            return json.field("reasoning_effort", "none");
        }
        if self.service != Service::OpenRouter {
            return json.optional("reasoning_effort", config.reasoning);
        }
        json.optional("reasoning", config.reasoning.map(|effort| json!({ "effort": effort })));
        if matches!(self.family, Family::Claude(_)) {
            json.key("cache_control").raw(crate::anthropic::CACHE_MARK);
        }
    }
}

impl Dialect for OpenAi {
    fn accepted_config(&self, config: &ModelConfig, has_tools: bool) -> ModelConfig {
        let takes_sampling = family::takes_sampling(&self.name);
        let mut config = if takes_sampling { config.clone() } else { config.without_sampling() };
        if !matches!(self.service, Service::OpenRouter | Service::LlamaCpp | Service::Vllm) {
            config.top_k = None;
        }
        match self.family {
            Family::Gpt((..=4, _)) => config.reasoning = None,
            Family::Gpt(_) | Family::OSeries => config.stop_sequences = None,
            _ => {}
        }
        if has_tools && self.tools_exclude_reasoning() {
            config.reasoning = None;
        }
        config
    }

    fn media(&self) -> MediaSupport {
        MediaSupport {
            reads: |content_type| COMMON_IMAGES.contains(&content_type),
            // Such a server would fetch a user's link from inside its own network.
            links: !self.service.is_self_hosted(),
            in_replies: false,
            in_results: false,
        }
    }

    fn write_request(&self, prompt: &Prompt<'_>, json: &mut JsonWriter) {
        json.field("model", &self.name);
        json.field("stream", true);
        json.key("stream_options").raw(r#"{"include_usage":true}"#);
        self.write_settings(prompt, json);
        if !prompt.tools.is_empty() {
            json.key("tools").objects(prompt.tools, |json, tool| {
                json.field("type", "function");
                json.key("function").object(|json| {
                    json.field("name", &tool.name);
                    json.field("description", &tool.description);
                    json.field("parameters", object_schema(tool));
                });
            });
        }
        // OpenRouter supplies the placeholder itself.
        let signs_calls = self.service == Service::OpenAi && self.family.needs_signed_calls();
        json.key("messages").array(|json| messages::write(prompt, signs_calls, json));
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(stream::Chunks::new(!self.is_strict))
    }
}
