//! Tools, interrupts, state and artifacts, and how they fork.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use forkline::{
    AgentBuilder, Artifact, FinishReason, Interrupt, Message, ModelChoice, Parts, Replay, Role,
    Status, Tool, ToolContext, ToolError, TurnResult,
};
use futures_util::StreamExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Notify;

use crate::support::*;

#[derive(Deserialize, JsonSchema)]
struct Payment {
    amount: u32,
}

#[derive(Deserialize, JsonSchema)]
struct Letter {
    #[allow(dead_code, reason = "the scripted model never gives it, which is the test")]
    to: String,
}

#[derive(Default, Deserialize, Serialize)]
struct Notes {
    amounts: Vec<u32>,
}

#[derive(Default)]
struct Bank {
    payments: AtomicUsize,
    paid: Notify,
}

impl Bank {
    fn payments(&self) -> usize {
        self.payments.load(Ordering::SeqCst)
    }
}

fn with_tools(define: impl FnOnce(AgentBuilder) -> AgentBuilder) -> (Rig, Arc<Bank>) {
    stateless_with_tools(|agent| define(agent.store(new_store(Default::default()))))
}

fn stateless_with_tools(define: impl FnOnce(AgentBuilder) -> AgentBuilder) -> (Rig, Arc<Bank>) {
    let bank = Arc::new(Bank::default());
    let account = bank.clone();
    let pay = Tool::new("pay", "Pays", move |_: Payment, _| {
        account.payments.fetch_add(1, Ordering::SeqCst);
        account.paid.notify_one();
        async { Ok("paid") }
    });
    let note = Tool::new("note", "Notes", |payment: Payment, turn: ToolContext| async move {
        turn.update_state(|notes: &mut Notes| notes.amounts.push(payment.amount))?;
        let count = turn.state::<Notes>()?.amounts.len();
        turn.add_artifact(Artifact::text("notes", count.to_string()))?;
        Ok(count)
    });
    let confirm = Tool::new("confirm", "Asks first", |_: Payment, turn: ToolContext| async move {
        turn.resumed().cloned().ok_or(ToolError::interrupt(json!({"sure": "?"})))
    });
    let tools = [
        pay,
        note.read_only(),
        confirm,
        Tool::interrupt::<Payment>("ask", "Asks the user"),
        Tool::new("mail", "Mails", |_: Letter, _| async { Ok(()) }),
        Tool::new("crash", "Fails", |_: Payment, _| async {
            Err::<(), _>(ToolError::failed("no luck"))
        }),
        Tool::new("hang", "Never ends", |_: Payment, _| std::future::pending::<Result<(), _>>()),
    ];
    (Rig::without_store(|agent| define(tools.into_iter().fold(agent, AgentBuilder::tool))), bank)
}

fn tool_outputs(message: &Message) -> serde_json::Value {
    message.content.iter().map(|part| json!(part.tool_response.as_ref().unwrap().output)).collect()
}

#[tokio::test]
async fn a_turn_with_tools_leaves_the_chat_with_the_stored_history() {
    let (rig, _) = with_tools(|agent| agent);
    let chat = rig.chat();
    for _ in 0..2 {
        let id = say(&chat, "call pay note").await;
        assert_eq!(chat.messages(), rig.stored(&id).await.state.messages);
    }
    let roles: Vec<_> = chat.messages()[4..].iter().map(|it| it.role.clone()).collect();
    assert_eq!(roles, [Role::User, Role::Model, Role::Tool, Role::Model]);
    assert_eq!(tool_outputs(&chat.messages()[6]), json!(["paid", 2]));
}

#[tokio::test]
async fn a_turn_with_tools_streams_each_piece_once_wherever_it_is_cut() {
    let shape = async |frames| {
        let (rig, bank) = with_tools(|agent| agent);
        let (network, agent) = Network::to(&rig.agent);
        network.cut_after(frames);
        let turn = agent.chat().send_stream("call pay note");
        let chunks =
            turn.stream().map(|chunk| chunk.unwrap().raw().clone()).collect::<Vec<_>>().await;
        assert_eq!(
            (bank.payments(), turn.response().await.unwrap().state()),
            (1, Some(&json!({"amounts": [5]})))
        );
        let artifacts = chunks.iter().filter(|chunk| chunk.artifact.is_some()).count();
        (chunks.into_iter().filter_map(|chunk| chunk.model_chunk).collect::<Vec<_>>(), artifacts)
    };
    let uncut = shape(usize::MAX).await;
    for frames in 0..7 {
        assert_eq!(shape(frames).await, uncut, "cut after {frames} frames");
    }
}

