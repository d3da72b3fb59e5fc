use serde_json::{Value, json};

use crate::samples::*;
use crate::support::*;

fn forked() -> Vec<(&'static str, &'static str, Value)> {
    vec![
        ("root", "", Value::Null),
        ("q1", "root", said("user", "Name?")),
        ("r1", "q1", said("assistant", "Miso")),
        ("r2", "q1", said("assistant", "Tofu")),
        ("hidden", "root", said("system", "")),
        ("q2", "hidden", said("user", "Name?")),
        ("r3", "q2", said("assistant", "Nori")),
    ]
}

#[test]
fn a_regeneration_shares_its_input_and_an_edit_with_the_same_words_does_not() {
    let outcome = read_json(&with(chatgpt("t", &forked()), json!({"current_node": "r1"})));
    let record = outcome.only();
    let replying = |text: &str| {
        record.snapshots.iter().find(|it| it.output.replies[0].text() == text).unwrap()
    };
    assert!(record.snapshots.iter().all(|it| it.parent_id.is_none()));
    assert_eq!(replying("Miso").input, replying("Tofu").input);
    assert_ne!(replying("Miso").input, replying("Nori").input);
    assert_eq!(record.head, replying("Miso").snapshot_id);
    assert_eq!(Vec::from_iter(record.picks.iter().map(|it| &it.chosen)), [&record.head]);
}

#[test]
fn an_open_branch_among_edits_is_no_pick() {
    let outcome = read_json(&with(chatgpt("t", &forked()), json!({"current_node": "q2"})));
    assert_eq!(open_line(outcome.only()), "user: Name? | model: Nori");
    assert_eq!(outcome.only().picks, []);
}

#[test]
fn ids_outlast_a_new_title_new_branches_and_missing_images() {
    let mut nodes = vec![
        ("q", "", showing("user", &["sediment://file_a"])),
        ("r", "q", said("assistant", "Cat")),
    ];
    let chat = chatgpt("t", &nodes).to_string();
    let first = read(zip(&[entry("conversations.json", chat), entry("file_a.dat", PNG)]));
    nodes.push(("s", "q", said("assistant", "Dog")));
    let later = read_json(&with(chatgpt("t", &nodes), json!({"title": "Pets"})));
    let (first, later) = (first.only(), later.only());
    assert_ne!(first.snapshots[0].input, later.snapshots[0].input);
    assert_eq!(
        (&first.session_id, &first.head),
        (&later.session_id, &later.snapshots[0].snapshot_id)
    );
    assert_ne!(read_json(&chatgpt("other", &nodes)).only().snapshots[0].snapshot_id, first.head);
}

#[test]
fn a_reply_with_a_question_and_more_reply_after_it_ends_a_snapshot_too() {
    let outcome = read_json(&chatgpt(
        "t",
        &[
            ("1", "", said("user", "a")),
            ("2", "1", said("assistant", "b")),
            ("3", "2", said("assistant", "more")),
            ("4", "2", said("user", "c")),
        ],
    ));
    let expected = ["user: a | model: b | model: more", "user: a | model: b | user: c"];
    assert_eq!(branches(outcome.only()), expected);
    assert_eq!(outcome.only().snapshots.len(), 3);
}

#[test]
fn orphans_and_cycles_become_roots_and_are_named() {
    let outcome = read_json(&chatgpt(
        "t",
        &[
            ("1", "2", said("user", "a")),
            ("2", "1", said("assistant", "b")),
            ("3", "gone", said("user", "c")),
            ("4", "4", said("user", "d")),
        ],
    ));
    assert_eq!(branches(outcome.only()), ["user: a | model: b", "user: c", "user: d"]);
    assert_eq!((outcome.noted("cycle"), outcome.noted("parent is missing")), (2, 1));
}

#[test]
fn a_chat_of_a_hundred_thousand_nested_messages_is_read() {
    let message = |index: usize| {
        let is_user = index.is_multiple_of(2);
        format!(r#"{{"messageId":{index},"isCreatedByUser":{is_user},"text":"a","children":["#)
    };
    let (opening, closing) = (String::from_iter((0..100_000).map(message)), "]}".repeat(100_000));
    let outcome = read(format!(r#"{{"conversationId":"c","messages":[{opening}{closing}]}}"#));
    assert_eq!(history(outcome.only(), &outcome.only().head).len(), 100_000);
}
