//! Deleting branches and sessions, and the chain limit.

use std::collections::HashSet;
use std::num::NonZeroU32;

use forkline::{ModelChoice, Status, Store};
use futures_util::future::try_join_all;

use crate::support::*;

#[tokio::test]
async fn deleting_a_branch_moves_the_head_and_the_chat_to_its_parent() {
    let rig = Rig::new();
    let chat = rig.chat();
    let root = say(&chat, "root").await;
    let [doomed, spared] = finished(chat.variants("two", ["test/a", "test/b"])).await;
    let leaf = say(&chat, "three").await;

    let deleted = rig.delete_branch(&doomed).await.unwrap();
    assert_eq!(
        (deleted.snapshot_ids, deleted.head),
        (vec![doomed, leaf.clone()], Some(root.clone()))
    );
    assert_eq!((chat.snapshot_id(), rig.head(&chat).await), (Some(root.clone()), root));
    assert_eq!(chat.checkout(&leaf).await.unwrap_err().status, Status::NotFound);
    assert_eq!(rig.stored_texts(&spared).await, ["root", "a: root", "two", "b: two"]);
}

#[tokio::test]
async fn deleting_a_variant_on_offer_leaves_the_chat_on_another() {
    let rig = Rig::new();
    let chat = rig.chat();
    let [first, second] = finished(chat.variants("Hi", 2)).await;
    rig.delete_branch(&first).await.unwrap();
    assert_eq!((chat.snapshot_id(), chat.view().turns), (Some(second.clone()), vec![]));
    assert_eq!(rig.head(&chat).await, second);
}

#[tokio::test]
async fn deleting_a_running_turn_or_its_session_cancels_it_and_nothing_comes_back() {
    for whole_session in [false, true] {
        let rig = Rig::new();
        let chat = rig.chat();
        let root = say(&chat, "root").await;
        let session = chat.session_id().unwrap();
        let turn = chat.send_stream("hold");
        let call = rig.a.held().await;
        match whole_session {
            true => rig.delete_session(&session).await.unwrap(),
            false => rig.delete_branch(&turn.snapshot_id()).await.unwrap(),
        };
        call.cancelled().await;

        assert_eq!(turn.response().await.unwrap_err().status, Status::NotFound);
        assert_eq!(rig.get_snapshot(turn.snapshot_id()).await.unwrap(), None);
        let head = rig.get_snapshot(session).await.unwrap().map(|head| head.snapshot_id);
        assert_eq!(head, (!whole_session).then_some(root));
        assert_eq!((chat.snapshot_id(), chat.view().turns), (head, vec![]));
    }
}

#[tokio::test]
async fn deleted_text_is_gone_from_the_sqlite_files() {
    let folder = tempfile::tempdir().unwrap();
    let rig = Rig::on(Store::open(folder.path().join("chats.db")).unwrap());
    let on_disk = |needle: &[u8]| {
        let mut files =
            folder.path().read_dir().unwrap().map(|it| std::fs::read(it.unwrap().path()).unwrap());
        files.any(|bytes| bytes.windows(needle.len()).any(|window| window == needle))
    };
    let chat = rig.chat();
    // Too short and varied to compress, so the rows hold them as they are.
    let secret = say(&chat, "Zq8#xK2!vR5").await;
    say(&chat, "Wm3$tY7&nB9").await;
    chat.edit(&secret, "kept").response().await.unwrap();
    assert!(on_disk(b"Zq8#xK2!vR5") && on_disk(b"Wm3$tY7&nB9"));

    rig.delete_branch(&secret).await.unwrap();
    assert!(!on_disk(b"Zq8#xK2!vR5") && !on_disk(b"Wm3$tY7&nB9") && on_disk(b"kept"));
    assert_eq!(rig.sessions(Default::default()).await.unwrap().sessions[0].title, "kept");
}

