use forkline_protocol::{SessionRecord, SnapshotStatus, apply_patch};
use serde_json::{Value, json};

use crate::samples::*;
use crate::support::*;

fn store(prefix: &str, snapshots: &[Value]) -> Entries {
    let file = |it: &Value| {
        entry(&format!("{prefix}{}.json", it["snapshotId"].as_str().unwrap()), format!("{it:#}"))
    };
    snapshots.iter().map(file).collect()
}

/// Checks that the snapshot in `file` reads back from `record` with the same state.
#[track_caller]
pub fn assert_reads_back(record: &SessionRecord, file: &Value) {
    let (id, state) = (file["snapshotId"].as_str().unwrap(), &file["state"]);
    let (mut custom, mut artifacts) = (Value::Null, Vec::new());
    for snapshot in path(record, id) {
        apply_patch(&mut custom, &snapshot.output.custom_patch).unwrap();
        snapshot.output.artifacts.iter().for_each(|it| it.clone().put_into(&mut artifacts));
    }
    assert_eq!(json!(history(record, id)), state["messages"], "{id}");
    assert_eq!(custom, state["custom"], "{id}");
    assert_eq!(&json!(artifacts), state.get("artifacts").unwrap_or(&json!([])), "{id}");
}

fn parent_of<'a>(record: &'a SessionRecord, id: &str) -> Option<&'a str> {
    path(record, id).last().unwrap().parent_id.as_deref()
}

#[test]
fn every_state_reads_back_from_its_changes() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..60 {
        let mut snapshots = Vec::new();
        for id in ["a", "b", "c", "d", "e", "f"] {
            let parent = random.choice(["", "gone", "a", "a", "b", "b", "c", "d"]).unwrap();
            let texts =
                Vec::from_iter((0..random.u8(..6)).map(|_| ["x", "y"][random.usize(..5) / 4]));
            let mut file = snapshot(id, parent, &texts);
            let names = &["one", "two"][random.usize(..2)..];
            let artifact =
                |name| json!({"name": name, "parts": [{"text": random.u8(..2).to_string()}]});
            file["state"]["artifacts"] = names.iter().map(artifact).collect();
            file["state"]["custom"] =
                json!([null, {"n": 1}, {"n": [2]}, 3])[random.usize(..4)].clone();
            snapshots.push(file);
        }
        let outcome = read(zip(&store("global/", &snapshots)));
        snapshots.iter().for_each(|file| assert_reads_back(outcome.only(), file));
    }
}

#[test]
fn a_store_keeps_its_ids_and_opens_at_its_pointer_at_any_level() {
    let mut entries = store(
        "dir/global/",
        &[
            snapshot("a", "", &["Hi", "Ho"]),
            snapshot("b", "a", &["Hi", "Ho", "Name?", "Miso"]),
            snapshot("c", "a", &["Hi", "Ho", "Name?", "Tofu"]),
        ],
    );
    assert_eq!(&*read(zip(&entries)).only().head, "c");
    entries.push(entry("dir/global/.pointers/s.json", r#"{"currentSnapshotId":"b"}"#));
    entries.push(entry("dir/global/d.json.12.tmp", "{\"snap"));
    let root = folder(&entries);
    for level in ["", "dir", "dir/global"] {
        let outcome = read_at(&root.path().join(level)).unwrap();
        let record = outcome.only();
        assert_eq!([&*record.session_id, &*record.head, &*record.picks[0].chosen], ["s", "b", "b"]);
        assert_eq!(record.snapshots[0].created_at, Some(1_767_225_600_123));
        assert_eq!(record.snapshots[2].input.message.as_ref().unwrap().text(), "Name?");
        assert_eq!((record.snapshots[2].output.replies.len(), outcome.file_notes.len()), (1, 1));
    }
    let alone = read_at(&root.path().join("dir/global/c.json")).unwrap();
    assert_eq!(open_line(alone.only()), "user: Hi | model: Ho | user: Name? | model: Tofu");
    assert_eq!(alone.noted("parent is missing"), 1);
}

#[test]
fn a_self_parent_finds_its_place_and_a_pending_turn_fails() {
    let mut older = snapshot("a", "", &["Hi", "Ho"]);
    older["state"]["sessionId"] = older["sessionId"].take();
    let outcome = read(zip(&store(
        "",
        &[
            older,
            snapshot("b", "b", &["Hi", "Ho", "Go", "Gone"]),
            json!({"snapshotId": "c", "parentId": "b", "status": "pending"}),
        ],
    )));
    let record = outcome.only();
    assert_eq!([parent_of(record, "b"), parent_of(record, "c")], [Some("a"), Some("b")]);
    assert_eq!(record.snapshots[2].output.status(), SnapshotStatus::Failed);
    assert_eq!((outcome.noted("named itself"), outcome.noted("never finished")), (1, 1));
}

#[test]
fn a_broken_file_costs_one_snapshot() {
    let child = snapshot("b", "a", &["Hi", "Ho", "Go", "Gone"]);
    let mut entries = store("", &[snapshot("a", "", &["Hi", "Ho"]), child.clone()]);
    entries[0].1.truncate(30);
    let outcome = read(zip(&entries));
    assert_reads_back(&outcome.records[0], &child);
    assert!(outcome.failures[0].contains("a.json"), "{outcome:?}");
}

#[test]
fn half_a_surrogate_pair_is_replaced() {
    let outcome = read(snapshot("a", "", &["Hi", "CUT"]).to_string().replace("CUT", r"\ud83d"));
    assert!(outcome.only().snapshots[0].output.replies[0].json().contains('\u{FFFD}'));
}

#[test]
fn tenants_are_not_merged() {
    let entries = [("org/ann/", "a"), ("org/bo/", "b")]
        .map(|(at, id)| store(at, &[snapshot(id, "", &["Hi"])]));
    let error = refusal(zip(&entries.concat()));
    assert!(error.contains("'org/ann' and 'org/bo'; name one tenant's folder"), "{error}");
}
