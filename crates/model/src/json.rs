//! Writes and reads JSON without building a tree or copying a string twice.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

/// Appends JSON to one buffer. Unlike serde, it takes encoded JSON without checking it again.
pub struct JsonWriter(Vec<u8>);

impl JsonWriter {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    /// Appends a value that is already JSON.
    pub fn raw(&mut self, json: &str) {
        self.separate();
        self.0.extend_from_slice(json.as_bytes());
    }

    pub fn value(&mut self, value: impl Serialize) {
        self.separate();
        serde_json::to_writer(&mut self.0, &value).expect("strings and JSON values serialize");
    }

    /// Starts a member. `name` must need no escaping.
    pub fn key(&mut self, name: &'static str) -> &mut Self {
        self.raw("\"");
        self.0.extend_from_slice(name.as_bytes());
        self.0.extend_from_slice(b"\":");
        self
    }

    pub fn field(&mut self, name: &'static str, value: impl Serialize) {
        self.key(name).value(value);
    }

    /// Appends a member if it has a value.
    pub fn optional(&mut self, name: &'static str, value: Option<impl Serialize>) {
        if let Some(value) = value {
            self.field(name, value);
        }
    }

    pub fn object(&mut self, members: impl FnOnce(&mut Self)) {
        self.raw("{");
        members(self);
        self.0.push(b'}');
    }

    pub fn array(&mut self, elements: impl FnOnce(&mut Self)) {
        self.raw("[");
        elements(self);
        self.0.push(b']');
    }

    /// Appends an array with one object for each of `items`.
    pub fn objects<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut members: impl FnMut(&mut Self, T),
    ) {
        self.array(|json| {
            items.into_iter().for_each(|item| json.object(|json| members(json, item)));
        });
    }

    fn separate(&mut self) {
        if !matches!(self.0.last(), None | Some(b'{' | b'[' | b':')) {
            self.0.push(b',');
        }
    }
}

/// A string that borrows from its JSON where it can. A bare `Cow` in an `Option` never does.
#[derive(Default, Deserialize)]
pub struct Str<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// The first element of an array, read without allocating a list.
pub struct First<T>(pub Option<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for First<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(None))
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for First<T> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Self, A::Error> {
        let first = elements.next_element()?;
        while first.is_some() && elements.next_element::<IgnoredAny>()?.is_some() {}
        Ok(Self(first))
    }
}

/// Servers write an absent string as `null`, as `""` or not at all.
pub fn nonempty<'a>(text: &'a Option<Str<'_>>) -> Option<&'a str> {
    text.as_deref().filter(|text| !text.is_empty())
}
