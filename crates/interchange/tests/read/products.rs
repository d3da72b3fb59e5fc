use forkline_protocol::SnapshotStatus::{Aborted, Completed, Failed};
use serde_json::json;

use crate::samples::*;
use crate::support::*;

#[test]
fn each_format_is_told_from_its_content() {
    let chats = [greeting("t"), claude(), open_webui(), librechat(), openai()];
    let formats = ["ChatGPT", "Claude", "Open WebUI", "LibreChat", "OpenAI messages"];
    assert_eq!(read_json(&json!(chats)).formats, formats);
    assert_eq!(read_json(&json!({"a": [1], "conversations": chats, "z": [2]})).formats, formats);
}

#[test]
fn claude_opens_at_its_newest_leaf_with_its_tool_loop_and_documents() {
    let outcome = read_json(&json!([{"uuid": "shell", "name": ""}, claude()]));
    let question = "user: Add these\n\n[File: n.txt]\n1 2\n\n[File not imported: shot.png]";
    assert_eq!(branches(outcome.only())[0], format!("{question} | model: Four"));
    assert_eq!(
        open_json(outcome.only()).as_array().unwrap()[1..],
        [
            json!({"role": "model", "content": [
            {"reasoning": "Use the tool"},
            {"toolRequest": {"name": "repl", "ref": "t1", "input": {"code": "1+2"}}}]}),
            json!({"role": "tool", "content": [{"toolResponse": {"name": "repl", "ref": "t1", "output": "3"}}]}),
            json!({"role": "model", "content": [{"text": "Three"}]}),
        ]
    );
    assert_eq!((outcome.only().created_at, outcome.empty), (Some(1_769_936_400_000), 1));
}

#[test]
fn claude_without_links_goes_by_time_and_without_times_by_the_file() {
    let line_of = |messages: [(&str, &str, &str); 4]| {
        let messages =
            messages.map(|(who, text, at)| json!({"sender": who, "text": text, "created_at": at}));
        open_line(read_json(&json!({"chat_messages": messages})).only())
    };
    let (early, late) = ("2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z");
    let expected = "user: a | model: b | user: c | model: d";
    let (user, model) = ("human", "assistant");
    assert_eq!(
        line_of([(user, "c", late), (model, "b", early), (user, "a", early), (model, "d", late)]),
        expected
    );
    assert_eq!(
        line_of([(user, "a", ""), (model, "b", ""), (user, "c", ""), (model, "d", "")]),
        expected
    );
}

#[test]
fn the_tags_in_claudes_old_replies_become_reasoning_and_code() {
    let reply_to = |text: &str| {
        let messages = [("human", text), ("assistant", text)]
            .map(|(who, text)| json!({"sender": who, "text": text}));
        let messages = open_json(read_json(&json!({"chat_messages": messages})).only());
        assert_eq!(messages[0]["content"], json!([{"text": text}]));
        messages[1]["content"].clone()
    };
    let tagged = " <antThinking>A page will do.</antThinking>\n\nHere:\n\n\
        <antArtifact type=\"text/html\" title=\"A > B\">\n<p>```</p>\n</antArtifact>\n\nDone.";
    let text = "Here:\n\nA > B:\n\n````html\n<p>```</p>\n````\n\nDone.";
    assert_eq!(reply_to(tagged), json!([{"reasoning": "A page will do."}, {"text": text}]));
    for plain in ["Write `<antThinking>so</antThinking>`", "<antArtifact title=\"Cut\">\nlet x"] {
        assert_eq!(reply_to(plain), json!([{"text": plain}]));
    }
}

