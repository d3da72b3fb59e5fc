//! Sessions, trees, siblings, checkouts, paging and subscriptions.

use std::sync::{Arc, Mutex};

use forkline::client::{Settings, Tree};
use forkline::protocol::{Endpoint, SessionsRequest};
use forkline::{Chat, ModelChoice, RemoteAgent, SnapshotId, Status};

use crate::support::*;

async fn long_chat(chat: &Chat, turns: usize) -> Vec<SnapshotId> {
    let mut ids = Vec::new();
    for turn in 0..turns {
        ids.push(say(chat, &turn.to_string()).await);
    }
    ids
}

#[tokio::test]
async fn sessions_are_titled_paged_and_renamed() {
    let rig = Rig::new();
    let mut chats = Vec::new();
    for question in ["first", "  second\nline ", &"long ".repeat(40)] {
        chats.push(rig.chat());
        say(chats.last().unwrap(), question).await;
    }
    rig.rename_session(&chats[0].session_id().unwrap(), " Cats ").await.unwrap();

    let two = |after| SessionsRequest { after, limit: Some(2), session_id: None };
    let page = rig.sessions(two(None)).await.unwrap();
    let rest = rig.sessions(two(page.next)).await.unwrap();
    let titles: Vec<_> =
        page.sessions.iter().chain(&rest.sessions).map(|it| it.title.clone()).collect();
    assert_eq!(titles, ["long ".repeat(12) + "…", "second line".into(), "Cats".into()]);
    assert_eq!((rest.next, &rest.sessions[0].head), (None, &chats[0].snapshot_id().unwrap()));
    let only = |session_id| rig.sessions(SessionsRequest { session_id, ..Default::default() });
    assert_eq!(only(chats[0].session_id()).await.unwrap().sessions, rest.sessions);
    assert_eq!(only(Some("nope".into())).await.unwrap().sessions, []);

    let blank = rig.rename_session(&chats[0].session_id().unwrap(), " ").await;
    assert_eq!(blank.unwrap_err().status, Status::InvalidArgument);
    assert_eq!(rig.rename_session(&"nope".into(), "x").await.unwrap_err().status, Status::NotFound);
}

#[tokio::test]
async fn a_tree_tells_variants_from_edits_whichever_client_made_them() {
    let rig = Rig::new();
    let chat = rig.chat();
    let root = say(&chat, "root").await;
    let [_, picked] = finished(chat.variants("same", ["test/a", "test/b"])).await;
    chat.pick(&picked).await.unwrap();
    say(&rig.fresh().chat_from(root.clone()), "same").await;
    let other = say(&rig.fresh().chat_from(root.clone()), "other").await;

    let tree = rig.tree(&chat.session_id().unwrap()).await.unwrap();
    let children = tree.children(&root);
    let rows: Vec<_> =
        children.iter().map(|it| (it.input_id, it.picked, it.preview.as_str())).collect();
    assert_eq!(
        rows,
        [
            (2, false, "a: same"),
            (2, true, "b: same"),
            (2, false, "a: same"),
            (6, false, "a: other")
        ]
    );
    assert_eq!(children[1].model.as_deref(), Some("test/b"));

    let edits = rig.siblings(std::slice::from_ref(&other)).await.unwrap().remove(0).edits;
    assert_eq!(Vec::from_iter(edits.into_iter().map(|node| node.snapshot_id)), [picked, other]);
}

#[tokio::test]
async fn a_tree_is_the_same_when_children_come_before_their_parents() {
    let rig = Rig::new();
    let chat = rig.chat();
    for id in long_chat(&chat, 100).await {
        chat.regenerate(&id, ModelChoice::default()).response().await.unwrap();
    }
    let in_order = rig.tree(&chat.session_id().unwrap()).await.unwrap();
    let mut reversed = (*in_order).clone();
    reversed.nodes.reverse();
    let reversed = Tree::new(reversed);

    assert_eq!((reversed.nodes.len(), reversed.roots().len()), (200, 2));
    for node in &in_order.nodes {
        assert_eq!(reversed.children(&node.snapshot_id), in_order.children(&node.snapshot_id));
    }
    assert_eq!(reversed.path(&reversed.head).len(), 100);
    assert_eq!(reversed.subtree(&reversed.roots()[0].snapshot_id).len(), 199);
}

