//! Anthropic's Messages API.

mod messages;
mod stream;

use crate::dialect::{COMMON_IMAGES, Decoder, Dialect, Prompt, object_schema};
use crate::family::{Family, Version};
use crate::history::{MediaSupport, Side};
use crate::json::JsonWriter;
use crate::{ModelConfig, ReasoningEffort};

/// The value of `cache_control`.
pub const CACHE_MARK: &str = r#"{"type":"ephemeral"}"#;
/// Metadata: the signature of a thinking block.
const SIGNATURE: &str = "signature";
/// Metadata: the data of a redacted thinking block.
const REDACTED: &str = "redactedThinking";
const PDF: &str = "application/pdf";

const DEFAULT_MAX_TOKENS: u32 = 32_000;
const MIN_THINKING_BUDGET: u32 = 1024;

/// The dialect of one model.
pub struct Anthropic {
    name: String,
    version: Version,
    window: u32,
}

impl Anthropic {
    pub fn new(name: &str, window: u32) -> Self {
        let version = match Family::of(name) {
            Family::Claude(version) => version,
            // Other servers of this API know the features of this generation.
            _ => (4, 5),
        };
        Self { name: name.to_owned(), version, window }
    }

    fn thinks_adaptively(&self) -> bool {
        self.version >= (4, 6)
    }

    /// Whether a signature holds only after the very prompt that it was made with.
    fn binds_thinking(&self) -> bool {
        self.version >= (5, 0)
    }

    fn max_tokens_ceiling(&self) -> u32 {
        match self.version {
            (..=3, ..5) => 4096,
            (3, 5) => 8192,
            (4, ..=1) if self.name.contains("opus") => 32_000,
            _ if self.thinks_adaptively() => 128_000,
            _ => 64_000,
        }
    }

    fn write_adaptive_thinking(&self, prompt: &Prompt<'_>, json: &mut JsonWriter) {
        let effort = prompt.config.reasoning;
        // A trimmed history, a merge or another system prompt changes what came before a block.
        // These models think unasked, so naming the mode changes nothing else.
        let may_mismatch = self.binds_thinking() && prompt.history.has_own_parts;
        if effort.is_some() || may_mismatch {
            json.key("thinking").object(|json| {
                json.field("type", "adaptive");
                json.optional("display", effort.map(|_| "summarized"));
                if may_mismatch {
                    json.key("block_binding").raw(r#"{"prefix_mismatch_behavior":"drop_block"}"#);
                }
            });
        }
        if let Some(effort) = effort {
            json.key("output_config").object(|json| json.field("effort", effort));
        }
    }
}

fn write_budgeted_thinking(prompt: &Prompt<'_>, json: &mut JsonWriter) {
    let ModelConfig { reasoning: Some(effort), max_output_tokens: Some(limit), .. } =
        *prompt.config
    else {
        return;
    };
    // Thinking cannot be switched on in the middle of a turn that began without it.
    let mut steps = prompt.history.groups().filter(|group| group.side == Side::Model);
    let first_step = steps.find(|group| group.is_in_current_turn);
    if first_step.is_some_and(|step| !messages::is_signed_thinking(&step.items[0])) {
        return;
    }
    let budget = match effort {
        ReasoningEffort::Low => 2048,
        ReasoningEffort::Medium => 8192,
        ReasoningEffort::High => 16_000,
    };
    json.key("thinking").object(|json| {
        json.field("type", "enabled");
        json.field("budget_tokens", (limit / 2).clamp(MIN_THINKING_BUDGET, budget));
    });
}

impl Dialect for Anthropic {
    /// This version of the API refuses every sampling setting, and requires a limit.
    fn accepted_config(&self, config: &ModelConfig, _: bool) -> ModelConfig {
        let default = DEFAULT_MAX_TOKENS.min(self.window.div_ceil(4));
        let limit = config.max_output_tokens.unwrap_or(default).min(self.max_tokens_ceiling());
        let can_think =
            self.thinks_adaptively() || (self.version >= (3, 7) && limit > MIN_THINKING_BUDGET);
        ModelConfig {
            max_output_tokens: Some(limit),
            stop_sequences: config.stop_sequences.clone(),
            reasoning: config.reasoning.filter(|_| can_think),
            ..ModelConfig::default()
        }
    }

    fn media(&self) -> MediaSupport {
        let reads = |kind: &str| COMMON_IMAGES.contains(&kind) || kind == PDF;
        MediaSupport { reads, links: true, in_replies: false, in_results: true }
    }

    fn headers(&self) -> Vec<(&'static str, &'static str)> {
        let mut headers = vec![("anthropic-version", "2026-10-21")];
        if self.binds_thinking() {
            headers.push(("anthropic-beta", "thinking-binding-controls-2026-08-01"));
        }
        headers
    }

    fn write_request(&self, prompt: &Prompt<'_>, json: &mut JsonWriter) {
        json.field("model", &self.name);
        json.field("stream", true);
        json.optional("max_tokens", prompt.config.max_output_tokens);
        json.optional("stop_sequences", prompt.config.stop_sequences.as_ref());
        if self.thinks_adaptively() {
            self.write_adaptive_thinking(prompt, json);
        } else {
            write_budgeted_thinking(prompt, json);
        }
        if !prompt.tools.is_empty() {
            json.key("tools").objects(prompt.tools, |json, tool| {
                json.field("name", &tool.name);
                json.field("description", &tool.description);
                json.field("input_schema", object_schema(tool));
            });
        }
        if let Some(system) = prompt.system {
            json.key("system").objects([system], |json, text| {
                json.field("type", "text");
                json.field("text", text);
                json.key("cache_control").raw(CACHE_MARK);
            });
        }
        messages::write(&prompt.history, json.key("messages"));
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(stream::Events::default())
    }
}
