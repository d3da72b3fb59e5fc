//! What an agent needs from a language model.

use async_trait::async_trait;
use forkline_protocol::{ApiError, FinishReason, Loading, Message, Part, SharedMessage, Usage};
use serde_json::Value;

use crate::ModelConfig;

/// A language model.
#[async_trait]
pub trait Model: Send + Sync + 'static {
    /// The name that clients choose it by, as `provider/name`.
    fn name(&self) -> &str;

    /// What it can do.
    fn capabilities(&self) -> Capabilities;

    /// Generates one message, and passes it to `sink` as it arrives.
    ///
    /// Dropping the future cancels the call. A stream that is cut short is an error, never a
    /// shorter reply. Clients see the error, so it holds no key and nothing of the prompt.
    async fn generate(
        &self,
        request: ModelRequest<'_>,
        sink: &mut dyn Sink,
    ) -> Result<ModelResponse, ApiError>;

    /// The settings of `config` that this model would be sent, in a request with or without tools.
    fn accepted_config(&self, config: &ModelConfig, _has_tools: bool) -> ModelConfig {
        config.clone()
    }

    /// How far it is from being ready, while it is not.
    fn loading(&self) -> Option<Loading> {
        None
    }
}

/// What a model can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// How many tokens the prompt and the reply may have together.
    pub window: u32,
    /// Whether it reads images.
    pub images: bool,
    /// Whether it calls tools.
    pub tools: bool,
}

/// One call of a model.
#[derive(Clone, Copy, Debug)]
pub struct ModelRequest<'a> {
    /// Whose conversation it is. A model that caches prompts must not share them between owners,
    /// since token counts and timing would show what is cached. It is never sent to a provider.
    pub owner: &'a str,
    /// The agent's instructions.
    pub system: Option<&'a str>,
    /// The whole history. The model leaves out what its window cannot hold.
    pub messages: &'a [SharedMessage],
    /// The tools that the model may call.
    pub tools: &'a [ToolDefinition],
    /// The settings.
    pub config: &'a ModelConfig,
}

/// A tool, as a model is told of it.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolDefinition {
    /// Its name.
    pub name: String,
    /// What it does, and when to use it.
    pub description: String,
    /// The JSON Schema of its input.
    pub input_schema: Value,
}

/// Takes a reply as it is generated. No method blocks.
///
/// The text and the reasoning passed here, each joined, equal those of the final message.
pub trait Sink: Send {
    /// More text.
    fn text(&mut self, text: &str);

    /// More reasoning.
    fn reasoning(&mut self, reasoning: &str);

    /// One chunk of whole parts, such as tool calls or images.
    fn parts(&mut self, parts: Vec<Part>);
}

/// A whole reply.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelResponse {
    /// The message, with any signatures in the metadata of its parts.
    pub message: Message,
    /// Why it ended. A reply that calls tools ends with `Stop`.
    pub finish_reason: FinishReason,
    /// The provider's own word for a `Blocked` or `Other` ending.
    pub finish_message: Option<String>,
    /// Tokens, if the provider counted them.
    pub usage: Option<Usage>,
    /// How many of the oldest messages were left out to fit the window.
    pub omitted_messages: u32,
}
