use forkline_protocol::SnapshotStatus;
use serde_json::json;

use crate::samples::*;
use crate::support::*;

#[test]
fn a_skipped_system_message_leaves_one_unbroken_line() {
    let said_in_turn =
        [("user", "a"), ("assistant", "b"), ("system", ""), ("user", "c"), ("assistant", "d")];
    let outcome = read_json(&chain("t", &said_in_turn.map(|(role, text)| said(role, text))));
    assert_eq!(branches(outcome.only()), ["user: a | model: b | user: c | model: d"]);
    assert_eq!(outcome.only().snapshots.len(), 2);
}

#[test]
fn every_split_file_is_read_and_replies_take_the_default_model() {
    let file = |index: usize| {
        let chat = with(greeting(&index.to_string()), json!({"default_model_slug": "gpt-5"}));
        entry(&format!("conversations-{index:03}.json"), json!([chat]).to_string())
    };
    let mut entries = Vec::from_iter((0..12).map(file));
    entries.push(entry("conversation_asset_file_names.json", r#"{"file-a.dat": "cat.png"}"#));
    let outcome = read(zip(&entries));
    assert_eq!((outcome.records.len(), outcome.failures.len()), (12, 0));
    for record in &outcome.records {
        assert_eq!(record.snapshots[0].output.provenance.model.as_deref(), Some("openai/gpt-5"));
    }
    assert!(outcome.fractions.is_sorted() && outcome.fractions[0] < 0.1);
    assert_eq!(outcome.fractions.last(), Some(&1.0));
}

#[test]
fn custom_instructions_are_nowhere_in_the_record() {
    let content =
        json!({"content_type": "user_editable_context", "user_profile": "I live in Graz"});
    let context = with(said("user", ""), json!({"content": content}));
    let outcome = read_json(&chain("t", &[context, said("user", "Hi"), said("assistant", "Ho")]));
    assert_eq!(branches(outcome.only()), ["user: Hi | model: Ho"]);
    assert!(!format!("{:?}", outcome.only()).contains("Graz"));
    assert_eq!(outcome.noted("custom instructions"), 1);
}

#[test]
fn a_tool_loop_has_paired_calls_and_shows_its_image() {
    let thoughts = json!({"content_type": "thoughts", "thoughts": [{"content": "Hm"}]});
    let outcome = read_json(&chain(
        "t",
        &[
            said("user", "Draw"),
            with(said("assistant", ""), json!({"content": thoughts})),
            with(said("assistant", r#"{"prompt":"cat"}"#), json!({"recipient": "dalle.text2im"})),
            showing("tool", &["file-service://file-a"]),
            said("tool", "Shown"),
            said("assistant", "A cat"),
        ],
    ));
    let (name, output) = ("dalle_text2im", ["What it made follows.", "Shown"]);
    assert_eq!(
        open_json(outcome.only()),
        json!([
            {"role": "user", "content": [{"text": "Draw"}]},
            {"role": "model", "content": [
                {"reasoning": "Hm"},
                {"toolRequest": {"name": name, "ref": "call_1", "input": {"prompt": "cat"}}}]},
            {"role": "tool", "content": [{"toolResponse": {"name": name, "ref": "call_1", "output": output}}]},
            {"role": "model", "content": [
                {"text": "[Image not imported: file-a]\n\n", "metadata": {"standIn": true}},
                {"text": "A cat"}]},
        ])
    );
}

#[test]
fn a_stopped_reply_is_aborted_and_keeps_its_text_and_times() {
    let stopped =
        json!({"create_time": 9.5, "metadata": {"finish_details": {"type": "interrupted"}}});
    let question = with(said("user", "Go"), json!({"create_time": 2}));
    let outcome = read_json(&chain("t", &[question, with(said("assistant", "On"), stopped)]));
    let snapshot = &outcome.only().snapshots[0];
    assert_eq!(snapshot.output.status(), SnapshotStatus::Aborted);
    assert_eq!((snapshot.created_at, snapshot.updated_at), (Some(2000), Some(9500)));
    assert_eq!(open_line(outcome.only()), "user: Go | model: On");
}

#[test]
fn citations_become_links_and_other_brackets_stay() {
    let marker = "\u{E200}cite\u{E202}turn0\u{E201}";
    let metadata = json!({"metadata": {
        "citations": [{"start_ix": 1, "metadata": {"title": "A", "url": "https://a.example"}}],
        "content_references": [{"matched_text": marker, "alt": "(B)"}],
    }});
    let text = format!("é【1†source】 【注意】 \u{E203}b\u{E204} {marker}【2†source】");
    let outcome = read_json(&chain("t", &[with(said("assistant", &text), metadata)]));
    assert_eq!(open_line(outcome.only()), "model: é ([A](https://a.example)) 【注意】 b (B)");
    assert_eq!(outcome.noted("citation"), 1);
}

#[test]
fn unknown_content_is_kept_and_named() {
    let content = json!({"content_type": "hologram", "rays": 3});
    let outcome =
        read_json(&chain("t", &[with(said("assistant", ""), json!({"content": content}))]));
    let part = &open_json(outcome.only())[0]["content"][0];
    assert_eq!(part["text"], "[Content not imported: hologram]");
    assert_eq!((&part["custom"]["imported"], outcome.noted("unknown type")), (&content, 1));
}
