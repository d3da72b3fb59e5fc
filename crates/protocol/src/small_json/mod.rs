//! JSON for WebAssembly: a serde format that is a fraction of serde_json's size.
//!
//! It reads structs from objects only, has one error type that formats no values, and leaves
//! fractions to JavaScript, which spares the tables for reading and printing floats. In this
//! format, which is not "human readable", bytes stand for JSON that is kept as it was written.

mod read;
mod scan;
#[cfg(test)]
mod tests;
mod write;

use std::fmt::{self, Display};

use serde::de::{self, DeserializeOwned, Expected, Unexpected};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_json::Value;

use self::scan::Scanner;
use self::write::Writer;

/// Parses JSON. An escaped surrogate without its other half reads as U+FFFD.
pub fn parse_json<T: DeserializeOwned>(json: &str) -> Result<T, JsonError> {
    let mut scanner = Scanner::new(json);
    let value = T::deserialize(&mut scanner)?;
    scanner.end().map(|()| value)
}

/// Writes a wire type as JSON.
pub fn to_json(value: &(impl Serialize + ?Sized)) -> String {
    let mut writer = Writer::default();
    let Ok(()) = value.serialize(&mut writer) else { panic!("wire types are JSON") };
    writer.json
}

/// Why JSON could not be read.
#[derive(Debug)]
#[allow(clippy::box_collection, reason = "a thin error keeps every result small")]
pub struct JsonError(Box<String>);

impl JsonError {
    #[cold]
    fn new(message: fmt::Arguments<'_>) -> Self {
        Self(Box::new(message.to_string()))
    }

    fn expected(what: &str) -> Self {
        Self::new(format_args!("expected {what}"))
    }
}

impl Display for JsonError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for JsonError {}

impl ser::Error for JsonError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(format_args!("{message}"))
    }
}

impl de::Error for JsonError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(format_args!("{message}"))
    }

    fn invalid_type(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::new(format_args!("expected {expected}"))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }
}

/// One JSON value on one line, as it was written.
#[derive(Clone, Debug)]
pub struct RawJson(Box<str>);

impl RawJson {
    /// The JSON of a wire type.
    pub fn of(value: &impl Serialize) -> Self {
        Self(to_json(value).into())
    }

    /// The JSON.
    pub fn get(&self) -> &str {
        &self.0
    }
}

impl Serialize for RawJson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            parse_json::<Value>(&self.0).map_err(ser::Error::custom)?.serialize(serializer)
        } else {
            serializer.serialize_bytes(self.0.as_bytes())
        }
    }
}

impl<'de> Deserialize<'de> for RawJson {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            Value::deserialize(deserializer).map(|value| Self::of(&value))
        } else {
            deserializer.deserialize_bytes(RawVisitor)
        }
    }
}

struct RawVisitor;

impl de::Visitor<'_> for RawVisitor {
    type Value = RawJson;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_str<E: de::Error>(self, json: &str) -> Result<RawJson, E> {
        Ok(RawJson(json.into()))
    }

    fn visit_bytes<E: de::Error>(self, json: &[u8]) -> Result<RawJson, E> {
        self.visit_str(&String::from_utf8_lossy(json))
    }
}

#[cfg(target_arch = "wasm32")]
mod float {
    use wasm_bindgen::prelude::*;

    #[wasm_bindgen]
    extern "C" {
        #[wasm_bindgen(js_name = Number)]
        pub(super) fn parse(literal: &str) -> f64;

        #[wasm_bindgen(js_name = String)]
        pub(super) fn print(number: f64) -> String;
    }
}

#[cfg(not(target_arch = "wasm32"))]
mod float {
    pub(super) fn parse(literal: &str) -> f64 {
        literal.parse().unwrap_or(f64::NAN)
    }

    pub(super) fn print(number: f64) -> String {
        number.to_string()
    }
}
