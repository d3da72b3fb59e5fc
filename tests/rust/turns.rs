//! Plain turns: forking, order, failures and restoring.

use forkline::client::{AgentInit, Http};
use forkline::{RemoteAgent, SessionId, SnapshotId, SnapshotStatus, Status};

use crate::support::*;

#[tokio::test]
async fn two_forks_of_one_snapshot_know_nothing_of_each_other_over_http() {
    let rig = Rig::new();
    let url = rig.serve().await;
    let agent = RemoteAgent::new(&url);
    let hello = say(&agent.chat(), "Hello").await;
    let (bob, john) = (agent.chat_from(hello.clone()), agent.chat_from(hello));
    say(&bob, "Bob").await;
    say(&john, "John").await;

    let last = say(&bob, "Who?").await;
    assert_eq!(texts(&rig.a.last_request().0), ["Hello", "a: Hello", "Bob", "a: Bob", "Who?"]);
    assert_eq!(texts(&john.messages()), ["Hello", "a: Hello", "John", "a: John"]);
    let restored = RemoteAgent::new(&url).load_chat(last).await.unwrap();
    assert_eq!(restored.messages(), bob.messages());
}

#[tokio::test]
async fn a_second_send_waits_for_the_first_and_follows_it() {
    let rig = Rig::new();
    let chat = rig.chat();
    let (slow, next) = (chat.send_stream("hold"), chat.send_stream("B"));
    assert_eq!(texts(&chat.messages()), ["hold", "B"]);
    rig.a.held().await.finish("at last");
    next.response().await.unwrap();

    assert_eq!(rig.stored(&next.snapshot_id()).await.parent_id, Some(slow.snapshot_id()));
    assert_eq!(texts(&chat.messages()), ["hold", "at last", "B", "a: B"]);
    assert_eq!(chat.messages(), rig.stored(&next.snapshot_id()).await.state.messages);
}

#[tokio::test]
async fn a_chat_that_starts_from_an_id_has_the_stored_history_after_a_turn() {
    let rig = Rig::new();
    let first = rig.chat();
    let id = say(&first, "one").await;
    let inits = [AgentInit::from(id), first.session_id().unwrap().into()];
    for (init, length) in inits.into_iter().zip([4, 6]) {
        let chat = rig.fresh().chat_from(init);
        let last = say(&chat, "more").await;
        assert_eq!(chat.messages(), rig.stored(&last).await.state.messages);
        assert_eq!(chat.messages().len(), length);
    }
}

#[tokio::test]
async fn a_failed_turn_keeps_its_question_and_leaves_the_chat_where_it_was() {
    let rig = Rig::new();
    let chat = rig.chat();
    let good = say(&chat, "one").await;
    let turn = chat.send_stream("fail");
    let error = turn.response().await.unwrap_err();

    assert_eq!((error.status, error.message.as_str()), (Status::Unavailable, "the model is down"));
    assert_eq!(error.response.unwrap().snapshot_id(), Some(&good));
    assert_eq!(texts(&chat.messages()), ["one", "a: one"]);
    assert_eq!(chat.snapshot_id(), Some(good));
    assert_eq!(chat.view().snapshot_id(), Some(turn.snapshot_id()));
    assert_eq!(rig.stored_texts(&turn.snapshot_id()).await, ["one", "a: one", "fail", "so far"]);
}

#[tokio::test]
async fn a_session_that_ends_in_a_failure_shows_it_and_continues_from_before_it() {
    let rig = Rig::new();
    let chat = rig.chat();
    let good = say(&chat, "one").await;
    chat.send("fail").await.unwrap_err();

    let loaded = rig.fresh().load_chat(chat.session_id().unwrap()).await.unwrap();
    let failed = loaded.branch().last().unwrap().clone();
    assert_eq!(failed.status, SnapshotStatus::Failed);
    assert_eq!(failed.error.as_ref().unwrap().message, "the model is down");
    let next = say(&loaded, "two").await;
    assert_eq!(rig.stored(&next).await.parent_id, Some(good));

    let error = rig.fresh().chat_from(failed.snapshot_id.clone()).send("no").await.unwrap_err();
    assert_eq!(error.status, Status::InvalidArgument);
}

#[tokio::test]
async fn a_refused_send_keeps_its_status_and_does_not_stay_in_the_messages() {
    let url = Rig::new().serve().await;
    let chat =
        RemoteAgent::over(Http::new(url).header("origin", "https://elsewhere.example")).chat();
    for _ in 0..2 {
        assert_eq!(chat.send("Hello").await.unwrap_err().status, Status::PermissionDenied);
        assert_eq!(chat.messages(), []);
    }
}

