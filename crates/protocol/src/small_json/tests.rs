//! serde_json is the reference.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{RawJson, parse_json, to_json};
use crate::{AgentInit, Base, FanEntry, FanRequest, Message, Part, Usage};

fn values() -> impl Strategy<Value = Value> {
    let text = || {
        let odd = prop::sample::select(&['"', '\\', '\n', '\u{1f}', '[', '{', 'é', '😀'][..]);
        let character = prop_oneof![any::<char>(), odd, Just('a')];
        prop::collection::vec(character, 0..24).prop_map(String::from_iter)
    };
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn assert_reads_as_reference(json: &str) {
    assert_eq!(parse_json::<Value>(json).ok(), crate::parse_json::<Value>(json).ok(), "{json}");
    let raw = parse_json::<RawJson>(json).ok();
    let reference = serde_json::from_str::<crate::RawJson>(json).ok();
    assert_eq!(raw.as_ref().map(RawJson::get), reference.as_ref().map(|it| it.get()), "{json}");
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(1), ..Config::default() })]

    #[test]
    fn what_one_writes_the_other_reads(value in values()) {
        prop_assert_eq!(&serde_json::from_str::<Value>(&to_json(&value)).unwrap(), &value);
        let mut ascii = Vec::new();
        crate::write_ascii_json(&mut ascii, &value);
        for json in [format!("{value}"), format!("{value:#}"), String::from_utf8(ascii).unwrap()] {
            prop_assert_eq!(&parse_json::<Value>(&json).unwrap(), &value);
            assert_reads_as_reference(&json);
        }
    }

    #[test]
    fn damaged_json_is_accepted_or_refused_alike(value in values(), place: prop::sample::Index) {
        let json = value.to_string();
        let (before, after) = json.split_at(json.floor_char_boundary(place.index(json.len())));
        let after_next = after.get(1..).unwrap_or_default();
        for piece in ["", "\"", "\\", r"\ud83d", r"\u+123", ",", ":", "]", "}", "0", "-", ".", "e", "\n", "\0"] {
            for rest in ["", after, after_next] {
                assert_reads_as_reference(&format!("{before}{piece}{rest}"));
            }
        }
    }
}

#[test]
fn edge_cases_read_as_in_the_reference() {
    let nested = |levels: usize| "[".repeat(levels) + &"]".repeat(levels);
    let numbers =
        "-0 01 1. 1E+2 1e999 -9223372036854775808 -9223372036854775809 18446744073709551616";
    let others = [r#""\ude00\ud83d\ud83d\ude00\/\b\f""#, "[1,]", r#"{"a":1,}"#, "nul", "", "1 2"];
    numbers.split(' ').chain(others).for_each(assert_reads_as_reference);
    [127, 128, 100_000].map(nested).iter().for_each(|json| assert_reads_as_reference(json));
}

#[test]
fn wire_types_are_written_and_read_as_in_the_reference() {
    let message = Message::new(Default::default(), vec![Part::text("a").with_meta("b", 1.5)]);
    let entries =
        [Base::Root, Base::After("id".into())].map(|base| FanEntry { base, ..Default::default() });
    let request =
        FanRequest { input: Some(message.into()), entries: entries.into(), ..Default::default() };
    let json = to_json(&(&request, 'x'));
    assert_eq!(json, serde_json::to_string(&(&request, 'x')).unwrap());
    assert_eq!(parse_json::<(FanRequest, char)>(&json).unwrap(), (request, 'x'));
}

#[test]
fn raw_json_passes_through_unchanged_and_is_a_value_to_other_formats() {
    #[derive(Serialize, Deserialize)]
    struct Holder {
        raw: RawJson,
    }
    let json = r#"{"raw":{"a":"\ud83d", "b": 1.50}}"#;
    let holder: Holder = parse_json(json).unwrap();
    assert_eq!(to_json(&holder), json);
    let value = serde_json::to_value(&holder).unwrap();
    assert_eq!(value, json!({"raw": {"a": "\u{fffd}", "b": 1.5}}));
    let holder: Holder = serde_json::from_value(value).unwrap();
    assert_eq!(holder.raw.get(), "{\"a\":\"\u{fffd}\",\"b\":1.5}");
}

#[test]
fn an_error_says_what_was_expected() {
    let init = |json| parse_json::<AgentInit>(json).unwrap_err().to_string();
    assert_eq!(init("[]"), "expected an object");
    assert_eq!(init(r#"{"snapshotId":7}"#), "expected a string");
    assert!(init(r#"{"snapshotID":"a"}"#).starts_with("unknown field `snapshotID`"));
    let usage = parse_json::<Usage>(r#"{"inputTokens":-1}"#);
    assert_eq!(usage.unwrap_err().to_string(), "expected u32");
}
