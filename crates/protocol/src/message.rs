//! Messages and their parts.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::JsonObject;
use crate::tolerant::{null_as_default, open_enum};

open_enum! {
    /// Who a message is from.
    Role {
        /// The agent's instructions.
        System = "system",
        /// The person, or the calling program.
        User = "user",
        /// The model.
        #[default]
        Model = "model",
        /// The results of tool calls.
        Tool = "tool",
    }
}

/// One message of a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Message {
    /// Who it is from.
    #[serde(default)]
    pub role: Role,
    /// What it holds, in order.
    #[serde(default, deserialize_with = "null_as_default")]
    pub content: Vec<Part>,
    /// Free-form data about the message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<JsonObject>,
}

impl Message {
    /// A message without metadata.
    pub fn new(role: Role, content: Vec<Part>) -> Self {
        Self { role, content, metadata: None }
    }

    /// A text message from the user.
    pub fn user(text: impl Into<String>) -> Self {
        Self::new(Role::User, vec![Part::text(text)])
    }

    /// A text message from the model.
    pub fn model(text: impl Into<String>) -> Self {
        Self::new(Role::Model, vec![Part::text(text)])
    }

    /// The text parts, joined.
    pub fn text(&self) -> String {
        self.content.text()
    }

    /// Adds a streamed part. Text joins the text before it, and reasoning the reasoning, unless
    /// either carries more than that, such as a signature.
    pub fn append(&mut self, part: Part) {
        if let Some(last) = self.content.last_mut().filter(|last| last.is_bare() && part.is_bare())
            && let (Some(so_far), Some(more), ..) | (.., Some(so_far), Some(more)) =
                (&mut last.text, &part.text, &mut last.reasoning, &part.reasoning)
        {
            so_far.push_str(more);
        } else {
            self.content.push(part);
        }
    }
}

/// One piece of a message: at most one of `text`, `reasoning`, `media`, `resource`,
/// `tool_request` and `tool_response`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Part {
    /// Text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The model's thinking, which is not part of its answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    /// An image or other file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub media: Option<Media>,
    /// A reference to a resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<Resource>,
    /// A call of a tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_request: Option<Box<ToolRequest>>,
    /// The result of a call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_response: Option<Box<ToolResponse>>,
    /// Structured data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
    /// Free-form data about the part, such as an interrupt or a signature.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<JsonObject>,
    /// Free-form data of a provider.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub custom: Option<JsonObject>,
}

impl Part {
    /// A text part.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// A reasoning part.
    pub fn reasoning(reasoning: impl Into<String>) -> Self {
        Self { reasoning: Some(reasoning.into()), ..Self::default() }
    }

    /// A media part; `url` may be a `data:` URL.
    pub fn media(url: impl Into<String>, content_type: impl Into<String>) -> Self {
        let media = Media { url: url.into(), content_type: Some(content_type.into()) };
        Self { media: Some(media), ..Self::default() }
    }

    /// One entry of the metadata.
    pub fn meta(&self, key: &str) -> Option<&Value> {
        self.metadata.as_ref()?.get(key)
    }

    /// This part with one more entry in its metadata.
    pub fn with_meta(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.metadata.get_or_insert_default().insert(key.to_owned(), value.into());
        self
    }

    /// What a paused tool call says about its pause: `true` or an object. `None` if not paused.
    pub fn interrupt(&self) -> Option<&Value> {
        self.tool_request.as_ref()?;
        self.meta("interrupt").filter(|value| !matches!(value, Value::Null | Value::Bool(false)))
    }

    fn is_bare(&self) -> bool {
        self.metadata.is_none() && self.custom.is_none() && self.data.is_none()
    }
}

impl From<ToolRequest> for Part {
    fn from(request: ToolRequest) -> Self {
        Self { tool_request: Some(Box::new(request)), ..Self::default() }
    }
}

impl From<ToolResponse> for Part {
    fn from(response: ToolResponse) -> Self {
        Self { tool_response: Some(Box::new(response)), ..Self::default() }
    }
}

/// Reads a list of parts by kind.
pub trait Parts {
    /// The parts.
    fn parts(&self) -> &[Part];

    /// The text parts, joined.
    fn text(&self) -> String {
        self.parts().iter().filter_map(|part| part.text.as_deref()).collect()
    }

    /// The reasoning parts, joined.
    fn reasoning(&self) -> String {
        self.parts().iter().filter_map(|part| part.reasoning.as_deref()).collect()
    }

    /// The first media part.
    fn media(&self) -> Option<&Media> {
        self.parts().iter().find_map(|part| part.media.as_ref())
    }

    /// The first data part.
    fn data(&self) -> Option<&Value> {
        self.parts().iter().find_map(|part| part.data.as_ref())
    }

    /// The parts that call a tool.
    fn tool_requests(&self) -> Vec<&Part> {
        self.parts().iter().filter(|part| part.tool_request.is_some()).collect()
    }
}

impl Parts for [Part] {
    fn parts(&self) -> &[Part] {
        self
    }
}

/// An image or other file, by URL.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Media {
    /// Where it is; a `data:` URL holds the bytes themselves.
    #[serde(default)]
    pub url: String,
    /// Its MIME type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
}

/// A reference to a resource.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Resource {
    /// Its URI.
    #[serde(default)]
    pub uri: String,
}

/// A model's call of a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct ToolRequest {
    /// The tool's name.
    #[serde(default)]
    pub name: String,
    /// Pairs the call with its result.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// The arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Value>,
    /// Whether more of the call is still to be streamed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partial: Option<bool>,
}

impl ToolRequest {
    /// The result of this call.
    pub fn response(&self, output: Value) -> ToolResponse {
        let (name, reference) = (self.name.clone(), self.reference.clone());
        ToolResponse { name, reference, output: Some(output), content: None }
    }
}

/// The result of a tool call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct ToolResponse {
    /// The tool's name.
    #[serde(default)]
    pub name: String,
    /// The `reference` of the call.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// What the tool returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
    /// Further parts, such as images.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<Vec<Part>>,
}

/// A document that a turn produced beside its reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Artifact {
    /// A later artifact of the same name replaces this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// What it holds.
    #[serde(default, deserialize_with = "null_as_default")]
    pub parts: Vec<Part>,
    /// Free-form data about the artifact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<JsonObject>,
}

impl Artifact {
    /// A named artifact of one text part.
    pub fn text(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: Some(name.into()), parts: vec![Part::text(text)], metadata: None }
    }

    /// Replaces the artifact of the same name in place, or else appends this one.
    pub fn put_into(self, artifacts: &mut Vec<Artifact>) {
        match artifacts.iter_mut().find(|other| self.name.is_some() && other.name == self.name) {
            Some(same_name) => *same_name = self,
            None => artifacts.push(self),
        }
    }
}
