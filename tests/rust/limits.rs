//! The limits on turns, and on what a turn writes.

use std::future::ready;
use std::num::NonZeroU32;

use forkline::client::Http;
use forkline::{
    AgentBuilder, Api, ApiError, Artifact, Auth, Limits, Message, RemoteAgent, Replay, Status,
    Tool, TurnContext, TurnResult,
};
use serde_json::{Value, json};

use crate::support::{Rig, finished, say};

fn count(count: u32) -> NonZeroU32 {
    count.try_into().unwrap()
}

/// Clients for two owners.
async fn owners(rig: &Rig, limits: Limits) -> [RemoteAgent; 2] {
    let auth = Auth::custom(|request| ready(Ok(request.headers["user"].to_str().unwrap().into())));
    let url = rig.serve_with(Api::default().auth(auth).limits(limits)).await;
    ["ann", "bob"].map(|user| RemoteAgent::over(Http::new(&url).header("user", user)))
}

async fn is_refused(owner: &RemoteAgent) -> bool {
    owner.chat().send("Hello").await.is_err_and(|error| error.status == Status::ResourceExhausted)
}

#[tokio::test]
async fn a_fan_takes_a_seat_for_each_turn_or_none() {
    let rig = Rig::new();
    let [ann, bob] = owners(&rig, Limits { running_turns: count(3), ..Limits::default() }).await;
    let held = ann.chat().variants("hold", 2);
    let replies = [rig.a.held().await, rig.a.held().await];
    for turn in ann.chat().variants("Hello", 2) {
        assert_eq!(turn.response().await.unwrap_err().status, Status::ResourceExhausted);
    }
    assert_eq!(ann.sessions(Default::default()).await.unwrap().sessions.len(), 1);
    assert!(!is_refused(&ann).await);
    finished::<3>(bob.chat().variants("Hello", 3)).await;
    replies.into_iter().for_each(|reply| reply.finish("Done"));
    finished::<2>(held).await;
    finished::<3>(ann.chat().variants("Hello", 3)).await;
    let never_fits = ann.chat().variants("Hello", 4).remove(0).response().await.unwrap_err();
    assert_eq!(never_fits.status, Status::InvalidArgument);
}

#[tokio::test]
async fn a_turn_frees_its_seat_however_it_ends() {
    for rig in [Rig::new(), Rig::without_store(|agent| agent)] {
        let [ann, _] = owners(&rig, Limits { running_turns: count(1), ..Limits::default() }).await;
        for text in ["Hello", "fail", "panic"] {
            let _any_ending = ann.chat().send(text).await;
            assert!(!is_refused(&ann).await, "after {text}");
        }
        let turn = ann.chat().send_stream("hold");
        let reply = rig.a.held().await;
        assert!(is_refused(&ann).await);
        reply.finish("Done");
        turn.response().await.unwrap();
        assert!(!is_refused(&ann).await);
    }
}

#[tokio::test]
async fn all_owners_together_have_a_limit_too() {
    let rig = Rig::new();
    let limits = Limits { total_running_turns: count(1), ..Limits::default() };
    let [ann, bob] = owners(&rig, limits).await;
    let turn = ann.chat().send_stream("hold");
    let _reply = rig.a.held().await;
    assert!(is_refused(&bob).await);
    ann.abort(&turn.snapshot_id()).await.unwrap();
    assert!(!is_refused(&bob).await);
}

#[tokio::test]
async fn a_replay_needs_one_seat_and_each_of_its_turns_counts() {
    let rig = Rig::new();
    let limits =
        Limits { running_turns: count(1), turns_per_minute: count(4), ..Limits::default() };
    let [ann, bob] = owners(&rig, limits).await;
    let chat = ann.chat();
    let (from, to) = (say(&chat, "One").await, say(&chat, "Two").await);
    chat.replay(Replay { from, to, ..Replay::default() }).await.unwrap();
    assert!(is_refused(&ann).await);
    assert!(!is_refused(&bob).await);
}

#[tokio::test]
async fn the_local_owner_has_no_limit_on_turns_or_requests() {
    let one = count(1);
    let limits = Limits {
        running_turns: one,
        turns_per_minute: one,
        requests_per_minute: one,
        ..Limits::default()
    };
    let client = RemoteAgent::new(Rig::new().serve_with(Api::default().limits(limits)).await);
    for _ in 0..2 {
        finished::<3>(client.chat().variants("Hello", 3)).await;
    }
}

/// Sends `text`, which must outgrow a small limit, and leave no more than that in the store.
async fn assert_too_large(text: &str, define: impl FnOnce(AgentBuilder) -> AgentBuilder) {
    let rig = Rig::with(|agent| define(agent.max_reply_bytes(10_000)));
    let turn = rig.chat().send_stream(text);
    let error = turn.response().await.unwrap_err();
    assert_eq!(error.status, Status::OutOfRange, "{error}");
    let stored = serde_json::to_string(&rig.stored(&turn.snapshot_id()).await).unwrap();
    assert!(stored.len() < text.len() + 12_000, "{} bytes", stored.len());
}

#[tokio::test]
async fn a_custom_agent_cannot_write_without_end() {
    let writers: [fn(&TurnContext, String); 5] = [
        |turn, text| turn.stream_text(&text),
        |turn, text| turn.add_message(Message::model(text)),
        |turn, text| {
            turn.set_messages([turn.messages(), vec![Message::model(text).into()]].concat())
        },
        |turn, text| {
            _ = turn.add_artifact(Artifact::text(turn.artifacts().len().to_string(), text))
        },
        |turn, text| _ = turn.update_state(|state: &mut Vec<String>| state.push(text)),
    ];
    for write in writers {
        let write_much = move |turn: TurnContext| {
            (0..100).for_each(|_| write(&turn, "x".repeat(1000)));
            ready(Ok(TurnResult::default()))
        };
        assert_too_large("Hello", |agent| agent.custom(write_much)).await;
    }
    let endless = |turn: TurnContext| async move {
        loop {
            turn.stream_text("x");
            tokio::task::yield_now().await;
        }
    };
    assert_too_large("Hello", |agent| agent.custom(endless)).await;
    let message = || Some(Message::model("x".repeat(20_000)));
    let large_result =
        move |_| ready(Ok::<_, ApiError>(TurnResult { message: message(), ..Default::default() }));
    assert_too_large("Hello", |agent| agent.custom(large_result)).await;
}

#[tokio::test]
async fn neither_a_tool_nor_a_model_can_outgrow_the_limit() {
    let dump = Tool::new("dump", "Says much", |_: Value, _| ready(Ok(json!("x".repeat(20_000)))));
    assert_too_large("call dump", |agent| agent.tool(dump)).await;
    assert_too_large(&"x".repeat(20_000), |agent| agent).await;
}
