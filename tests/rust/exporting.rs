//! What each export format holds.

use forkline::protocol::ExportFormat::{self, DpoOpenai, DpoTrl, Forkline, Genkit, Markdown};
use forkline::protocol::ExportRequest;
use forkline::{Artifact, Message, Part, Role, Status, TurnResult};
use serde_json::{Value, json};

use crate::support::*;

async fn text(rig: &Rig, format: ExportFormat) -> String {
    String::from_utf8(exported(rig, format).await).unwrap()
}

async fn lines(rig: &Rig, format: ExportFormat) -> Vec<Value> {
    text(rig, format).await.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The chosen and the rejected reply of each pair.
async fn verdicts(rig: &Rig) -> Vec<String> {
    let said = |reply: &Value| reply[0]["content"].as_str().unwrap()[..1].to_owned();
    let pairs = lines(rig, DpoTrl).await;
    pairs
        .iter()
        .map(|pair| format!("{} > {}", said(&pair["chosen"]), said(&pair["rejected"])))
        .collect()
}

#[tokio::test]
async fn a_pick_is_a_pair_in_the_shape_of_each_trainer() {
    let rig = Rig::new();
    let chat = rig.chat();
    say(&chat, "Hello").await;
    let [_, b] = finished(chat.variants("Name my cat", on(&["a", "b"]))).await;
    assert_eq!(text(&rig, DpoTrl).await, "");
    chat.pick(&b).await.unwrap();

    let said = |role, content| json!({"role": role, "content": content});
    let prompt =
        [said("user", "Hello"), said("assistant", "a: Hello"), said("user", "Name my cat")];
    let (chosen, rejected) =
        ([said("assistant", "b: Name my cat")], [said("assistant", "a: Name my cat")]);
    assert_eq!(
        lines(&rig, DpoTrl).await,
        [json!({"prompt": prompt, "chosen": chosen, "rejected": rejected})]
    );
    assert_eq!(
        lines(&rig, DpoOpenai).await,
        [
            json!({"input": {"messages": prompt}, "preferred_output": chosen, "non_preferred_output": rejected})
        ]
    );
}

#[tokio::test]
async fn a_change_of_mind_replaces_the_pair_that_it_contradicts() {
    let rig = Rig::new();
    let chat = rig.chat();
    let [a, b, _] = finished(chat.variants("Hello", on(&["a", "b", "c"]))).await;
    chat.pick(&a).await.unwrap();
    assert_eq!(verdicts(&rig).await, ["a > b", "a > c"]);
    chat.pick(&b).await.unwrap();
    assert_eq!(verdicts(&rig).await, ["a > c", "b > a", "b > c"]);
}

#[tokio::test]
async fn failed_stopped_and_identical_replies_and_prompts_with_images_make_no_pair() {
    let rig = Rig::new();
    let with_image = Message::new(
        Role::User,
        vec![Part::text("Look"), Part::media("data:image/png;base64,AA==", "image/png")],
    );
    for (question, models) in [
        (Message::user("fail on b"), ["a", "b"]),
        (Message::user("Hello"), ["a", "a"]),
        (with_image, ["a", "b"]),
    ] {
        let chat = rig.chat();
        let turns = chat.variants(question, on(&models));
        turns[0].response().await.unwrap();
        let _may_fail = turns[1].response().await;
        chat.pick(&turns[0].snapshot_id()).await.unwrap();
    }
    let chat = rig.chat();
    let turns = chat.variants("hold", on(&["a", "b"]));
    let (whole, stopped) = (rig.a.held().await, rig.b.held().await);
    whole.finish("Whole");
    stopped.write("Half");
    streamed(&turns[1], "Half").await;
    rig.abort(&turns[1].snapshot_id()).await.unwrap();
    turns[0].response().await.unwrap();
    chat.pick(&turns[0].snapshot_id()).await.unwrap();

    assert_eq!(text(&rig, Forkline).await.matches("passedOver").count(), 4);
    assert_eq!(verdicts(&rig).await, [""; 0]);
}

#[tokio::test]
async fn markdown_holds_one_branch_and_text_that_could_escape_is_fenced() {
    let rig = Rig::new();
    let chat = rig.chat();
    let first = say(&chat, "**Hello**").await;
    let wanted = say(&chat, "<script>\n```").await;
    chat.checkout(&first).await.unwrap();
    say(&chat, "Another branch").await;
    rig.rename_session(&chat.session_id().unwrap(), "<b>Cats</b>\n# 1").await.unwrap();

    let request = ExportRequest { format: Markdown, snapshot_id: Some(wanted), session_id: None };
    assert_eq!(
        String::from_utf8(exported_by(&rig, request).await).unwrap(),
        "# \\<b\\>Cats\\</b\\> \\# 1\n\n\
         ## User\n\n**Hello**\n\n## Assistant (test/a)\n\na: **Hello**\n\n\
         ## User\n\n````text\n<script>\n```\n````\n\n\
         ## Assistant (test/a)\n\n````text\na: <script>\n```\n````\n\n"
    );
    assert!(text(&rig, Markdown).await.ends_with("a: Another branch\n\n"));
}

#[tokio::test]
async fn state_artifacts_rewritten_histories_and_retired_ids_survive_a_move() {
    let rig = Rig::with(|agent| {
        agent.max_chain_length(2.try_into().unwrap()).custom(|turn| async move {
            let count = turn.messages().len();
            if count > 4 {
                let question = turn.question().unwrap().clone();
                turn.set_messages(vec![Message::user("summary").into(), question]);
            }
            turn.update_state(|state: &mut Value| *state = json!({"count": count}))?;
            turn.add_artifact(Artifact::text("notes", format!("{count} so far")))?;
            turn.generate().await?;
            Ok(TurnResult::default())
        })
    });
    let (chat, mut ids) = (rig.chat(), Vec::new());
    for question in ["One", "Two", "Three", "Four"] {
        ids.push(say(&chat, question).await);
    }
    for format in [Forkline, Genkit] {
        let other = Rig::new();
        other.import(exported(&rig, format).await, drop).await.unwrap();
        for id in &ids {
            let state =
                async |rig: &Rig| rig.get_snapshot(id.clone()).await.unwrap().map(|it| it.state);
            assert_eq!(state(&other).await, state(&rig).await, "{format:?}");
        }
        assert_eq!(other.get_snapshot(ids[1].clone()).await.unwrap(), None);
        assert_eq!(other.stored_texts(&ids[2]).await, ["summary", "Three", "a: Three"]);
    }
}

#[tokio::test]
async fn an_export_holds_no_share_and_an_unknown_session_is_an_error() {
    let rig = Rig::new();
    let share = rig.share(&say(&rig.chat(), "Hello").await).await.unwrap();
    assert!(!text(&rig, Forkline).await.contains(&share.token));
    let request = ExportRequest { session_id: Some("nowhere".into()), ..Default::default() };
    assert_eq!(rig.export(&request).await.err().unwrap().status, Status::NotFound);
}
