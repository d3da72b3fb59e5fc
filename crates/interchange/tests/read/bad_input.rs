use forkline_interchange::ReadLimits;
use serde_json::{Value, json};

use crate::samples::*;
use crate::support::*;

fn between(middle: &str, separator: &str) -> String {
    [&greeting("first").to_string(), middle, &greeting("last").to_string()].join(separator)
}

#[track_caller]
fn assert_costs_only_itself(outcome: &Outcome, words: &str) {
    assert_eq!((outcome.titles(), outcome.failures.len()), (vec!["first", "last"], 1));
    assert!(outcome.failures[0].contains(words), "{:?}", outcome.failures);
}

#[test]
fn a_malformed_conversation_is_named_and_the_others_come_in() {
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let deep =
        format!(r#"{{"chat_messages":[{{"content":[{{"type":"tool_use","input":{deep}}}]}}]}}"#);
    for (middle, words) in [
        (r#"{"title":"Bad","mapping":[]}"#, "\"Bad\" (item 2): its messages are not an object"),
        (r#"{"mapping":{"a":{"message":7}}}"#, "one of its messages is not an object"),
        (r#"{"mapping":{"a":tru}}"#, "its JSON is broken"),
        ("42", "not a conversation"),
        (deep.as_str(), "nested too deeply"),
    ] {
        assert_costs_only_itself(&read(format!("[{}]", between(middle, ","))), words);
    }
}

#[test]
fn a_line_that_breaks_off_anywhere_costs_only_itself() {
    let line =
        json!({"messages": [{"role": "user", "content": "a\\\"b"}, {"role": "user"}]}).to_string();
    for end in 1..line.len() {
        assert_costs_only_itself(&read(between(&line[..end], "\n")), "line 2");
    }
    assert_costs_only_itself(&read(between("oops", "\r\n")), "line 2: it is not JSON");
    assert_costs_only_itself(
        &read(between("{\n \"a\": 1,\n}", "\n")),
        "line 4: its JSON is broken",
    );
}

#[test]
fn a_file_cut_anywhere_gives_the_whole_conversations_and_one_failure() {
    let first = greeting("first").to_string();
    let file = format!("[{first},{}]", greeting("last"));
    for end in first.len() + 1..file.len() - 1 {
        let outcome = read(&file.as_bytes()[..end]);
        assert_eq!((outcome.titles(), outcome.failures.len()), (vec!["first"], 1), "{end}");
        assert!(outcome.failures[0].contains("cut short"));
    }
}

#[test]
fn lone_surrogates_and_bad_bytes_cost_a_character() {
    let outcome = read(b"{\"messages\":[{\"role\":\"user\",\"content\":\"a\\ud83d b\xE9\"}]}");
    assert_eq!(open_line(outcome.only()), "user: a\u{FFFD} b\u{FFFD}");
    assert_eq!(outcome.noted("not UTF-8"), 1);
}

#[test]
fn files_as_editors_and_windows_save_them_read_the_same() {
    let chats = [greeting("t"), openai(), snapshot("a", "", &["Grüß", "dich"])];
    let clean = read(chats.each_ref().map(Value::to_string).join("\n")).records;
    assert_eq!(clean.len(), 3);
    let indented = chats.each_ref().map(|chat| format!("{chat:#}")).join("\n\n");
    let windows = format!("\u{FEFF}{}\r\n", indented.replace('\n', "\r\n"));
    let little = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
    let big = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_be_bytes));
    let flat = Vec::from_iter(format!("{:#}", json!(chats)).lines().map(|it| it.trim().to_owned()));
    for bytes in [windows.into_bytes(), little, big, flat.join("\n").into_bytes()] {
        let outcome = read(bytes);
        assert_eq!((outcome.records, outcome.failures), (clean.clone(), Vec::new()));
    }
}

#[test]
fn an_input_without_conversations_is_refused() {
    for text in ["", "[]", "<html>\n{", r#"{"name":"app"}"#, "[1, 2]"] {
        assert!(refusal(text).contains("holds no conversations"), "{text}");
    }
    assert!(refusal(zip(&[])).contains("holds no conversations"));
}

#[test]
fn a_conversation_past_a_limit_fails_by_itself() {
    let limits = ReadLimits { conversation_bytes: 5000, ..ReadLimits::default() };
    let ids = Vec::from_iter((0..15).map(|index| index.to_string()));
    let mut repeating = vec![("q", "", said("user", &"a".repeat(2000)))];
    repeating.extend(ids.iter().map(|id| (&**id, "q", said("assistant", id))));
    for (middle, words) in [
        (chain("t", &[said("user", &"a".repeat(5000))]), "it is larger than the limit"),
        (with(greeting("t"), json!({"x": vec![0; 200]})), "more JSON values"),
        (chatgpt("t", &repeating), "its branches together are larger"),
    ] {
        let outcome = read_with(between(&middle.to_string(), "\n"), limits).unwrap();
        assert_costs_only_itself(&outcome, words);
    }
}

/// Puts something else in place of one value within `value`.
fn mutate(value: &mut Value, random: &mut fastrand::Rng) {
    let within = match value {
        Value::Array(items) => Vec::from_iter(items),
        Value::Object(fields) => Vec::from_iter(fields.values_mut()),
        _ => Vec::new(),
    };
    match random.choice(within).filter(|_| random.u8(..8) > 0) {
        Some(inner) => mutate(inner, random),
        None => {
            let others = json!([null, true, -1e300, "", "q", "n", "user", "tool", [], [null], {}]);
            *value = random.choice(others.as_array().unwrap()).unwrap().clone();
        }
    }
}

#[test]
fn no_mutation_panics_or_breaks_the_contract_of_a_record() {
    let genkit = snapshot("a", "a", &["a", "b"]);
    let samples = [greeting("t"), claude(), open_webui(), librechat(), openai(), genkit];
    let (mut random, mut records) = (fastrand::Rng::with_seed(7), 0);
    for round in 0..4000 {
        let mut sample = random.choice(&samples).unwrap().clone();
        (0..random.u8(..4)).for_each(|_| mutate(&mut sample, &mut random));
        let mut bytes = sample.to_string().into_bytes();
        if round % 8 == 0 {
            bytes = zip(&[entry("part.zip", zip(&[entry("a.json", bytes)]))]);
        }
        if round % 2 == 0 {
            let at = random.usize(..bytes.len());
            bytes[at] = *random.choice(b"\"\\{}[],:\n\0\xFF").unwrap();
        }
        records += read_with(bytes, ReadLimits::default()).map_or(0, |it| it.records.len());
    }
    assert!(records > 1000, "{records}");
}
