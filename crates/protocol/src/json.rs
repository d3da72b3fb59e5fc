//! Reads JSON that JavaScript wrote, whose strings need not be Unicode.

use serde::de::DeserializeOwned;
use serde_json::Value;

const ESCAPE_LENGTH: usize = r"\ud83d".len();

/// Parses JSON. An escaped surrogate without its other half, which JavaScript writes for a string
/// that was cut inside an emoji, reads as U+FFFD.
pub fn parse_json<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&without_lone_surrogates(json)))
}

/// Whether `value` has more than `levels` arrays or objects inside one another.
pub fn is_deeper(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(|item| is_deeper(item, levels - 1)),
        Value::Object(fields) => levels == 0 || fields.values().any(|it| is_deeper(it, levels - 1)),
        _ => false,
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
