//! Checking and backing up a SQLite file.

use std::path::Path;

use forkline::Store;

use crate::support::*;

/// A store with snapshots 1 (a root), 2 and 3 (its variants, with 3 picked) and 4 (shared).
async fn filled(path: &Path) -> Store {
    let store = Store::open(path).unwrap();
    let rig = Rig::on(store.clone());
    let chat = rig.chat();
    say(&chat, "one").await;
    let [_, picked] = finished(chat.variants("two", 2)).await;
    chat.pick(&picked).await.unwrap();
    rig.share(&say(&chat, "three").await).await.unwrap();
    store
}

#[tokio::test]
async fn a_backup_of_a_live_store_is_whole_and_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (path, copy) = (folder.path().join("chats.db"), folder.path().join("copy.db"));
    let rig = Rig::on(filled(&path).await);
    let running = rig.chat().send_stream("hold");
    let _call = rig.a.held().await;
    Store::backup(&path, &copy).unwrap();
    assert!(Store::backup(&path, &copy).unwrap_err().to_string().contains("it exists"));
    #[cfg(unix)]
    for file in [&path, &copy] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }

    let restored = Store::open(&copy).unwrap();
    let report = restored.check().await.unwrap();
    assert_eq!((report.snapshots, report.problems), (5, vec![]));
    assert_eq!(Rig::on(restored).stored_texts(&running.snapshot_id()).await, ["hold"]);
}

#[tokio::test]
async fn a_check_names_each_kind_of_damage() {
    let folder = tempfile::tempdir().unwrap();
    let sound = folder.path().join("sound.db");
    let _store = filled(&sound).await;
    let damages = [
        ("UPDATE snapshots SET scope = 9 WHERE key = 2", "in another scope"),
        ("UPDATE sessions SET counter = 1", "past its session's counter"),
        ("UPDATE snapshots SET ordinal = 3 WHERE key = 2", "shares its order"),
        ("UPDATE snapshots SET depth = 7 WHERE key = 1", "is a root"),
        ("UPDATE snapshots SET parent = 4 WHERE key = 3", "its parent is not"),
        ("DELETE FROM inputs WHERE key = 1", "its input is missing"),
        ("INSERT INTO runs VALUES (2, 'node', 0, 0, x'')", "must have a run"),
        ("DELETE FROM outputs WHERE snapshot = 2", "must have an output"),
        ("UPDATE snapshots SET hidden = 1 WHERE key = 1", "fork point"),
        ("INSERT INTO reserved_ids SELECT scope, id, NULL FROM snapshots", "marked as deleted"),
        ("UPDATE sessions SET head = 9", "head is not one of"),
        ("DELETE FROM scopes", "has no owner"),
        ("INSERT INTO inputs VALUES (9, 1, x'00', '', x'')", "used by no snapshot"),
        ("INSERT INTO outputs VALUES (9, '', x'')", "an output has no snapshot"),
        ("INSERT INTO runs VALUES (9, 'node', 0, 0, x'')", "a run has no snapshot"),
        ("UPDATE picks SET passed_over = 1", "not between two variants"),
        ("UPDATE shares SET scope = 9", "a share is not"),
        ("UPDATE outputs SET body = substr(body, 1, 20) WHERE snapshot = 3", "is damaged"),
        ("UPDATE snapshots SET status = 'aborted' WHERE key = 2", "its status is not"),
        ("UPDATE inputs SET hash = x'00' WHERE key = 1", "its own hash"),
    ];
    for (number, (damage, expected)) in damages.into_iter().enumerate() {
        let path = folder.path().join(format!("{number}.db"));
        Store::backup(&sound, &path).unwrap();
        rusqlite::Connection::open(&path).unwrap().execute_batch(damage).unwrap();
        let problems = Store::open(&path).unwrap().check().await.unwrap().problems;
        assert!(problems.iter().any(|it| it.contains(expected)), "{damage}: {problems:?}");
    }
}
