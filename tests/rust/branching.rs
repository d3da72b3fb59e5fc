//! Variants, picks, regenerating, editing, merging and comparing.

use forkline::protocol::{DiffKind, Origin};
use forkline::{Message, ModelChoice, Part, Role, SnapshotStatus, Status};
use serde_json::json;

use crate::support::*;

fn choice(model: &str, config: serde_json::Value) -> ModelChoice {
    ModelChoice { model: Some(model.into()), config: config.as_object().cloned() }
}

#[tokio::test]
async fn the_chat_follows_the_first_variant_until_another_is_picked() {
    let rig = Rig::new();
    let chat = rig.chat();
    let [first, second] = finished(chat.variants("Hi", ["test/a", "test/b"])).await;
    assert_eq!((chat.snapshot_id(), rig.head(&chat).await), (Some(first.clone()), first));
    assert_eq!((chat.view().turns.len(), chat.view().snapshots().len()), (2, 0));

    let (picked, next) = (chat.pick(&second), chat.send("More"));
    picked.await.unwrap();
    assert_eq!(texts(&next.await.unwrap().messages()), ["Hi", "b: Hi", "More", "a: More"]);
    assert_eq!(chat.view().turns, []);
}

#[tokio::test]
async fn a_slow_variant_does_not_take_the_head_from_a_pick() {
    let rig = Rig::new();
    let chat = rig.chat();
    let turns = chat.variants("hold", ["test/a", "test/b"]);
    let (slow, quick) = (&turns[0], &turns[1]);
    chat.pick(&quick.snapshot_id()).await.unwrap();
    rig.b.held().await.finish("Miso");
    quick.response().await.unwrap();
    rig.a.held().await.finish("Biscuit");
    slow.response().await.unwrap();

    assert_eq!(rig.head(&chat).await, quick.snapshot_id());
    assert_eq!(texts(&chat.messages()), ["hold", "Miso"]);
    assert_eq!(rig.stored_texts(&slow.snapshot_id()).await, ["hold", "Biscuit"]);
}

#[tokio::test]
async fn a_root_joins_its_session_also_as_a_clients_first_request() {
    let rig = Rig::new();
    for roots in 1..=2 {
        let chat = rig.fresh().chat_from(forkline::SessionId::from("named"));
        chat.checkout_start().await.unwrap();
        say(&chat, "Hi").await;
        assert_eq!(rig.tree(&"named".into()).await.unwrap().roots().len(), roots);
    }
}

#[tokio::test]
async fn a_detached_root_joins_its_session() {
    let rig = Rig::new();
    let chat = rig.chat();
    say(&chat, "Hi").await;
    let session = chat.session_id().unwrap();
    chat.checkout_start().await.unwrap();
    let task = chat.detach("hold").await.unwrap();
    assert_eq!(rig.tree(&session).await.unwrap().roots().len(), 2);

    rig.a.held().await.finish("Miso");
    task.wait(std::time::Duration::from_millis(1)).await.unwrap();
    assert_eq!(texts(&chat.messages()), ["hold", "Miso"]);
}

#[tokio::test]
async fn variants_of_the_first_message_are_roots_of_one_session() {
    let rig = Rig::new();
    let chat = rig.chat();
    let [first, ..] = finished::<3>(chat.variants("Hi", 3)).await;
    chat.regenerate(&first, ModelChoice::default()).response().await.unwrap();
    chat.checkout_start().await.unwrap();
    say(&chat, "Hi").await;

    assert_eq!(rig.sessions(Default::default()).await.unwrap().sessions.len(), 1);
    let tree = rig.tree(&chat.session_id().unwrap()).await.unwrap();
    assert_eq!((tree.roots().len(), tree.nodes.len()), (5, 5));
    for root in tree.roots() {
        assert_eq!(rig.stored_texts(&root.snapshot_id).await, ["Hi", "a: Hi"]);
        assert_eq!(root.input_id, tree.nodes[0].input_id);
    }
}

#[tokio::test]
async fn one_variant_is_one_snapshot_with_nothing_to_pick() {
    let rig = Rig::new();
    let chat = rig.chat();
    let [only] = finished(chat.variants("Hi", 1)).await;
    assert_eq!(rig.snapshot_count(&chat).await, 1);
    assert_eq!(chat.view().turns, []);
    assert_eq!(rig.siblings(&[only]).await.unwrap()[0].variants.len(), 1);
}