#[test]
fn open_webui_keeps_each_models_reply_the_merge_and_the_failure() {
    let outcome = read_json(&open_webui());
    let record = outcome.only();
    let [open, late, failed, merged] = &record.snapshots[..] else { panic!("{record:?}") };
    assert_eq!((&record.head, open.created_at), (&open.snapshot_id, Some(1_700_000_001_000)));
    assert_eq!(
        json!(open.output.provenance),
        json!({
            "origin": "import", "model": "two", "usage": {"inputTokens": 5, "outputTokens": 7},
        })
    );
    assert_eq!(
        json!(open.output.replies),
        json!([
            {"role": "model", "content": [
                {"reasoning": "a < b"}, {"toolRequest": {"name": "clock", "ref": "t", "input": {}}}]},
            {"role": "tool", "content": [{"toolResponse": {"name": "clock", "ref": "t", "output": "noon"}}]},
            {"role": "model", "content": [{"text": "Noon"}]},
        ])
    );
    assert_eq!([late, merged].map(|it| it.output.replies[0].text()), ["Late", "Late noon"]);
    assert_eq!(
        (failed.output.status(), &*failed.output.error.as_ref().unwrap().message),
        (Failed, "Busy")
    );
}

#[test]
fn open_webui_without_a_history_is_read_from_its_list_and_output_items_win() {
    let output = json!([{"type": "message", "content": [{"type": "output_text", "text": "new"}]}]);
    let messages = json!([{"role": "user", "content": "a"}, {"role": "assistant", "content": "old", "output": output}]);
    let outcome = read_json(&json!({"chat": {"messages": messages}}));
    assert_eq!(open_line(outcome.only()), "user: a | model: new");
}

#[test]
fn librechat_keeps_its_system_prompt_and_an_error_that_was_continued() {
    let outcome = read_json(&librechat());
    let record = outcome.only();
    assert_eq!(
        branches(record),
        [
            "system: Be brief | user: Tell | model: Once",
            "system: Be brief | user: Tell | user: Again | model:  | tool:  | model: The end",
        ]
    );
    let statuses = Vec::from_iter(record.snapshots.iter().map(|it| it.output.status()));
    assert_eq!(statuses, [Completed, Aborted, Aborted, Completed]);
    assert_eq!(record.snapshots[1].output.provenance.usage.unwrap().output_tokens, 2);
    assert_eq!(record.snapshots[2].output.error.as_ref().unwrap().message, "Quota");
}

#[test]
fn openai_calls_are_all_answered_and_a_linked_image_is_text() {
    let outcome = read_json(&openai());
    let messages = open_json(outcome.only());
    assert_eq!(messages[0], json!({"role": "system", "content": [{"text": "Be kind"}]}));
    assert_eq!(messages[1]["content"][1]["media"]["url"], PNG_URL);
    assert_eq!(
        messages[1]["content"][2]["text"],
        "[Image not imported: https://example.com/a.png]"
    );
    let result =
        |id, output| json!({"toolResponse": {"name": "look", "ref": id, "output": output}});
    let unanswered = result("z", "The export holds no result of this call.");
    assert_eq!(messages[3]["content"], json!([result("x", "ex"), result("y", "why"), unanswered]));
    assert_eq!(outcome.noted("without a result"), 1);
}

#[test]
fn lines_without_ids_are_the_same_chat_only_if_all_of_their_content_is() {
    let line = openai().to_string();
    let outcome = read([&*line, &*line.replace("aXhlbHM=", "aXhlbHQ="), &*line].join("\n"));
    assert_ne!(outcome.records[0].session_id, outcome.records[1].session_id);
    assert_eq!(outcome.records[0], outcome.records[2]);
}

#[test]
fn our_own_export_is_read_as_it_is_and_must_be_whole() {
    let record = read_json(&claude()).only().clone();
    let (first, session) =
        (r#"{"forkline":"export","version":1}"#, serde_json::to_string(&record).unwrap());
    let last = |count: usize| format!(r#"{{"forkline":"end","sessions":{count}}}"#);
    assert_eq!(read(format!("{first}\n{session}\n{}\n", last(1))).only(), &record);
    assert_eq!(read(format!("{first}\n{}\n", last(0))), Outcome::default());
    for (rest, words) in [(String::new(), "cut short"), (last(2), "a part is missing")] {
        let outcome = read(format!("{first}\n{session}\n{rest}"));
        assert_eq!((outcome.records.len(), outcome.failures.len()), (1, 1));
        assert!(outcome.failures[0].contains(words), "{outcome:?}");
    }
    assert!(refusal(first.replace('1', "2")).contains("version 2"));
}