#[tokio::test]
async fn state_and_artifacts_fork_with_their_branch() {
    let (rig, _) = with_tools(|agent| agent);
    let chat = rig.chat();
    let once = say(&chat, "call note").await;
    say(&chat, "call note").await;
    let twice = say(&chat, "plain").await;
    chat.checkout(&once).await.unwrap();
    let aside = say(&chat, "aside").await;

    for (id, amounts) in [(&aside, vec![5]), (&twice, vec![5, 5])] {
        let artifacts = vec![Artifact::text("notes", amounts.len().to_string())];
        let expected = (Some(json!({"amounts": amounts})), artifacts);
        let stored = rig.stored(id).await.state;
        assert_eq!((stored.custom, stored.artifacts), expected);
        chat.checkout(id).await.unwrap();
        assert_eq!((chat.state(), chat.artifacts()), expected);
        let end = rig.fresh().load_chat_end(id.clone(), 1).await.unwrap();
        assert_eq!((end.state(), end.artifacts()), expected);
    }
    let patch = rig.compare(&aside, &twice).await.unwrap().state_patch;
    assert_eq!(json!(patch), json!([{"op": "add", "path": "/amounts/-", "value": 5}]));
}

#[tokio::test]
async fn an_interrupt_can_be_answered_two_ways_and_stays_as_it_was() {
    let (rig, bank) = with_tools(|agent| agent);
    let paused = rig.chat().send("call pay ask").await.unwrap();
    let id = paused.snapshot_id().unwrap().clone();
    let before = rig.stored(&id).await;
    assert_eq!((paused.finish_reason(), paused.interrupts().len()), (FinishReason::Interrupted, 1));

    for answer in ["yes", "no"] {
        let chat = rig.chat_from(id.clone());
        let done = chat
            .resume(Interrupt::resume([paused.interrupts()[0].respond(json!(answer))]))
            .await
            .unwrap();
        let stored = rig.stored(done.snapshot_id().unwrap()).await;
        assert_eq!(
            (stored.parent_id.as_ref(), &stored.state.messages),
            (Some(&id), &chat.messages())
        );
        assert_eq!(tool_outputs(&stored.state.messages[2]), json!(["paid", answer]));
        assert_eq!(
            stored.state.messages[1].content[1].meta("resolvedInterrupt"),
            Some(&json!(true))
        );
    }
    assert_eq!((rig.stored(&id).await, bank.payments()), (before, 1));
}

#[tokio::test]
async fn a_restart_hands_the_tool_what_the_client_passed_and_a_wrong_one_fails() {
    let (rig, _) = with_tools(|agent| agent);
    let chat = rig.chat();
    let paused = chat.send("call confirm").await.unwrap().interrupts().remove(0);
    assert_eq!(paused.reason, json!({"sure": "?"}));
    let (mut forged, mut unknown) = (paused.restart_with(true), paused.respond(json!(1)));
    forged.tool_request.as_mut().unwrap().input = Some(json!({"amount": 500}));
    unknown.tool_response.as_mut().unwrap().reference = None;
    for (answer, reason) in [
        (forged, "modified inputs"),
        (unknown, "not found in session history"),
        (paused.restart(), "triggered an interrupt again"),
    ] {
        let error = chat.resume(Interrupt::resume([answer])).await.unwrap_err();
        assert!(error.message.contains(reason), "{error}");
    }
    chat.resume(Interrupt::resume([paused.restart_with(json!({"by": "me"}))])).await.unwrap();
    assert_eq!(tool_outputs(&chat.messages()[2]), json!([{"by": "me"}]));
}

#[tokio::test]
async fn a_call_that_could_be_a_repeat_waits_for_approval() {
    let (rig, bank) = with_tools(|agent| agent);
    let chat = rig.chat();
    let root = say(&chat, "root").await;
    let paid = say(&chat, "call pay note").await;
    let after = say(&chat, "after").await;
    let repeats = [
        chat.replay(Replay { from: paid.clone(), to: after.clone(), ..Replay::default() }).await,
        rig.chat_from(after).variants("call pay note", 2)[0].response().await,
        rig.fresh().chat_from(root).send("call pay note").await,
        chat.regenerate(&paid, ModelChoice::default()).response().await,
    ];
    let repeats = repeats.map(Result::unwrap);
    for repeat in &repeats {
        assert_eq!(Vec::from_iter(repeat.interrupts().iter().map(|it| it.name.clone())), ["pay"]);
        assert!(
            repeat.tool_requests()[1].meta("pendingOutput").is_some(),
            "the read-only tool ran"
        );
    }
    assert_eq!(bank.payments(), 1);

    let approved =
        chat.resume(Interrupt::resume([repeats[3].interrupts()[0].restart()])).await.unwrap();
    assert_eq!((approved.text().as_str(), bank.payments()), ("done", 2));
    let again = chat.regenerate(approved.snapshot_id().unwrap(), ModelChoice::default());
    assert_eq!((again.response().await.unwrap().interrupts().len(), bank.payments()), (1, 2));
    assert_eq!(chat.messages(), rig.stored(&again.snapshot_id()).await.state.messages);
}

#[tokio::test]
async fn an_agent_without_a_store_does_not_repeat_a_call_either() {
    let (rig, bank) = stateless_with_tools(|agent| agent);
    let chat = forkline::RemoteAgent::new(rig.serve().await).chat();
    let paid = chat.send_stream("call pay");
    paid.response().await.unwrap();
    let again = chat.regenerate(&paid.snapshot_id(), ModelChoice::default());
    for repeat in [again].into_iter().chain(chat.variants("call pay", 2)) {
        assert_eq!(repeat.response().await.unwrap().finish_reason(), FinishReason::Interrupted);
    }
    assert_eq!(bank.payments(), 1);
}