/// A few entries are erased from a large index in place, and many by rewriting it.
#[tokio::test]
async fn deleted_words_are_gone_from_the_search_index_in_the_sqlite_files() {
    for other_chats in [0, 1100] {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path().join("chats.db")).unwrap();
        let rig = Rig::on(store.clone());
        // Only the index has the word in lower case, and it may store the first letter apart.
        let is_on_disk = || {
            let files = folder.path().read_dir().unwrap();
            let mut contents = files.map(|file| std::fs::read(file.unwrap().path()).unwrap());
            contents.any(|bytes| String::from_utf8_lossy(&bytes).contains("uokkaword"))
        };
        let secret = say(&rig.chat(), "kept QUOKKAWORD").await;
        try_join_all((0..other_chats).map(|_| rig.chat().send("kept").into_future()))
            .await
            .unwrap();
        say(&rig.chat(), "kept too").await;
        assert_eq!(rig.search("quokkaword").await.unwrap().hits.len(), 2);
        assert!(is_on_disk());

        rig.delete_branch(&secret).await.unwrap();
        assert!(!is_on_disk(), "with {other_chats} other chats");
        assert_eq!(rig.search("kept too").await.unwrap().hits.len(), 2);
        assert_eq!(store.check().await.unwrap().problems, [""; 0]);
    }
}

#[tokio::test]
async fn no_copy_is_left_in_sqlite_of_text_that_earlier_deletions_had_moved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("chats.db");
    let rig = Rig::on(Store::open(&path).unwrap());
    let question = |number: usize| format!("marker{number}# {}", "x".repeat(number * 7 % 40));
    let turns: Vec<_> = (0..1500).map(|number| rig.chat().send_stream(question(number))).collect();
    let ids: [_; 1500] = finished(turns).await;

    let order: Vec<usize> = (0..ids.len()).map(|step| step * 613 % ids.len()).collect();
    let mut deleted = HashSet::new();
    for batch in order.chunks(50) {
        try_join_all(batch.iter().map(|number| rig.delete_branch(&ids[*number]))).await.unwrap();
        deleted.extend(batch.iter().copied());
        let file = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        let found = file.split("marker").filter_map(|rest| rest.split_once('#')?.0.parse().ok());
        let found: HashSet<usize> = found.collect();
        assert_eq!(Vec::from_iter(found.intersection(&deleted)), [&0; 0]);
        assert_eq!(found.len(), ids.len() - deleted.len());
    }
}

#[tokio::test]
async fn the_chain_limit_hides_old_ids_but_no_fork_point_and_no_history() {
    let rig = Rig::with(|agent| agent.max_chain_length(NonZeroU32::new(3).unwrap()));
    let chat = rig.chat();
    let fork = say(&chat, "fork").await;
    let side = say(&rig.chat_from(fork.clone()), "side").await;
    let mut line = Vec::new();
    for turn in 0..6 {
        line.push(match turn {
            2 => chat.detach("2").await.unwrap().snapshot_id().clone(),
            _ => say(&chat, &turn.to_string()).await,
        });
    }

    let tree = rig.tree(&chat.session_id().unwrap()).await.unwrap();
    let shown: Vec<_> =
        tree.nodes.iter().map(|node| (&node.snapshot_id, node.parent_id.as_ref())).collect();
    let expected = [
        (&fork, None),
        (&side, Some(&fork)),
        (&line[3], Some(&fork)),
        (&line[4], Some(&line[3])),
        (&line[5], Some(&line[4])),
    ];
    assert_eq!(shown, expected);
    assert_eq!(rig.stored(&line[3]).await.parent_id.as_ref(), Some(&fork));
    assert_eq!(rig.get_snapshot(line[2].clone()).await.unwrap(), None);
    assert_eq!(rig.stored(&line[5]).await.state.messages, chat.messages());
    assert_eq!(rig.fresh().load_chat(line[5].clone()).await.unwrap().messages().len(), 14);
    say(&rig.chat_from(fork.clone()), "again").await;

    let again =
        rig.fresh().chat().regenerate(&line[3], ModelChoice::default()).response().await.unwrap();
    assert_eq!(again.messages(), rig.stored(&line[3]).await.state.messages);
    assert_eq!(rig.stored(&line[3]).await.parent_id.as_ref(), Some(&line[2]));

    assert_eq!(rig.delete_branch(&line[2]).await.unwrap().snapshot_ids.len(), 7);
    assert_eq!(rig.snapshot_count(&chat).await, 3);
}
