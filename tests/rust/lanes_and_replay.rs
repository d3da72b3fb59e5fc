//! Lanes of several models, and replays of a branch.

use forkline::{Chat, Replay, SnapshotId, Status};

use crate::support::*;

#[tokio::test]
async fn each_lane_continues_its_own_history_also_after_a_reload() {
    let rig = Rig::new();
    let chat = rig.chat();
    say(&chat, "0").await;
    let lanes = chat.lanes(["test/b", "test/c"]);
    lanes.send("1");
    finished::<2>(lanes.send("2")).await;

    let reloaded = rig.fresh().load_chat(chat.session_id().unwrap()).await.unwrap();
    let found = reloaded.current_lanes().unwrap();
    assert_eq!(found.choices(), lanes.choices());
    finished::<2>(found.send("3")).await;

    let unloaded = rig.fresh().chat_from(chat.session_id().unwrap());
    let [c, b] = finished(unloaded.lanes(["test/c", "test/b"]).send("4")).await;
    for (id, name) in [(b, "b"), (c, "c")] {
        let own = ["1", "2", "3", "4"]
            .into_iter()
            .flat_map(|text| [text.into(), format!("{name}: {text}")]);
        let expected: Vec<String> = ["0".into(), "a: 0".into()].into_iter().chain(own).collect();
        assert_eq!(rig.stored_texts(&id).await, expected);
    }
}

#[tokio::test]
async fn a_lane_that_failed_goes_on_from_before_the_failure() {
    let rig = Rig::new();
    let lanes = rig.chat().lanes(["test/a", "test/b"]);
    lanes.send("1");
    lanes.send("fail on a");
    let [a, b] = finished(lanes.send("3")).await;
    assert_eq!(rig.stored_texts(&a).await, ["1", "a: 1", "3", "a: 3"]);
    assert_eq!(rig.stored_texts(&b).await, ["1", "b: 1", "fail on a", "b: fine", "3", "b: 3"]);
}

#[tokio::test]
async fn lanes_start_at_the_first_message_and_end_with_a_pick() {
    let rig = Rig::new();
    let chat = rig.chat();
    let lanes = chat.lanes(["test/a", "test/b"]);
    lanes.send("fail on a");
    let [_, b] = finished(lanes.send("2")).await;
    assert_eq!(rig.sessions(Default::default()).await.unwrap().sessions.len(), 1);

    chat.pick(&b).await.unwrap();
    assert_eq!(texts(&chat.messages()), ["fail on a", "b: fine", "2", "b: 2"]);
    assert!(chat.current_lanes().is_none());
    assert!(rig.fresh().load_chat(b).await.unwrap().current_lanes().is_none());
}

async fn line(chat: &Chat, questions: [&str; 3]) -> [SnapshotId; 3] {
    [say(chat, questions[0]).await, say(chat, questions[1]).await, say(chat, questions[2]).await]
}

fn replay(from: &SnapshotId, to: &SnapshotId) -> Replay {
    Replay { from: from.clone(), to: to.clone(), ..Replay::default() }
}

#[tokio::test]
async fn a_replay_asks_the_questions_on_another_base_or_model() {
    let rig = Rig::new();
    let chat = rig.chat();
    let [one, two, three] = line(&chat, ["1", "2", "3"]).await;
    let [edited] = finished(vec![chat.edit(&one, "uno")]).await;

    let last = chat.replay(Replay { onto: Some(edited), ..replay(&two, &three) }).await.unwrap();
    assert_eq!(texts(&chat.messages()), ["uno", "a: uno", "2", "a: 2", "3", "a: 3"]);
    assert_eq!(chat.messages(), rig.stored(last.snapshot_id().unwrap()).await.state.messages);

    let elsewhere = rig.fresh().chat();
    let last = elsewhere
        .replay(Replay { model: Some("test/b".into()), ..replay(&one, &two) })
        .await
        .unwrap();
    assert_eq!(texts(&last.messages()), ["1", "b: 1", "2", "b: 2"]);
    assert_eq!(rig.head(&chat).await, elsewhere.snapshot_id().unwrap());
    assert_eq!(elsewhere.view().queued, []);
}

#[tokio::test]
async fn a_replay_that_is_not_one_line_is_refused_with_nothing_written() {
    let rig = Rig::new();
    let chat = rig.chat();
    let [one, two, three] = line(&chat, ["1", "2", "3"]).await;
    let [sibling] = finished(vec![chat.edit(&two, "dos")]).await;
    let stranger = say(&rig.chat(), "Hi").await;
    for (bad, reason) in [
        (replay(&three, &one), "not one line"),
        (replay(&sibling, &three), "not one line"),
        (replay(&stranger, &three), "does not belong to session"),
        (
            Replay { onto: Some(stranger.clone()), ..replay(&one, &two) },
            "does not belong to session",
        ),
        (Replay { model: Some("test/z".into()), ..replay(&one, &two) }, "is not allowed"),
    ] {
        let error = chat.replay(bad).await.unwrap_err();
        assert!(
            error.status == Status::InvalidArgument && error.message.contains(reason),
            "{error}"
        );
    }
    assert_eq!((rig.snapshot_count(&chat).await, chat.snapshot_id()), (4, Some(sibling)));
}

#[tokio::test]
async fn a_replay_ends_at_a_failure() {
    let rig = Rig::new();
    let chat = rig.chat();
    let [one, _, three] = line(&chat, ["1", "fail on b", "3"]).await;
    let error = chat
        .replay(Replay { model: Some("test/b".into()), ..replay(&one, &three) })
        .await
        .unwrap_err();
    assert_eq!((error.message.as_str(), rig.b.call_count()), ("the model is down", 2));
    assert_eq!(texts(&chat.messages()), ["1", "b: 1"]);
}

#[tokio::test]
async fn a_replay_survives_a_cut_at_every_frame() {
    for frames in 0.. {
        let rig = Rig::new();
        let (network, agent) = Network::to(&rig.agent);
        let chat = agent.chat();
        let [one, _, three] = line(&chat, ["1", "2", "3"]).await;
        network.cut_after(frames);
        let last = chat
            .replay(Replay { model: Some("test/b".into()), ..replay(&one, &three) })
            .await
            .unwrap();
        assert_eq!(texts(&last.messages()), ["1", "b: 1", "2", "b: 2", "3", "b: 3"]);
        assert_eq!((rig.b.call_count(), rig.snapshot_count(&chat).await), (3, 6));
        if network.cuts() == 0 {
            return assert!(frames > 12, "a replay of three turns has more frames than {frames}");
        }
    }
}
