//! The client in a real browser, against a real server with a mock model.
//! `cargo xtask test wasm` starts those, and runs this through `wasm-pack test`.

#![cfg(target_arch = "wasm32")]

use futures_util::StreamExt;
use remote_agent::{
    Chat, FinishReason, Parts, RemoteAgent, SnapshotId, SnapshotStatus, Status, Turn,
};
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

wasm_bindgen_test_configure!(run_in_browser);

/// A client with an empty cache, as in another tab.
fn new_client() -> RemoteAgent {
    match option_env!("FORKLINE_TEST_AGENT_URL") {
        Some(url) => RemoteAgent::new(url),
        None => panic!("these tests need a server: run `cargo xtask test wasm`"),
    }
}

async fn say(chat: &Chat, text: &str) -> String {
    chat.send(text).await.unwrap().text()
}

async fn streamed_text(turn: &Turn) -> String {
    turn.stream().map(|chunk| chunk.unwrap().text()).collect().await
}

fn history(chat: &Chat) -> Vec<String> {
    chat.messages().iter().map(|message| message.text()).collect()
}

#[wasm_bindgen_test]
async fn each_branch_knows_its_own_name() {
    let agent = new_client();
    let hello = agent.chat().send("Hello!").await.unwrap().snapshot_id().unwrap().clone();
    let (bob, john) = (agent.chat_from(hello.clone()), agent.chat_from(hello));
    say(&bob, "My name is Bob.").await;
    say(&john, "My name is John.").await;

    assert_eq!(say(&bob, "What is my name?").await, "Your name is Bob.");
    assert_eq!(say(&john, "What is my name?").await, "Your name is John.");
}

#[wasm_bindgen_test]
async fn a_picked_variant_becomes_the_head_and_the_chat_goes_on_from_it() {
    let chat = new_client().chat();
    let variants = chat.variants("Say which model you are.", ["openai/a", "openai/b"]);
    assert_eq!(streamed_text(&variants[0]).await, "I am a.");
    assert_eq!(streamed_text(&variants[1]).await, "I am b.");

    chat.pick(&variants[1].snapshot_id()).await.unwrap();
    let tree = new_client().tree(&chat.session_id().unwrap()).await.unwrap();
    assert_eq!(tree.head, variants[1].snapshot_id());

    say(&chat, "Thanks").await;
    assert_eq!(history(&chat)[1..], ["I am b.", "Thanks", "You said: Thanks"]);
}

#[wasm_bindgen_test]
async fn another_client_restores_a_history_from_its_snapshot_id() {
    let chat = new_client().chat();
    say(&chat, "My name is Zoe.").await;
    say(&chat, "Grüße 👋 你好").await;

    let restored = new_client().load_chat(chat.snapshot_id().unwrap()).await.unwrap();
    assert_eq!(history(&restored), history(&chat));
    assert_eq!(history(&restored)[3], "You said: Grüße 👋 你好");
    assert_eq!(say(&restored, "What is my name?").await, "Your name is Zoe.");
}

#[wasm_bindgen_test]
async fn stop_keeps_the_partial_reply() {
    let turn = new_client().chat().send_stream("Never finish.");
    let mut chunks = turn.stream();
    while chunks.next().await.unwrap().unwrap().text().is_empty() {}

    assert_eq!(turn.abort().await.unwrap(), Some(SnapshotStatus::Pending));
    assert_eq!(turn.response().await.unwrap().finish_reason(), FinishReason::Aborted);
    let stored = new_client().load_chat(turn.snapshot_id()).await.unwrap();
    assert_eq!(history(&stored), ["Never finish.", "Once upon a time"]);
}

#[wasm_bindgen_test]
async fn an_unknown_snapshot_is_a_typed_error() {
    let error = new_client().load_chat(SnapshotId::from("no-such-id")).await.unwrap_err();
    assert_eq!(error.status, Status::NotFound);
    assert!(error.message.contains("no-such-id"), "{error}");
}

#[wasm_bindgen_test]
async fn a_reply_that_is_cut_off_fails_and_leaves_the_chat_where_it_was() {
    let chat = new_client().chat();
    say(&chat, "Hello!").await;
    let before = chat.snapshot_id();

    let error = chat.send("Break off.").await.unwrap_err();
    assert_eq!(error.status, Status::Unavailable);
    assert_eq!(chat.snapshot_id(), before);
}
