//! What a store keeps, across restarts, crashes and damage.

use std::path::Path;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use forkline::{SnapshotStatus, Status, Store, StoreOptions};

use crate::support::*;

fn open(folder: &Path) -> Rig {
    Rig::on(Store::open(folder.join("chats.db")).unwrap())
}

fn sql(folder: &Path, statement: &str) {
    rusqlite::Connection::open(folder.join("chats.db")).unwrap().execute_batch(statement).unwrap();
}

#[tokio::test]
async fn forks_and_the_picked_head_are_the_same_after_a_restart() {
    let database = Database::new();
    let rig = Rig::on(database.open());
    let chat = rig.chat();
    say(&chat, "A").await;
    let turns = chat.variants("B", ["test/a", "test/b", "test/c"]);
    let [_, picked, other] = finished(turns.clone()).await;
    chat.pick(&picked).await.unwrap();

    let rig = Rig::on(database.open());
    assert_eq!(rig.head(&chat).await, picked);
    for turn in turns {
        let live = turn.response().await.unwrap().messages();
        assert_eq!(rig.stored(&turn.snapshot_id()).await.state.messages, live);
    }
    let next = say(&rig.chat_from(other), "C").await;
    assert_eq!(rig.head(&chat).await, next);
}

#[tokio::test]
async fn order_does_not_depend_on_the_clock() {
    static NOW: AtomicI64 = AtomicI64::new(0);
    let options = StoreOptions { clock: || NOW.load(Ordering::Relaxed), ..StoreOptions::default() };
    let database = Database::new();
    for store in [database.open_with(options.clone()), new_store(options)] {
        NOW.store(1_800_000_000_000, Ordering::Relaxed);
        let rig = Rig::on(store);
        let chat = rig.chat();
        let root = say(&chat, "A").await;
        let mut children = Vec::new();
        for step_back in [0, 0, 1000] {
            NOW.fetch_sub(step_back, Ordering::Relaxed);
            children.push(say(&rig.chat_from(root.clone()), "child").await);
            assert_eq!(Some(&rig.head(&chat).await), children.last());
        }
        let variants = rig.siblings(&children[..1]).await.unwrap().remove(0).variants;
        assert_eq!(Vec::from_iter(variants.into_iter().map(|node| node.snapshot_id)), children);
    }
}

#[tokio::test]
async fn a_sqlite_file_grows_with_the_text_and_not_with_its_square() {
    let mut sizes = Vec::new();
    for turns in [25, 50, 100] {
        let folder = tempfile::tempdir().unwrap();
        let rig = open(folder.path());
        let chat = rig.chat();
        let mut seed = 1_u64;
        let mut letter = || {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            char::from(b'a' + (seed >> 33) as u8 % 26)
        };
        for _ in 0..turns {
            let reply = chat.send(format!("hold {}", String::from_iter((0..95).map(|_| letter()))));
            rig.a.held().await.finish(&String::from_iter((0..1000).map(|_| letter())));
            reply.await.unwrap();
        }
        sql(folder.path(), "PRAGMA wal_checkpoint(TRUNCATE)");
        sizes.push(folder.path().join("chats.db").metadata().unwrap().len());
    }
    let per_turn = [(sizes[1] - sizes[0]) / 25, (sizes[2] - sizes[1]) / 50];
    assert!(per_turn.iter().all(|bytes| *bytes < 2 * 1100), "{sizes:?}");
}

#[test]
fn a_turn_whose_process_died_fails_with_the_text_that_was_saved() {
    let database = Database::new();
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let options = StoreOptions { lease: Duration::from_millis(1500), ..StoreOptions::default() };
    let doomed = Rig::on(database.open_with(options));
    let survivor = Rig::on(database.open());

    // Dropping the runtime ends its tasks where they stand, as a kill would.
    let (id, _call) = runtime().block_on(async {
        let turn = doomed.chat().send_stream("hold");
        let call = doomed.a.held().await;
        call.write("so far");
        streamed(&survivor.attach(&turn.snapshot_id()), "so far").await;
        (turn.snapshot_id(), call)
    });
    runtime().block_on(async {
        let error = survivor.fresh().attach(&id).response().await.unwrap_err();
        assert!(error.message.contains("the server stopped"), "{error}");
        assert_eq!(survivor.stored(&id).await.status, SnapshotStatus::Failed);
        assert_eq!(survivor.stored_texts(&id).await, ["hold", "so far"]);
        assert_eq!(survivor.search("so far").await.unwrap().hits[0].snapshot_id, id);
    });
}