#[tokio::test]
async fn an_agent_may_opt_out_of_approving_repeats() {
    let (rig, bank) = with_tools(AgentBuilder::allow_repeated_side_effects);
    finished::<2>(rig.chat().variants("call pay", 2)).await;
    assert_eq!(bank.payments(), 2);
}

#[tokio::test]
async fn a_retried_turn_runs_its_tool_once() {
    let (rig, bank) = with_tools(|agent| agent);
    let (network, agent) = Network::to(&rig.agent);
    let root = say(&rig.chat(), "root").await;
    for chat in [agent.chat_from(forkline::SessionId::from("named")), agent.chat_from(root)] {
        let before = bank.payments();
        network.lose_next_reply();
        assert_eq!(chat.send("call pay").await.unwrap().text(), "done");
        assert_eq!(bank.payments(), before + 1);
    }
}

#[tokio::test]
async fn a_stop_keeps_the_calls_that_ran_and_drops_the_others() {
    let (rig, bank) = with_tools(|agent| agent);
    let chat = rig.chat();
    chat.send_stream("call hang pay");
    bank.paid.notified().await;
    chat.abort().await.unwrap();

    let messages = chat.messages();
    let calls: Vec<_> =
        messages[1].content.iter().map(|it| &it.tool_request.as_ref().unwrap().name).collect();
    assert_eq!((calls, tool_outputs(&messages[2])), (vec![&"pay".to_owned()], json!(["paid"])));
}

#[tokio::test]
async fn an_edited_reply_keeps_the_calls_before_it() {
    let (rig, bank) = with_tools(|agent| agent);
    let chat = rig.chat();
    let id = say(&chat, "call pay note").await;
    let edited = chat.edit_reply(&id, "Paid.").await.unwrap();
    let (old, new) =
        (rig.stored(&id).await.state, rig.stored(edited.snapshot_id().unwrap()).await.state);
    assert_eq!(
        (&new.messages[..3], &new.custom, &new.artifacts),
        (&old.messages[..3], &old.custom, &old.artifacts)
    );
    assert_eq!((texts(&new.messages[3..]), bank.payments()), (vec!["Paid.".to_owned()], 1));
}

#[tokio::test]
async fn a_turn_that_goes_wrong_names_the_cause_and_never_the_system_prompt() {
    let (rig, bank) = with_tools(|agent| agent.max_tool_rounds(2));
    for (prompt, status, reason) in [
        ("block", Status::FailedPrecondition, "blocked"),
        ("call pay nothing", Status::NotFound, "'nothing'"),
        ("call pay mail", Status::InvalidArgument, "missing field `to`"),
        ("call crash", Status::Internal, "no luck"),
        ("loop note", Status::Aborted, "after 2 rounds"),
        ("panic", Status::Internal, "panicked"),
    ] {
        let turn = rig.chat().send_stream(prompt);
        let error = turn.response().await.unwrap_err();
        assert!(error.status == status && error.message.contains(reason), "{prompt}: {error}");
        let stored = rig.stored(&turn.snapshot_id()).await;
        assert_eq!(stored.state.messages[0].text(), prompt);
        assert!(!format!("{error:?} {stored:?}").contains(SYSTEM_PROMPT));
    }
    assert_eq!(bank.payments(), 0);
}

#[tokio::test]
async fn a_custom_agent_may_rewrite_the_history_of_its_own_branch() {
    let rig = Rig::with(|agent| {
        agent.custom(|turn| async move {
            if turn.messages().len() > 4 {
                let question = turn.question().unwrap().clone();
                turn.set_messages(vec![Message::user("summary").into(), question]);
            }
            turn.generate().await?;
            turn.stream_text("P.S.");
            Ok(TurnResult::default())
        })
    });
    let chat = rig.chat();
    say(&chat, "1").await;
    let (two, three) = (say(&chat, "2").await, say(&chat, "3").await);
    assert_eq!(rig.stored_texts(&two).await, ["1", "a: 1", "P.S.", "2", "a: 2", "P.S."]);
    assert_eq!(rig.stored_texts(&three).await, ["summary", "3", "a: 3", "P.S."]);
    assert_eq!(texts(&chat.messages()), ["summary", "3", "a: 3", "P.S."]);
    assert_eq!(streamed_text(&rig.attach(&three)).await, "a: 3P.S.");
    assert_eq!(
        chat.regenerate(&three, ModelChoice::default()).response().await.unwrap().messages(),
        chat.messages()
    );
}

#[test]
fn tools_need_a_model_that_calls_them() {
    let build = |tools| {
        let options = forkline::model::ProviderOptions { tools: Some(tools), ..Default::default() };
        let model = forkline::connect_with("llamacpp/small", options).unwrap();
        let pay = Tool::new("pay", "Pays", |_: Payment, _| async { Ok("paid") });
        forkline::Agent::builder("bank").model(model).tool(pay).build()
    };
    assert!(build(false).unwrap_err().to_string().contains("none of its models calls tools"));
    build(true).unwrap();
}
