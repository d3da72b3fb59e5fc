//! Work on many rows, which the store reads and deletes by lists.

use forkline::protocol::ExportFormat::Forkline;
use forkline::protocol::SessionRecord;
use forkline::{SnapshotId, Status};
use serde_json::{Value, json};

use crate::support::*;

/// A session, from the id, the parent and the question of each snapshot.
fn session(id: &str, snapshots: &[(String, Option<String>, &str)]) -> Value {
    let said = |role, text| json!({"role": role, "content": [{"text": text}]});
    let records = snapshots.iter().zip(1..).map(|((id, parent, question), order)| {
        json!({"snapshotId": id, "parentId": parent, "order": order,
               "input": {"message": said("user", *question)},
               "output": {"finishReason": "stop", "replies": [said("model", "Yes")]}})
    });
    json!({"sessionId": id, "head": snapshots[0].0, "snapshots": Vec::from_iter(records)})
}

/// Returns how many snapshots were added.
async fn import(rig: &Rig, sessions: &[Value]) -> u32 {
    let lines: String = sessions.iter().map(|session| format!("{session}\n")).collect();
    let first = json!({"forkline": "export", "version": 1});
    let last = json!({"forkline": "end", "sessions": sessions.len()});
    rig.import(format!("{first}\n{lines}{last}\n").into_bytes(), drop).await.unwrap().snapshots
}

#[tokio::test]
async fn a_long_branch_is_deleted_whole_and_spares_a_question_that_is_still_used() {
    let store = new_store(Default::default());
    let rig = Rig::on(store.clone());
    let step = |turn: usize| {
        let question = if turn.is_multiple_of(2) { "shared" } else { "doomed" };
        (turn.to_string(), turn.checked_sub(1).map(|parent| parent.to_string()), question)
    };
    let chain = [session("long", &Vec::from_iter((0..1010).map(step)))];
    import(&rig, &chain).await;

    let gone = rig.delete_branch(&"1".into()).await.unwrap().snapshot_ids;
    assert_eq!(gone, Vec::from_iter((1..1010).map(|turn| SnapshotId::from(&*turn.to_string()))));
    assert_eq!(rig.stored_texts(&"0".into()).await, ["shared", "Yes"]);
    for (word, hits) in [("shared", 1), ("yes", 1), ("doomed", 0)] {
        assert_eq!(rig.search(word).await.unwrap().hits.len(), hits, "{word}");
    }
    let report = store.check().await.unwrap();
    assert_eq!((report.snapshots, report.problems.len()), (1, 0));
}

#[tokio::test]
async fn many_sessions_with_odd_ids_keep_their_own_siblings_and_picks() {
    let rig = Rig::new();
    let name = |chat: usize, part: &str| format!("\0\"\\{{,}}😀 {chat}{part}");
    let sessions = Vec::from_iter((0..40).map(|chat| {
        let child = |part| (name(chat, part), Some(name(chat, "root")), "Which?");
        let root = (name(chat, "root"), None, "Hello");
        let mut session = session(&name(chat, ""), &[root, child("a"), child("b")]);
        let pick = json!({"order": 4, "chosen": name(chat, "a"), "passedOver": [name(chat, "b")]});
        session["picks"] = json!([pick]);
        session
    }));
    assert_eq!([import(&rig, &sessions).await, import(&rig, &sessions).await], [120, 0]);

    let id = |chat, part| SnapshotId::from(&*name(chat, part));
    let asked = [id(7, "b"), id(3, "root"), id(3, "a"), id(7, "b")];
    let siblings = rig.siblings(&asked).await.unwrap();
    let variants = siblings.into_iter().map(|siblings| {
        Vec::from_iter(siblings.variants.into_iter().map(|it| (it.snapshot_id, it.parent_id)))
    });
    let pair = |chat| ["a", "b"].map(|part| (id(chat, part), Some(id(chat, "root")))).to_vec();
    assert_eq!(Vec::from_iter(variants), [pair(7), vec![(id(3, "root"), None)], pair(3), pair(7)]);
    let unknown = rig.siblings(&[id(3, "a"), id(3, "c")]).await.unwrap_err();
    assert_eq!(unknown.status, Status::NotFound);

    let file = String::from_utf8(exported(&rig, Forkline).await).unwrap();
    let lines = Vec::from_iter(file.lines());
    assert_eq!(lines.len(), sessions.len() + 2);
    for (line, given) in lines[1..].iter().zip(&sessions) {
        let record: SessionRecord = serde_json::from_str(line).unwrap();
        assert_eq!((json!(record.picks), record.snapshots.len()), (given["picks"].clone(), 3));
    }
}