#[tokio::test]
async fn switching_to_a_sibling_fetches_only_that_sibling_and_only_once() {
    let rig = Rig::new();
    let writer = rig.chat();
    long_chat(&writer, 200).await;
    let [a, b] = finished(writer.variants("last", ["test/a", "test/b"])).await;
    writer.pick(&a).await.unwrap();

    let (network, agent) = Network::to(&rig.agent);
    let chat = agent.load_chat(a.clone()).await.unwrap();
    let before = chat.messages();
    network.take_traffic();
    chat.checkout(&b).await.unwrap();
    let (calls, bytes) = network.take_traffic();
    assert!(calls == [Endpoint::History] && bytes < 1000, "{calls:?} moved {bytes} bytes");
    assert_eq!(chat.messages(), rig.stored(&b).await.state.messages);

    chat.checkout(&a).await.unwrap();
    assert_eq!(network.take_traffic(), (vec![], 0));
    assert!(before.iter().zip(chat.messages()).all(|(old, new)| old.is_same(&new)));
    assert_eq!(rig.head(&chat).await, a);
}

#[tokio::test]
async fn a_long_history_opens_from_its_end_and_pages_backwards() {
    let rig = Rig::new();
    let ids = long_chat(&rig.chat(), 25).await;
    let chat = rig.fresh().load_chat_end(ids[24].clone(), 10).await.unwrap();
    assert_eq!((chat.messages().len(), chat.messages()[0].text().as_str()), (20, "15"));

    let running = chat.send_stream("hold");
    let call = rig.a.held().await;
    chat.load_earlier(10).await.unwrap();
    call.finish("end");
    running.response().await.unwrap();
    assert_eq!((chat.messages().len(), chat.branch().has_earlier()), (42, true));

    chat.load_earlier(10).await.unwrap();
    assert!(!chat.branch().has_earlier());
    assert_eq!(chat.messages(), rig.stored(&running.snapshot_id()).await.state.messages);
}

#[tokio::test]
async fn a_cache_too_small_for_one_branch_costs_requests_and_nothing_else() {
    let rig = Rig::new();
    let settings = Settings { cache_bytes: 3000, ..Settings::default() };
    let chat = RemoteAgent::with_settings(rig.agent.clone(), settings).chat();
    let ids = long_chat(&chat, 30).await;
    for id in [&ids[3], &ids[29], &ids[15]] {
        chat.checkout(id).await.unwrap();
        assert_eq!(chat.messages(), rig.stored(id).await.state.messages);
    }
}

#[tokio::test]
async fn a_branch_opens_where_it_was_last_left() {
    let rig = Rig::new();
    let chat = rig.chat();
    let ids = long_chat(&chat, 4).await;
    let [aside] = finished(vec![chat.edit(&ids[1], "aside")]).await;

    let reloaded = rig.fresh().load_chat(aside.clone()).await.unwrap();
    reloaded.checkout_branch(&ids[1]).await.unwrap();
    assert_eq!(reloaded.snapshot_id().as_ref(), Some(&ids[3]));

    reloaded.checkout(&ids[2]).await.unwrap();
    reloaded.checkout_branch(&aside).await.unwrap();
    reloaded.checkout_branch(&ids[1]).await.unwrap();
    assert_eq!(reloaded.snapshot_id().as_ref(), Some(&ids[2]));
}

#[tokio::test]
async fn variants_stay_on_offer_until_one_is_picked_or_continued() {
    let rig = Rig::new();
    let offered =
        async |id: &SnapshotId| rig.fresh().load_chat(id.clone()).await.unwrap().view().turns.len();
    let chat = rig.chat();
    let [a, b] = finished(chat.variants("one", 2)).await;
    assert_eq!(offered(&b).await, 2);
    chat.pick(&b).await.unwrap();
    assert_eq!((offered(&a).await, offered(&b).await), (0, 0));

    let [c, _] = finished(chat.variants("two", 2)).await;
    say(&chat, "three").await;
    assert_eq!(offered(&c).await, 0);
}

#[tokio::test]
async fn a_subscriber_sees_the_reply_grow_and_may_call_the_chat() {
    let rig = Rig::new();
    let chat = rig.chat();
    say(&chat, "one").await;
    let (seen, first) = (Arc::new(Mutex::new(Vec::new())), chat.messages()[0].clone());
    let subscription = chat.subscribe({
        let (chat, seen) = (chat.clone(), seen.clone());
        move || seen.lock().unwrap().push(chat.view().messages())
    });
    let turn = chat.send_stream("hold");
    let call = rig.a.held().await;
    call.write("ab");
    streamed(&turn, "ab").await;
    call.finish("c");
    turn.response().await.unwrap();
    drop(subscription);
    say(&chat, "unseen").await;

    let seen = seen.lock().unwrap();
    let mut last_texts: Vec<_> = seen.iter().map(|view| view.last().unwrap().text()).collect();
    last_texts.dedup();
    assert_eq!(last_texts, ["hold", "ab", "abc"]);
    assert!(seen.iter().all(|view| view[0].is_same(&first) && view[2].is_same(&seen[0][2])));
}
