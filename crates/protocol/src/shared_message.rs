//! A message kept as JSON, so that moving a history is copying bytes.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Message, Part, RawJson, Role, parse_json};

/// An immutable [`Message`] that is cheap to clone and to serialize.
///
/// It dereferences to the message, which is parsed on first use. JSON from a foreign server that
/// is no message at all reads as one `data` part holding that JSON.
#[derive(Clone)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct SharedMessage(#[cfg_attr(feature = "ts", ts(as = "Message"))] Arc<Inner>);

struct Inner {
    json: RawJson,
    parsed: OnceLock<Box<Message>>,
    /// The role, and where the text starts, if it is one text part and nothing else.
    plain: OnceLock<Option<(Role, usize)>>,
    #[cfg(target_arch = "wasm32")]
    companion: OnceLock<Box<dyn std::any::Any + Send + Sync>>,
}

const USER_TEXT: &str = r#"{"role":"user","content":[{"text":"#;
const MODEL_TEXT: &str = r#"{"role":"model","content":[{"text":"#;
const TEXT_END: &str = "}]}";

impl SharedMessage {
    fn from_raw(json: RawJson) -> Self {
        Self(Arc::new(Inner {
            json,
            parsed: OnceLock::new(),
            plain: OnceLock::new(),
            #[cfg(target_arch = "wasm32")]
            companion: OnceLock::new(),
        }))
    }

    /// The message as JSON.
    pub fn json(&self) -> &str {
        self.0.json.get()
    }

    /// Whether both are clones of one message, rather than merely equal.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// A place for the message's JavaScript object, which then lives exactly as long as it does.
    #[cfg(target_arch = "wasm32")]
    pub fn companion(&self) -> &OnceLock<Box<dyn std::any::Any + Send + Sync>> {
        &self.0.companion
    }

    /// For a user or model message that is one text part and nothing else: its role, and the text
    /// as a JSON string with its quotes. Providers copy that into a request without parsing it.
    pub fn plain_text(&self) -> Option<(Role, &str)> {
        let (json, (role, start)) = (self.json(), self.plain()?);
        Some((role.clone(), &json[*start..json.len() - TEXT_END.len()]))
    }

    fn plain(&self) -> Option<&(Role, usize)> {
        let find = || {
            let (role, head) = match self.json().starts_with(USER_TEXT) {
                true => (Role::User, USER_TEXT),
                false => (Role::Model, MODEL_TEXT),
            };
            let literal = self.json().strip_prefix(head)?.strip_suffix(TEXT_END)?;
            let is_one_text =
                literal.starts_with('"') && serde_json::from_str::<IgnoredAny>(literal).is_ok();
            is_one_text.then_some((role, head.len()))
        };
        self.0.plain.get_or_init(find).as_ref()
    }

    /// Who the message is from, without parsing it where that can be avoided.
    pub fn role(&self) -> Role {
        match self.0.plain.get() {
            Some(Some((role, _))) => role.clone(),
            _ => self.leading_role().unwrap_or_else(|| self.deref().role.clone()),
        }
    }

    fn leading_role(&self) -> Option<Role> {
        let (role, _) = self.json().strip_prefix(r#"{"role":""#)?.split_once('"')?;
        (!role.contains('\\')).then(|| role.into())
    }

    /// An owned copy. Unlike dereferencing, it leaves no parsed copy behind.
    pub fn to_message(&self) -> Message {
        parse_json(self.json()).unwrap_or_else(|_| {
            let data = parse_json(self.json()).ok();
            let role = self.leading_role().unwrap_or_default();
            Message::new(role, vec![Part { data, ..Part::default() }])
        })
    }

    /// The start of its text, on one line. It is empty unless a user or a model said it.
    pub fn preview(&self) -> String {
        const CHARS: usize = 60;
        let is_said = matches!(self.role(), Role::User | Role::Model);
        let text = if is_said { self.to_message().text() } else { String::new() };
        let spaced = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars()));
        let mut characters = spaced.skip(1).filter(|character| !character.is_control());
        let mut preview: String = characters.by_ref().take(CHARS).collect();
        preview.extend(characters.next().map(|_| '…'));
        preview
    }
}

impl From<&Message> for SharedMessage {
    fn from(message: &Message) -> Self {
        Self::from_raw(RawJson::of(message))
    }
}

impl From<Message> for SharedMessage {
    fn from(message: Message) -> Self {
        Self::from(&message)
    }
}

impl Deref for SharedMessage {
    type Target = Message;

    fn deref(&self) -> &Message {
        self.0.parsed.get_or_init(|| Box::new(self.to_message()))
    }
}

impl PartialEq for SharedMessage {
    fn eq(&self, other: &Self) -> bool {
        self.is_same(other) || self.json() == other.json() || **self == **other
    }
}

impl fmt::Debug for SharedMessage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.json())
    }
}

impl Serialize for SharedMessage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.json.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SharedMessage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        RawJson::deserialize(deserializer).map(Self::from_raw)
    }
}
