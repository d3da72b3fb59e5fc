//! The pieces of a rewritten history. They borrow from the stored messages.

use std::borrow::Cow;

use forkline_protocol::JsonObject;
use serde_json::Value;

use crate::json::JsonWriter;

/// Who a piece is from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    User,
    Model,
    Tools,
}

/// One piece of a history.
pub struct Item<'a> {
    pub side: Side,
    pub content: Content<'a>,
    /// The part's metadata, if the model that is being asked made the part.
    pub own: Option<&'a JsonObject>,
}

impl<'a> Item<'a> {
    /// One entry of what the model itself attached to this piece.
    pub fn own(&self, key: &str) -> Option<&'a Value> {
        self.own?.get(key)
    }

    pub fn as_call(&self) -> Option<&Call<'a>> {
        match &self.content {
            Content::Call(call) => Some(call),
            _ => None,
        }
    }

    pub fn as_text(&self) -> Option<&Text<'a>> {
        match &self.content {
            Content::Text(text) => Some(text),
            _ => None,
        }
    }
}

/// What a piece holds.
pub enum Content<'a> {
    /// Never blank, unless it carries a signature.
    Text(Text<'a>),
    Reasoning(&'a str),
    File(File<'a>),
    Call(Box<Call<'a>>),
    Outcome(Box<Outcome<'a>>),
}

/// Text, which is copied as it is stored where that is possible.
pub enum Text<'a> {
    /// A JSON string, with its quotes.
    Encoded(&'a str),
    Plain(Cow<'a, str>),
}

impl Text<'_> {
    pub fn write(&self, json: &mut JsonWriter) {
        match self {
            Self::Encoded(literal) => json.raw(literal),
            Self::Plain(text) => json.value(text),
        }
    }

    pub fn decoded(&self) -> Cow<'_, str> {
        match self {
            Self::Encoded(literal) => Cow::Owned(serde_json::from_str(literal).unwrap_or_default()),
            Self::Plain(text) => Cow::Borrowed(text),
        }
    }

    /// Whether it is empty or all white space. Almost always its first character decides.
    pub fn is_blank(&self) -> bool {
        let may_be_blank = match self {
            Self::Encoded(literal) => {
                literal[1..].starts_with(|c: char| c.is_whitespace() || c == '\\' || c == '"')
            }
            Self::Plain(_) => true,
        };
        may_be_blank && self.decoded().trim_start().is_empty()
    }
}

/// Media that the model can read.
pub struct File<'a> {
    /// Unknown only for a link.
    pub content_type: Option<&'a str>,
    pub url: &'a str,
    /// The content, unless `url` is a link.
    pub base64: Option<&'a str>,
}

/// A tool call. Its outcome is in the next group.
pub struct Call<'a> {
    /// Unique in the request, and fit for every provider.
    pub id: String,
    pub name: &'a str,
    /// Always an object.
    pub input: Cow<'a, Value>,
}

/// What came of a call.
pub struct Outcome<'a> {
    pub id: String,
    pub name: &'a str,
    pub output: Cow<'a, Value>,
    /// False for a call that was left open; `output` then says so.
    pub has_run: bool,
    /// Empty unless the provider takes media in a result.
    pub files: Vec<File<'a>>,
}

impl Outcome<'_> {
    /// The output as text that is never blank.
    pub fn text(&self) -> Cow<'_, str> {
        match self.output.as_str() {
            Some(text) if !text.trim().is_empty() => text.into(),
            _ => self.output.to_string().into(),
        }
    }
}