#[tokio::test]
async fn an_unknown_id_is_not_found() {
    let rig = Rig::new();
    let id = SnapshotId::from("nope");
    assert_eq!(
        rig.fresh().chat_from(id.clone()).send("Hi").await.unwrap_err().status,
        Status::NotFound
    );
    assert_eq!(rig.load_chat(id.clone()).await.unwrap_err().status, Status::NotFound);
    assert_eq!(rig.chat_from(id.clone()).send("Hi").await.unwrap_err().status, Status::NotFound);
    assert_eq!(rig.get_snapshot(id.clone()).await.unwrap(), None);
    assert_eq!(rig.abort(&id).await.unwrap(), None);
    assert_eq!(rig.sessions(Default::default()).await.unwrap().sessions, []);
}

#[tokio::test]
async fn two_turns_on_one_session_at_once_become_siblings() {
    let rig = Rig::new();
    let session = SessionId::from("shared");
    let chat = rig.chat_from(session.clone());
    let root = say(&chat, "root").await;
    let earlier = rig.fresh().chat_from(session.clone()).send_stream("hold 1");
    let earlier_call = rig.a.held().await;
    let later = rig.fresh().chat_from(session.clone()).send_stream("hold 2");
    rig.a.held().await.finish("second");
    later.response().await.unwrap();
    earlier_call.finish("first");
    earlier.response().await.unwrap();

    let tree = rig.tree(&session).await.unwrap();
    let children: Vec<_> = tree.children(&root).iter().map(|it| it.snapshot_id.clone()).collect();
    assert_eq!(children, [earlier.snapshot_id(), later.snapshot_id()]);
    assert_eq!(tree.head, later.snapshot_id());
}

#[tokio::test]
async fn a_detached_turn_shows_its_question_and_then_its_reply() {
    let rig = Rig::new();
    let chat = rig.chat();
    let mut parent = None;
    for round in 1..=2 {
        let task = chat.detach("hold").await.unwrap();
        let pending = rig.stored(task.snapshot_id()).await;
        assert_eq!(pending.status, SnapshotStatus::Pending);
        assert_eq!(texts(&pending.state.messages).last().unwrap(), "hold");
        assert!(pending.heartbeat_at.is_some());

        rig.a.held().await.finish("ready");
        let done = task.wait(std::time::Duration::from_millis(1)).await.unwrap();
        assert_eq!((done.status, done.parent_id), (SnapshotStatus::Completed, parent));
        assert_eq!(rig.head(&chat).await, done.snapshot_id);
        assert_eq!(texts(&chat.messages()), ["hold", "ready"].repeat(round));
        parent = Some(done.snapshot_id);
    }
}

#[tokio::test]
async fn a_send_after_a_detach_waits_for_it() {
    let rig = Rig::new();
    let chat = rig.chat();
    chat.detach("hold").await.unwrap();
    let next = chat.send("next");
    rig.a.held().await.finish("ready");
    assert_eq!(texts(&next.await.unwrap().messages()), ["hold", "ready", "next", "a: next"]);
}

#[tokio::test]
async fn an_agent_without_a_store_branches_in_the_client() {
    let rig = Rig::without_store(|agent| agent);
    let chat = rig.chat();
    let first = chat.send_stream("one");
    let [_, second] = finished(chat.variants("two", 2)).await;
    chat.pick(&second).await.unwrap();
    let last = chat.send("three").await.unwrap();
    assert_eq!(texts(&chat.messages()), ["one", "a: one", "two", "a: two", "three", "a: three"]);
    assert_eq!((last.snapshot_id(), chat.snapshot_id()), (None, None));

    chat.edit(&second, "deux").response().await.unwrap();
    assert_eq!(texts(&chat.messages()), ["one", "a: one", "deux", "a: deux"]);
    assert_eq!(chat.session_id().as_ref(), first.response().await.unwrap().session_id());
    let error = chat.variants("x", ["test/b"])[0].response().await.unwrap_err();
    assert_eq!(error.status, Status::Unimplemented);
    assert_eq!(rig.get_snapshot(second).await.unwrap_err().status, Status::FailedPrecondition);
}

#[tokio::test]
async fn another_owner_sees_nothing() {
    let rig = Rig::new();
    let id = say(&rig.chat(), "mine").await;
    let other = rig.agent.client_for(forkline::Owner::new("other"));
    assert_eq!(other.get_snapshot(id.clone()).await.unwrap(), None);
    assert_eq!(other.chat_from(id).send("Hi").await.unwrap_err().status, Status::NotFound);
}
