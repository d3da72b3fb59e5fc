//! What an import adds to a store, and what it leaves alone.

use forkline::protocol::ExportFormat::{DpoTrl, Forkline};
use forkline::protocol::ImportReport;
use forkline::{Api, Limits, Owner, RemoteAgent, SnapshotStatus, Status};
use serde_json::{Value, json};

use crate::support::*;

/// A LibreChat conversation, from the id, the parent and the text of each message.
fn libre_chat(id: &str, messages: &[(&str, Option<&str>, &str)]) -> Value {
    let messages = messages.iter().map(|(id, parent, text)| {
        json!({"messageId": id, "parentMessageId": parent, "isCreatedByUser": id.starts_with('q'), "text": text})
    });
    json!({"conversationId": id, "title": format!("About {id}"), "messages": Vec::from_iter(messages)})
}

const CATS: [(&str, Option<&str>, &str); 4] = [
    ("q1", None, "Name my cat"),
    ("a1", Some("q1"), "Miso"),
    ("a2", Some("q1"), "Biscuit"),
    ("q2", Some("a1"), "Why Miso?"),
];

async fn import(agent: &RemoteAgent, file: &Value) -> ImportReport {
    agent.import(file.to_string().into_bytes(), drop).await.unwrap()
}

/// An export of ours, with its one session changed by `edit`.
async fn edited_export(rig: &Rig, edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let file = String::from_utf8(exported(rig, Forkline).await).unwrap();
    let [first, session, last] = file.lines().collect::<Vec<_>>()[..] else { panic!("{file}") };
    let mut session = serde_json::from_str(session).unwrap();
    edit(&mut session);
    format!("{first}\n{session}\n{last}\n").into()
}

#[tokio::test]
async fn every_imported_snapshot_can_be_continued_and_found() {
    let rig = Rig::new();
    let report = import(&rig, &libre_chat("cats", &CATS)).await;
    assert_eq!(
        (report.added, report.snapshots, &*report.formats),
        (1, 3, &["LibreChat".into()][..])
    );

    let session = rig.sessions(Default::default()).await.unwrap().sessions.remove(0);
    assert_eq!((&*session.title, Some(session.head)), ("About cats", report.latest));
    assert_eq!(rig.search("biscuit").await.unwrap().hits.len(), 1);
    for node in &rig.tree(&session.session_id).await.unwrap().nodes {
        let before = rig.stored_texts(&node.snapshot_id).await;
        let next = say(&rig.chat_from(node.snapshot_id.clone()), "More").await;
        assert_eq!(
            rig.stored_texts(&next).await,
            [before, vec!["More".into(), "a: More".into()]].concat()
        );
    }
}

#[tokio::test]
async fn a_later_export_adds_only_what_is_new_and_keeps_what_was_done_here() {
    let rig = Rig::new();
    let first = import(&rig, &libre_chat("cats", &CATS[..3])).await.latest.unwrap();
    let chat = rig.load_chat(first).await.unwrap();
    let (own, session) = (say(&chat, "Mine").await, chat.session_id().unwrap());
    rig.rename_session(&session, "My title").await.unwrap();

    let same = import(&rig, &libre_chat("cats", &CATS[..3])).await;
    assert_eq!((same.unchanged, same.snapshots, same.latest), (1, 0, Some(own.clone())));

    let more = import(&rig, &libre_chat("cats", &CATS)).await;
    assert_eq!((more.updated, more.snapshots), (1, 1));
    let tree = rig.tree(&session).await.unwrap();
    assert_eq!((&*tree.title, tree.nodes.len()), ("My title", 4));
    assert_eq!(rig.stored_texts(&own).await.last().unwrap(), "a: Mine");
}

#[tokio::test]
async fn an_open_branch_makes_no_pair_until_it_is_picked_here() {
    let rig = Rig::new();
    let open = import(&rig, &libre_chat("cats", &CATS[..3])).await.latest.unwrap();
    assert_eq!(exported(&rig, DpoTrl).await, b"");
    rig.load_chat(open.clone()).await.unwrap().pick(&open).await.unwrap();
    assert_eq!(exported(&rig, DpoTrl).await.iter().filter(|byte| **byte == b'\n').count(), 1);
}

#[tokio::test]
async fn a_malformed_conversation_costs_only_itself_and_none_at_all_is_a_failure() {
    let rig = Rig::new();
    let broken = json!({"conversationId": "broken", "title": "The bad one", "messages": 7});
    let file = json!([libre_chat("one", &CATS), broken, libre_chat("two", &CATS)]);
    let report = import(&rig, &file).await;
    assert_eq!((report.added, report.failed), (2, 1));
    assert!(report.failures[0].places[0].contains("The bad one"), "{report:?}");

    let error = rig.import(json!([broken]).to_string().into_bytes(), drop).await.unwrap_err();
    assert_eq!(error.status, Status::InvalidArgument);
    assert_eq!(error.details.unwrap()["failed"], 1);
}

#[tokio::test]
async fn an_export_brings_back_what_was_deleted_and_says_so() {
    let database = Database::new();
    let rig = Rig::on(database.open());
    let chat = rig.chat();
    let id = say(&chat, "Hello").await;
    let backup = exported(&rig, Forkline).await;
    rig.delete_session(&chat.session_id().unwrap()).await.unwrap();

    let report = rig.import(backup, drop).await.unwrap();
    assert!(report.notes[0].message.contains("had been deleted"), "{report:?}");
    assert_eq!(rig.stored_texts(&id).await, ["Hello", "a: Hello"]);
    assert_eq!(database.open().check().await.unwrap().problems, [""; 0]);
}

