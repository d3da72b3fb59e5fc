//! Several processes on one database.

use forkline::{Owner, SessionId, SnapshotStatus, Status};
use futures_util::future::join_all;

use crate::support::*;

#[tokio::test]
async fn turns_that_race_for_a_new_session_each_get_their_own_place_in_it() {
    let database = Database::new();
    let nodes = [Rig::on(database.open()), Rig::on(database.open())];
    let session = SessionId::from("contested");
    let send = |turn: usize| nodes[turn % 2].chat_from(session.clone()).send_stream("Hi");
    let _: [_; 16] = finished((0..16).map(send).collect()).await;
    let tree = nodes[0].tree(&session).await.unwrap();
    assert_eq!(Vec::from_iter(tree.nodes.iter().map(|node| node.order)), Vec::from_iter(1..=16));
    assert_eq!(tree.head, tree.nodes[15].snapshot_id);
}

#[tokio::test]
async fn a_deletion_that_races_with_forks_picks_and_stops_leaves_nothing_behind() {
    let database = Database::new();
    let nodes = [Rig::on(database.open()), Rig::on(database.open())];
    let race = async |round: usize| {
        let owner = Owner::new(&format!("owner {}", round % 3));
        let [one, other] = [0, 1].map(|at| nodes[(round + at) % 2].agent.client_for(owner.clone()));
        let chat = one.chat();
        let (root, doomed) = (say(&chat, "kept").await, say(&chat, "doomed").await);
        let turns = chat.variants("racing", 3);
        let (picker, stopped) = (other.chat_from(root.clone()), turns[1].snapshot_id());
        let (deleted, picked, stopped, _) = tokio::join!(
            other.delete_branch(&doomed),
            picker.pick(&doomed),
            one.abort(&stopped),
            join_all(turns.iter().map(|turn| turn.response())),
        );
        deleted.unwrap();
        for error in [picked.err(), stopped.err()].into_iter().flatten() {
            assert_eq!(error.status, Status::NotFound, "{error}");
        }
        let tree = other.tree(&chat.session_id().unwrap()).await.unwrap();
        assert_eq!((tree.nodes.len(), tree.head.clone()), (1, root));
        assert_eq!(tree.nodes[0].status, SnapshotStatus::Completed);
    };
    for rounds in [0..6, 6..12, 12..18] {
        join_all(rounds.map(&race)).await;
    }
    let report = database.open().check().await.unwrap();
    assert_eq!((report.snapshots, report.problems), (18, vec![]));
}

#[tokio::test]
async fn owners_ids_titles_and_previews_keep_any_text() {
    let database = Database::new();
    let odd = "a\0'\\x00😀";
    let long_owner = Owner::new(&(0..2000).map(|number| format!("{number}\0")).collect::<String>());
    let client = |owner: &Owner| Rig::on(database.open()).agent.client_for(owner.clone());
    for owner in [Owner::new(odd), long_owner] {
        let session = SessionId::from(odd);
        say(&client(&owner).chat_from(session.clone()), odd).await;
        let reader = client(&owner);
        let tree = reader.tree(&session).await.unwrap();
        // A preview leaves out control characters.
        let shown = odd.replace('\0', "");
        assert_eq!((&tree.title, &tree.nodes[0].question), (&shown, &shown));
        assert_eq!(tree.nodes[0].preview, format!("a: {shown}"));
        reader.rename_session(&session, "b\0c").await.unwrap();
        let listed = reader.sessions(Default::default()).await.unwrap().sessions.remove(0);
        assert_eq!((listed.session_id, &*listed.title), (session, "b\0c"));
    }
    assert_eq!(client(&Owner::new("a")).sessions(Default::default()).await.unwrap().sessions, []);
}