#[tokio::test]
async fn a_failing_variant_spares_the_rest() {
    let rig = Rig::new();
    let chat = rig.chat();
    let turns = chat.variants("fail on a", ["test/a", "test/b"]);
    assert_eq!(turns[0].response().await.unwrap_err().status, Status::Unavailable);
    assert_eq!(turns[1].response().await.unwrap().text(), "b: fine");
    assert_eq!(chat.snapshot_id(), Some(turns[1].snapshot_id()));
    assert_eq!(
        chat.pick(&turns[0].snapshot_id()).await.unwrap_err().status,
        Status::FailedPrecondition
    );
}

#[tokio::test]
async fn a_reply_records_its_model_settings_tokens_and_cost() {
    let rig = Rig::new();
    let chat = rig.chat();
    let [id] = finished(chat.variants("Hi", [choice("test/b", json!({"temperature": 0.5}))])).await;
    assert_eq!(rig.b.last_request().1.temperature, Some(0.5));

    let loaded = rig.fresh().load_chat(id).await.unwrap().branch();
    let made = &loaded.last().unwrap().provenance;
    assert_eq!((made.model.as_deref(), made.cost), (Some("test/b"), Some(7.0)));
    assert_eq!(json!(made.config), json!({"temperature": 0.5}));
    assert_eq!(made.usage.map(|usage| (usage.input_tokens, usage.output_tokens)), Some((3, 2)));
    assert!(made.first_token_ms.is_some() && made.first_token_ms <= made.duration_ms);
}

#[tokio::test]
async fn a_bad_fan_is_refused_with_nothing_written_and_the_chat_unmoved() {
    let rig = Rig::new();
    let chat = rig.chat();
    let [a, b] = finished(chat.variants("Hi", 2)).await;
    let stranger = say(&rig.chat(), "Hi").await;
    let child = say(&chat, "More").await;
    let default = ModelChoice::default;
    let refusals = [
        (chat.variants("x", ["test/a", "test/z"]).remove(0), "model 'test/z' is not allowed"),
        (chat.variants("x", 17).remove(0), "from 1 to 16"),
        (chat.variants("x", 0).remove(0), "from 1 to 16"),
        (chat.variants("x", [choice("test/a", json!({"temprature": 1}))]).remove(0), "temprature"),
        (chat.variants("x", [choice("test/a", json!({"topP": 7}))]).remove(0), "'topP' must be"),
        (chat.regenerate(&a, "test/z".into()), "is not allowed"),
        (chat.merge(&[a.clone(), stranger], default()), "does not belong to session"),
        (chat.merge(&[a.clone(), child.clone()], default()), "the same question"),
        (chat.merge(&[b.clone(), b.clone()], default()), "different variants"),
        (chat.merge(&[b], default()), "at least two"),
    ];
    for (turn, reason) in refusals {
        let error = turn.response().await.unwrap_err();
        assert_eq!(error.status, Status::InvalidArgument, "{error}");
        assert!(error.message.contains(reason), "{error}");
    }
    assert_eq!(rig.snapshot_count(&chat).await, 3);
    assert_eq!((chat.snapshot_id(), chat.view().turns), (Some(child), vec![]));
}

#[tokio::test]
async fn regenerating_keeps_the_model_and_settings_unless_others_are_named() {
    let rig = Rig::new();
    let chat = rig.chat();
    say(&chat, "one").await;
    let [two] = finished(chat.variants("two", [choice("test/b", json!({"seed": 7}))])).await;
    say(&chat, "three").await;

    let again =
        rig.fresh().chat().regenerate(&two, ModelChoice::default()).response().await.unwrap();
    assert_eq!(texts(&again.messages()), ["one", "a: one", "two", "b: two"]);
    assert_eq!(rig.b.last_request().1.seed, Some(7));
    let made = again.provenance().unwrap();
    assert_eq!((&made.origin, &made.sources), (&Origin::Regenerate, &vec![two.clone()]));

    chat.regenerate(&two, "test/c".into()).response().await.unwrap();
    assert_eq!(texts(&chat.messages()), ["one", "a: one", "two", "c: two"]);
    assert_eq!(rig.c.last_request().1.seed, None);
}

#[tokio::test]
async fn a_failed_turn_can_be_regenerated() {
    let rig = Rig::new();
    let chat = rig.chat();
    let failed = chat.send_stream("fail on a");
    let again = chat.regenerate(&failed.snapshot_id(), "test/b".into());
    assert_eq!(texts(&again.response().await.unwrap().messages()), ["fail on a", "b: fine"]);
    assert_eq!(rig.stored(&failed.snapshot_id()).await.status, SnapshotStatus::Failed);
}