#[tokio::test]
async fn a_stored_snapshot_is_never_changed_or_continued_with_another_history() {
    let (rig, other) = (Rig::new(), Rig::new());
    let chat = rig.chat();
    let first = say(&chat, "Hello").await;
    other.import(exported(&rig, Forkline).await, drop).await.unwrap();
    let second = say(&chat, "Again").await;
    let forged = edited_export(&rig, |session| {
        session["snapshots"][0]["output"]["replies"][0]["content"][0]["text"] = json!("Forged");
    });

    let report = other.import(forged.await, drop).await.unwrap();
    assert_eq!((report.snapshots, report.notes[0].count), (0, 2));
    assert_eq!(other.stored_texts(&first).await, ["Hello", "a: Hello"]);
    assert_eq!(other.get_snapshot(second).await.unwrap(), None);
}

#[tokio::test]
async fn a_record_that_would_damage_the_store_is_refused_with_its_cause() {
    let rig = Rig::new();
    let chat = rig.chat();
    say(&chat, "Hello").await;
    say(&chat, "Again").await;
    let mistakes = [
        ("/head", json!("nowhere"), "does not have"),
        ("/sessionId", json!(" "), "blank"),
        ("/snapshots/1/parentId", json!("nowhere"), "before its parent"),
        ("/snapshots/1/order", json!(u32::MAX), "'order'"),
        ("/snapshots/0/output/finishReason", json!("failed"), "failed snapshot is continued"),
        ("/snapshots/0/output/replies/0", json!({"content": 7}), "message cannot be read"),
        ("/snapshots/1/output", json!({"finishReason": "stop", "dropped": 3}), "drops more"),
        (
            "/snapshots/1/output",
            json!({"finishReason": "stop", "customPatch": [{"op": "test", "path": "", "value": 1}]}),
            "does not apply",
        ),
    ];
    for (pointer, value, cause) in mistakes {
        let file = edited_export(&rig, |session| *session.pointer_mut(pointer).unwrap() = value);
        let error = Rig::new().import(file.await, drop).await.unwrap_err();
        assert!(error.message.contains(cause), "{pointer}: {error}");
    }
    let moved = edited_export(&rig, |session| session["sessionId"] = json!("another")).await;
    let error = rig.import(moved, drop).await.unwrap_err();
    assert!(error.message.contains("part of another conversation"), "{error}");
}

#[tokio::test]
async fn a_file_cannot_choose_its_owner_or_make_a_share() {
    let rig = Rig::new();
    let id = say(&rig.chat(), "Hello").await;
    let bob = rig.agent.client_for(Owner::new("user:bob"));
    let for_ann = edited_export(&rig, |session| session["owner"] = json!("user:ann")).await;
    assert!(bob.import(for_ann, drop).await.unwrap_err().message.contains("all owners"));

    let token = "0".repeat(32);
    let share = json!([{"token": token, "snapshotId": id, "createdAt": 0}]);
    bob.import(edited_export(&rig, |session| session["shares"] = share).await, drop).await.unwrap();
    assert_eq!(bob.get_shared(&token).await.unwrap_err().status, Status::NotFound);
}

#[tokio::test]
async fn a_turn_that_was_running_comes_in_as_failed() {
    let (rig, other) = (Rig::new(), Rig::new());
    let turn = rig.chat().send_stream("hold");
    let _running = rig.a.held().await;
    other.import(exported(&rig, Forkline).await, drop).await.unwrap();
    let stored = other.stored(&turn.snapshot_id()).await;
    assert_eq!(
        (stored.status, texts(&stored.state.messages)),
        (SnapshotStatus::Failed, vec!["hold".into()])
    );
}

#[tokio::test]
async fn a_file_is_streamed_over_http_with_progress_and_under_a_limit_of_its_own() {
    let rig = Rig::new();
    let limits = Limits { body_bytes: 1000, import_bytes: 200_000, ..Limits::default() };
    let client = RemoteAgent::new(rig.serve_with(Api::default().limits(limits)).await);
    let chats = |count| {
        json!(Vec::from_iter((0..count).map(|it| libre_chat(&format!("{it}"), &CATS[..2]))))
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, chats(600).to_string()).unwrap();

    let mut progress = Vec::new();
    let report = client.import(file.path(), |now| progress.push(now)).await.unwrap();
    assert_eq!(report.added, 600);
    assert!(
        !progress.is_empty() && progress.is_sorted_by_key(|now| now.conversations),
        "{progress:?}"
    );

    let error = client.import(chats(2000).to_string().into_bytes(), drop).await.unwrap_err();
    assert!(error.message.contains("limit of 200000 bytes"), "{error}");
}

#[tokio::test]
async fn an_untitled_chat_is_called_by_its_first_words_that_are_left() {
    let rig = Rig::new();
    let call = json!({"id": "1", "function": {"name": "names", "arguments": "{}"}});
    let messages = json!([
        {"role": "system", "content": "Be brief"},
        {"role": "user", "content": "Name my cat"},
        {"role": "assistant", "content": "Looking", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Miso"},
    ]);
    let asked = import(&rig, &json!({"messages": messages})).await.latest.unwrap();
    let chat = rig.load_chat(asked.clone()).await.unwrap();
    let tree = async || rig.tree(&chat.session_id().unwrap()).await.unwrap();
    assert_eq!(tree().await.get(&asked).unwrap().preview, "Looking");

    let later = say(&chat, "Why?").await;
    rig.delete_branch(&later).await.unwrap();
    assert_eq!(tree().await.title, "Name my cat");

    chat.edit(&asked, "Name my dog").response().await.unwrap();
    rig.delete_branch(&asked).await.unwrap();
    assert_eq!(tree().await.title, "Name my dog");
}