#[tokio::test]
async fn a_turn_can_be_followed_and_stopped_from_another_process() {
    let database = Database::new();
    let (running, other) = (Rig::on(database.open()), Rig::on(database.open()));
    let turn = running.chat().send_stream("hold");
    let call = running.a.held().await;
    call.write("abc");
    let attached = other.attach(&turn.snapshot_id());
    streamed(&attached, "abc").await;

    assert_eq!(other.abort(&turn.snapshot_id()).await.unwrap(), Some(SnapshotStatus::Pending));
    assert_eq!(other.stored(&turn.snapshot_id()).await.status, SnapshotStatus::Aborted);
    call.cancelled().await;
    assert_eq!(streamed_text(&attached).await, "abc");
}

#[tokio::test]
async fn a_damaged_record_fails_only_the_reads_that_need_it() {
    let database = Database::new();
    let rig = Rig::on(database.open());
    let chat = rig.chat();
    let ids = [say(&chat, "1").await, say(&chat, "2").await, say(&chat, "3").await];
    let other = say(&rig.chat(), "other").await;
    let damage = "UPDATE outputs SET body = substr(body, 1, length(body) - 3) WHERE snapshot = 2";
    database.execute(damage).await;

    let rig = Rig::on(database.open());
    let error = rig.get_snapshot(ids[2].clone()).await.unwrap_err();
    assert!(error.status == Status::DataLoss && error.message.contains(&*ids[1]), "{error}");
    assert_eq!(rig.stored_texts(&ids[0]).await, ["1", "a: 1"]);
    assert_eq!(rig.stored_texts(&other).await, ["other", "a: other"]);
    say(&rig.chat(), "new").await;
    assert_eq!(rig.search("3").await.unwrap().hits.len(), 2);
    assert_eq!(rig.delete_branch(&ids[1]).await.unwrap().snapshot_ids.len(), 2);
}

#[test]
fn a_sqlite_file_from_a_newer_version_is_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("chats.db");
    drop(Store::open(&path).unwrap());
    sql(folder.path(), "PRAGMA user_version = 99");
    let before = std::fs::read(&path).unwrap();
    assert!(Store::open(&path).unwrap_err().to_string().contains("from a newer forkline"));
    assert_eq!(std::fs::read(&path).unwrap(), before);
}

#[tokio::test]
async fn any_text_is_kept_exactly_and_a_cold_cache_reads_a_deep_branch() {
    let options = StoreOptions { cache_bytes: 4096, ..StoreOptions::default() };
    let rig = Rig::on(new_store(options));
    let chat = rig.chat();
    for turn in 0..40 {
        say(&chat, &format!("{turn}\0'\"\\\r\n\u{2028}😀; DROP TABLE outputs")).await;
    }
    let stored = rig.stored_texts(&chat.snapshot_id().unwrap()).await;
    assert_eq!(
        (stored.len(), stored[2].as_str()),
        (80, "1\0'\"\\\r\n\u{2028}😀; DROP TABLE outputs")
    );
    assert_eq!(stored, texts(&chat.messages()));
}

#[tokio::test]
async fn every_snapshot_of_a_long_branch_reads_whole_though_turns_rewrite_its_history() {
    let rig = Rig::with(|agent| {
        agent.custom(|turn| async move {
            let number: usize = turn.question().unwrap().text().parse().unwrap();
            let mut messages = turn.messages();
            // From none to all of the history goes, at depths that fall anywhere in a stretch.
            let dropped = match number {
                32 => 2,
                45 => 40,
                99 => 130,
                130 => messages.len(),
                _ => 0,
            };
            messages.truncate(messages.len() - dropped);
            turn.set_messages(messages);
            turn.add_message(forkline::Message::model(format!("reply {number}")));
            if number % 50 == 7 {
                turn.update_state(|seen: &mut Vec<usize>| seen.push(number))?;
            }
            Ok(forkline::TurnResult::default())
        })
    });
    let (chat, mut expected) = (rig.chat(), Vec::new());
    for number in 0..165 {
        let id = say(&chat, &number.to_string()).await;
        expected.push((number, id, texts(&chat.messages())));
    }
    for (number, id, messages) in expected {
        let state = rig.stored(&id).await.state;
        assert_eq!(texts(&state.messages), messages, "at turn {number}");
        let seen: Vec<usize> = (7..=number).step_by(50).collect();
        assert_eq!(state.custom, (!seen.is_empty()).then(|| seen.into()));
    }
}
