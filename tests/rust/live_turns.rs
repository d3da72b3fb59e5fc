//! Turns that outlive their connections, and stopping them.

use std::time::Duration;

use forkline::client::Settings;
use forkline::{FinishReason, RemoteAgent, SnapshotStatus, Status};

use crate::support::*;

#[tokio::test]
async fn a_fan_survives_a_cut_at_every_frame() {
    for frames in 0.. {
        let rig = Rig::new();
        let (network, agent) = Network::to(&rig.agent);
        let chat = agent.chat();
        network.cut_after(frames);
        let turns = chat.variants("hold", ["test/a", "test/b"]);
        let calls = [rig.a.held().await, rig.b.held().await];
        for (piece, so_far) in [("ab", "ab"), ("ç😀", "abç😀")] {
            for (call, turn) in calls.iter().zip(&turns) {
                call.write(piece);
                streamed(turn, so_far).await;
            }
        }
        calls.into_iter().for_each(|call| call.finish("ef"));

        for turn in &turns {
            assert_eq!(streamed_text(turn).await, "abç😀ef", "cut after {frames} frames");
            assert_eq!(turn.response().await.unwrap().message().unwrap().content.len(), 1);
        }
        assert_eq!(texts(&chat.messages()), ["hold", "abç😀ef"]);
        assert_eq!(
            (rig.a.call_count(), rig.b.call_count(), rig.snapshot_count(&chat).await),
            (1, 1, 2)
        );
        if network.cuts() == 0 {
            return assert_eq!(
                frames, 12,
                "each turn has a start, three chunks, an end and a result"
            );
        }
    }
}

#[tokio::test]
async fn the_very_first_turn_survives_a_cut_at_every_frame_and_a_lost_reply() {
    for frames in 0..=5 {
        let rig = Rig::new();
        let (network, agent) = Network::to(&rig.agent);
        if frames == 5 {
            network.lose_next_reply()
        } else {
            network.cut_after(frames)
        }
        let chat = agent.chat();
        assert_eq!(streamed_text(&chat.send_stream("one two")).await, "a: one two");
        assert_eq!(texts(&chat.messages()), ["one two", "a: one two"]);
        assert_eq!((rig.a.call_count(), network.cuts()), (1, usize::from(frames < 5)));
    }
}

#[tokio::test]
async fn a_lost_connection_is_an_error_once_the_budget_is_spent_and_the_reply_is_still_saved() {
    let rig = Rig::new();
    let (network, _) = Network::to(&rig.agent);
    let settings = Settings { retry_budget: Duration::from_millis(400), ..Settings::default() };
    let turn = RemoteAgent::with_settings(network.clone(), settings).chat().send_stream("hold");
    let call = rig.a.held().await;
    call.write("abc");
    streamed(&turn, "abc").await;
    network.set_down(true);
    call.finish("def");

    assert_eq!(turn.response().await.unwrap_err().status, Status::Unavailable);
    assert_eq!(
        network.take_traffic().0.len(),
        5,
        "one turn, and attempts 50, 100 and 200 ms apart"
    );
    assert_eq!(streamed_text(&rig.attach(&turn.snapshot_id())).await, "abcdef");
}

#[tokio::test]
async fn a_stop_cancels_the_model_and_the_chat_continues_from_the_partial_reply() {
    let rig = Rig::new();
    for detached in [false, true] {
        let chat = rig.chat();
        let turn = match detached {
            false => chat.send_stream("hold"),
            true => rig.attach(chat.detach("hold").await.unwrap().snapshot_id()),
        };
        let call = rig.a.held().await;
        call.write("1 ");
        call.write("2 ");
        streamed(&turn, "1 2 ").await;

        assert_eq!(chat.abort().await.unwrap(), Some(SnapshotStatus::Pending));
        assert_eq!(rig.stored(&turn.snapshot_id()).await.status, SnapshotStatus::Aborted);
        call.cancelled().await;
        assert_eq!(turn.response().await.unwrap().finish_reason(), FinishReason::Aborted);
        say(&chat, "on").await;
        assert_eq!(texts(&rig.a.last_request().0), ["hold", "1 2 ", "on"]);
    }
}

#[tokio::test]
async fn a_reload_picks_up_every_variant_and_can_stop_them() {
    let rig = Rig::new();
    let started = rig.chat().variants("hold", ["test/a", "test/b"]);
    let calls = [rig.a.held().await, rig.b.held().await];
    calls[0].write("abc");
    calls[1].write("xyz");

    let reloaded = rig.fresh().load_chat(started[0].snapshot_id()).await.unwrap();
    let turns = reloaded.view().turns;
    streamed(&turns[0], "abc").await;
    streamed(&turns[1], "xyz").await;
    assert_eq!(texts(&reloaded.view().messages()), ["hold", "abc"]);
    reloaded.abort().await.unwrap();
    for call in &calls {
        call.write("late");
        call.cancelled().await;
    }
    assert_eq!(texts(&reloaded.messages()), ["hold", "abc"]);
    assert_eq!(started[1].response().await.unwrap().text(), "xyz");
}

#[tokio::test]
async fn a_stop_or_an_attach_may_overtake_its_turn() {
    let rig = Rig::new();
    let chat = rig.chat();
    let first = chat.send_stream("hold");
    let (stopped, watched) = (chat.send_stream("stop me"), chat.send_stream("watch me"));
    assert_eq!(rig.fresh().abort(&stopped.snapshot_id()).await.unwrap(), None);
    let attached = rig.fresh().attach(&watched.snapshot_id());
    rig.a.held().await.finish("go");

    assert_eq!(stopped.response().await.unwrap().finish_reason(), FinishReason::Aborted);
    assert_eq!(streamed_text(&attached).await, "a: watch me");
    assert_eq!(rig.stored_texts(&stopped.snapshot_id()).await, ["hold", "go", "stop me"]);
    assert_eq!((first.status(), rig.a.call_count()), (SnapshotStatus::Completed, 2));
}

#[tokio::test]
async fn a_send_that_is_stopped_while_it_waits_is_never_sent() {
    let rig = Rig::new();
    let chat = rig.chat();
    let (first, second) = (chat.send_stream("hold"), chat.send_stream("never"));
    second.abort().await.unwrap();
    rig.a.held().await.finish("done");
    first.response().await.unwrap();
    say(&chat, "next").await;
    assert_eq!(texts(&chat.messages()), ["hold", "done", "next", "a: next"]);
    assert_eq!(rig.snapshot_count(&chat).await, 2);
}

#[tokio::test]
async fn attaching_to_an_unknown_id_is_not_found() {
    let error = Rig::new().attach(&"nope".into()).response().await.unwrap_err();
    assert_eq!(error.status, Status::NotFound);
}

#[tokio::test]
async fn a_shutdown_fails_running_turns_with_their_text_saved() {
    let rig = Rig::new();
    let turn = rig.chat().send_stream("hold");
    let call = rig.a.held().await;
    call.write("so far");
    streamed(&turn, "so far").await;
    rig.agent.shutdown(Duration::ZERO).await;

    assert!(turn.response().await.unwrap_err().message.contains("shut down"));
    assert_eq!(rig.stored_texts(&turn.snapshot_id()).await, ["hold", "so far"]);
}