#[tokio::test]
async fn an_edited_question_keeps_its_attachments() {
    let rig = Rig::new();
    let chat = rig.chat();
    let image = Part::media("data:image/png;base64,AAAA", "image/png");
    let asked = chat.send_stream(Message::new(Role::User, vec![image.clone(), Part::text("Cat?")]));
    asked.response().await.unwrap();
    let edited = chat.edit(&asked.snapshot_id(), "Dog?");
    edited.response().await.unwrap();

    assert_eq!(chat.messages()[0].content, [image, Part::text("Dog?")]);
    assert_eq!(chat.messages(), rig.stored(&edited.snapshot_id()).await.state.messages);
    let siblings = rig.siblings(&[edited.snapshot_id()]).await.unwrap().remove(0);
    let questions: Vec<_> = siblings.edits.iter().map(|node| node.question.as_str()).collect();
    assert_eq!((questions, siblings.variants.len()), (vec!["Cat?", "Dog?"], 1));
}

#[tokio::test]
async fn an_edited_reply_is_a_variant_that_no_model_wrote() {
    let rig = Rig::new();
    let chat = rig.chat();
    let original = say(&chat, "Hi").await;
    let edited = chat.edit_reply(&original, "Ahoy").await.unwrap();
    assert_eq!((edited.text().as_str(), rig.a.call_count()), ("Ahoy", 1));
    assert_eq!(edited.provenance().unwrap().model, None);

    say(&chat, "More").await;
    assert_eq!(texts(&rig.a.last_request().0), ["Hi", "Ahoy", "More"]);
    assert_eq!(rig.stored_texts(&original).await, ["Hi", "a: Hi"]);
    assert_eq!(rig.siblings(&[original]).await.unwrap()[0].variants.len(), 2);
}

#[tokio::test]
async fn a_merge_shows_the_model_the_variants_and_stores_only_the_result() {
    let rig = Rig::new();
    let chat = rig.chat();
    let turns = chat.variants("hold", ["test/a", "test/b"]);
    let ids = [turns[0].snapshot_id(), turns[1].snapshot_id()];
    let merged = chat.merge(&ids, "test/c".into());
    rig.a.held().await.finish("Miso");
    rig.b.held().await.finish("Biscuit");
    // The drafts follow the word `hold` without a space, so the scripted model echoes it all.
    let reply = merged.response().await.unwrap();

    let shown = rig.c.last_request().0[0].text();
    assert!(shown.starts_with("hold") && shown.contains("Miso") && shown.contains("Biscuit"));
    assert_eq!(rig.stored_texts(&merged.snapshot_id()).await, ["hold".into(), reply.text()]);
    assert_eq!(reply.provenance().unwrap().sources, ids);
}

#[tokio::test]
async fn a_comparison_has_the_ancestor_the_words_and_the_cost_of_each_branch() {
    let rig = Rig::new();
    let chat = rig.chat();
    let root = say(&chat, "root").await;
    let short = say(&chat, "the red fox, 猫").await;
    chat.checkout(&root).await.unwrap();
    finished::<1>(chat.variants("detour", ["test/b"])).await;
    let [long] = finished(chat.variants("the blue fox, 猫", ["test/b"])).await;

    let compared = rig.compare(&short, &long).await.unwrap();
    assert_eq!(compared.ancestor_id, Some(root.clone()));
    assert_eq!((compared.a.turns, compared.a.cost), (1, None));
    assert_eq!(
        (compared.b.turns, compared.b.cost, compared.b.usage.input_tokens),
        (2, Some(14.0), 6)
    );
    let words =
        |kind| compared.diff.iter().filter(move |it| it.kind == kind).map(|it| it.text.as_str());
    assert_eq!(Vec::from_iter(words(DiffKind::Removed)), ["a", "red"]);
    assert_eq!(Vec::from_iter(words(DiffKind::Added)), ["b", "blue"]);
    assert_eq!(Vec::from_iter(words(DiffKind::Same)), [": the ", " fox, 猫"]);

    let along = rig.compare(&root, &long).await.unwrap();
    assert_eq!((along.ancestor_id, along.a.turns, along.b.turns), (Some(root), 0, 2));
    let stranger = say(&rig.chat(), "Hi").await;
    assert_eq!(rig.compare(&short, &stranger).await.unwrap_err().status, Status::InvalidArgument);
}
