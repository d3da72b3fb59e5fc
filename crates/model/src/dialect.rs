//! What differs between providers' APIs.

use serde_json::Value;

use crate::failure::Failure;
use crate::history::{History, MediaSupport};
use crate::json::JsonWriter;
use crate::reply::Reply;
use crate::{ModelConfig, ToolDefinition};

/// The image types that OpenAI and Anthropic read.
pub const COMMON_IMAGES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/// One API, as spoken to one model.
pub trait Dialect: Send + Sync {
    /// `config` as it is sent. Applying this twice changes nothing more.
    fn accepted_config(&self, config: &ModelConfig, has_tools: bool) -> ModelConfig;

    /// The media that the API takes.
    fn media(&self) -> MediaSupport;

    /// Headers for every request, apart from the key.
    fn headers(&self) -> Vec<(&'static str, &'static str)> {
        Vec::new()
    }

    /// Writes the members of the request body.
    fn write_request(&self, prompt: &Prompt<'_>, json: &mut JsonWriter);

    /// A decoder for one response.
    fn decoder(&self) -> Box<dyn Decoder>;
}

/// Turns the events of one response into a reply.
pub trait Decoder: Send {
    /// Takes the data of one event.
    fn event(&mut self, data: &str, reply: &mut Reply<'_>) -> Result<(), Failure>;

    /// Adds what was held until the stream was whole.
    fn end(&mut self, _reply: &mut Reply<'_>) {}
}

/// A request that is ready to be written: nothing in it is empty, unpaired or refused.
pub struct Prompt<'a> {
    pub system: Option<&'a str>,
    pub history: History<'a>,
    pub tools: &'a [ToolDefinition],
    pub config: &'a ModelConfig,
}

/// A tool's schema as an object's, which is the only kind that providers take.
pub fn object_schema(tool: &ToolDefinition) -> Value {
    let mut schema = tool.input_schema.as_object().cloned().unwrap_or_default();
    schema.remove("$schema");
    // A tool without input has the schema `true`, `{}` or `{"type":"null"}`.
    if schema.get("type").is_none_or(|kind| kind == "null") {
        schema.insert("type".to_owned(), "object".into());
    }
    schema.entry("properties").or_insert_with(|| Value::Object(Default::default()));
    schema.into()
}
