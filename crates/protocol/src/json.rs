//! Reading and writing JSON.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
pub use serde_json::Error as JsonError;
use serde_json::value::RawValue;

const ESCAPE_LENGTH: usize = r"\ud83d".len();

/// Parses JSON. An escaped surrogate without its other half, which JavaScript writes for a string
/// that was cut inside an emoji, reads as U+FFFD.
pub fn parse_json<T: DeserializeOwned>(json: &str) -> Result<T, JsonError> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&without_lone_surrogates(json)))
}

/// Writes a wire type as JSON.
pub fn to_json(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("wire types are JSON")
}

/// One JSON value on one line, as it was written.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct RawJson(Box<RawValue>);

impl RawJson {
    /// The JSON of a wire type.
    pub fn of(value: &impl Serialize) -> Self {
        Self(serde_json::value::to_raw_value(value).expect("wire types are JSON"))
    }

    /// The JSON.
    pub fn get(&self) -> &str {
        self.0.get()
    }
}

impl<'de> Deserialize<'de> for RawJson {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        if memchr::memchr2(b'\n', b'\r', json.get().as_bytes()).is_none() {
            return Ok(Self(json));
        }
        // A frame is one line. In JSON, a line break can only be space between tokens.
        let line = RawValue::from_string(json.get().replace(['\n', '\r'], ""));
        line.map(Self).map_err(serde::de::Error::custom)
    }
}

fn without_lone_surrogates(mut rest: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok();
    let mut json = String::with_capacity(rest.len());
    while let Some(backslash) = rest.find('\\') {
        let (before, escape) = rest.split_at(backslash);
        let (length, is_lone) = match (unit(escape), escape.get(ESCAPE_LENGTH..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (2 * ESCAPE_LENGTH, false),
            (Some(0xD800..=0xDFFF), _) => (ESCAPE_LENGTH, true),
            _ => (if escape.starts_with(r"\\") { 2 } else { 1 }, false),
        };
        json.push_str(before);
        json.push_str(if is_lone { r"\ufffd" } else { &escape[..length] });
        rest = &escape[length..];
    }
    json + rest
}

#[cfg(test)]
mod tests {
    use super::parse_json;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let json = r#""\ude00 \ud83d\ud83d\ude00 \\ud83d é\n\ud83d""#;
        assert_eq!(parse_json::<String>(json).unwrap(), "\u{fffd} \u{fffd}😀 \\ud83d é\n\u{fffd}");
    }

    #[test]
    fn broken_json_is_still_an_error() {
        for json in [r#""\ud83"#, r#""\"#, r#""\é""#, r#""\ud8é""#] {
            assert!(parse_json::<String>(json).is_err(), "{json}");
        }
    }
}
