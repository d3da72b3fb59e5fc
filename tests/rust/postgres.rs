//! What only PostgreSQL does. `cargo xtask test postgres` runs these, and the rest on it too.

use forkline::{FinishReason, Owner, SnapshotStatus, Store, StoreOptions};
use forkline_store::{Begun, NewFan, NewTurn, Output, Run, Scope};
use futures_util::FutureExt;

use crate::support::*;

fn scope() -> Scope {
    Scope { owner: Owner::default(), agent: "assistant".into() }
}

/// A run with no agent behind it, and so with no heartbeat and nobody polling.
async fn bare_run(store: &Store, id: &str) -> Run {
    let turns = vec![NewTurn { id: id.into(), ..NewTurn::default() }];
    match store.begin(&scope(), NewFan { turns, ..NewFan::default() }).await.unwrap() {
        Begun::Started(mut runs) => runs.remove(0),
        Begun::Repeated => panic!("'{id}' has begun before"),
    }
}

async fn soon<T>(event: impl Future<Output = T>) -> T {
    tokio::time::timeout(std::time::Duration::from_secs(15), event).await.expect("it never came")
}

#[test]
#[ignore = "needs PostgreSQL"]
fn nodes_that_start_together_create_the_tables_once() {
    let database = Database::postgres();
    std::thread::scope(|nodes| (0..6).for_each(|_| drop(nodes.spawn(|| database.open()))));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_newer_or_foreign_schema_is_refused_untouched() {
    let (newer, foreign) = (Database::postgres(), Database::postgres());
    drop(newer.open());
    newer.execute("UPDATE forkline_format SET version = 99; DROP TABLE shares").await;
    foreign.execute("CREATE TABLE invoices (total bigint)").await;
    for (database, cause) in [(newer, "from a newer forkline"), (foreign, "another program's")] {
        let client = database.client().await;
        let sql = "SELECT count(*) FROM pg_tables WHERE schemaname = current_schema()";
        let tables = async || client.query_one(sql, &[]).await.unwrap().get::<_, i64>(0);
        let before = tables().await;
        let error = database.try_open(StoreOptions::default()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(tables().await, before);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn progress_endings_stops_and_deletions_are_announced_to_other_nodes() {
    let database = Database::postgres();
    let (running, other) = (database.open(), database.open());
    let run = bare_run(&running, "stopped").await;
    let mut watch = other.watch(&run.content);
    let mut told = Box::pin(running.told_to_stop(&run));

    running.renew(vec![(run.key(), Some(Output::default()))]).await.unwrap();
    soon(watch.changed()).await;
    assert!((&mut told).now_or_never().is_none());
    other.request_stop(&scope(), &run.content.id, false).await.unwrap();
    soon(told).await;
    let mut watch = other.watch(&run.content);
    let output = Output { finish_reason: Some(FinishReason::Aborted), ..Output::default() };
    running.finish(&run, output, None).await.unwrap().unwrap();
    soon(watch.changed()).await;

    let run = bare_run(&running, "deleted").await;
    let (mut watch, told) = (running.watch(&run.content), running.told_to_stop(&run));
    other.delete_branch(&scope(), &run.content.id).await.unwrap();
    soon(async { tokio::join!(watch.changed(), told) }).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_node_with_a_wrong_clock_neither_takes_turns_for_lost_nor_loses_its_own() {
    let database = Database::postgres();
    let with_clock = |clock| database.open_with(StoreOptions { clock, ..StoreOptions::default() });
    let (behind, ahead) = (with_clock(|| 1000), with_clock(|| 4_000_000_000_000));
    let run = bare_run(&behind, "alive").await;
    assert_eq!(Rig::on(ahead).stored(&run.content.id).await.status, SnapshotStatus::Pending);

    let sql = "SELECT abs(lease_until / 1000 - extract(epoch FROM now())) < 60 FROM runs";
    assert!(database.client().await.query_one(sql, &[]).await.unwrap().get::<_, bool>(0));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_write_waits_for_its_own_owners_lock_and_for_no_other() {
    let database = Database::postgres();
    let rig = Rig::on(database.open());
    let client = database.client().await;
    let lock = "BEGIN; SELECT pg_advisory_xact_lock(scope_lock('local', 'assistant'))";
    client.batch_execute(lock).await.unwrap();

    let waiting = rig.chat().send_stream("waits");
    let sql =
        "SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))";
    soon(async { while client.query(sql, &[]).await.unwrap().is_empty() {} }).await;
    say(&rig.agent.client_for(Owner::new("other")).chat(), "passes").await;
    assert_eq!(rig.sessions(Default::default()).await.unwrap().sessions, []);
    client.batch_execute("COMMIT").await.unwrap();
    assert_eq!(waiting.response().await.unwrap().text(), "a: waits");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_full_disk_is_named_and_a_reply_waits_it_out() {
    let database = Database::postgres();
    let (store, client) = (database.open(), database.client().await);
    let rig = Rig::on(store.clone());
    let turn = rig.chat().send_stream("hold");
    let (held, run) = (rig.a.held().await, bare_run(&store, "bare").await);
    // A sequence counts the refusals, since it is not rolled back with them.
    let fill = "
        CREATE SEQUENCE refusals;
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN PERFORM nextval('refusals'); RAISE disk_full; END $$;
        CREATE TRIGGER no_room BEFORE INSERT ON outputs EXECUTE FUNCTION refuse()";
    database.execute(fill).await;
    let output = Output { finish_reason: Some(FinishReason::Stop), ..Output::default() };
    let refusal = store.finish(&run, output, None).await.unwrap_err();
    assert!(matches!(refusal, forkline::StoreError::Full(_)), "{refusal}");

    held.finish("all of it");
    let sql = "SELECT FROM refusals WHERE last_value > 2";
    soon(async { while client.query(sql, &[]).await.unwrap().is_empty() {} }).await;
    database.execute("DROP TRIGGER no_room ON outputs").await;
    soon(turn.response()).await.unwrap();
    assert_eq!(rig.stored_texts(&turn.snapshot_id()).await, ["hold", "all of it"]);
}
