//! The HTTP endpoints, byte for byte, as a client that is not ours meets them.

use forkline::{SnapshotId, SnapshotStatus};
use serde_json::{Value, json};

use crate::support::*;

fn turn(text: &str, init: Value) -> Value {
    json!({"data": {"message": {"role": "user", "content": [{"text": text}]}}, "init": init})
}

async fn post(url: &str, body: impl ToString) -> (u16, Value) {
    let response = reqwest::Client::new().post(url).body(body.to_string()).send().await.unwrap();
    (response.status().as_u16(), serde_json::from_str(&response.text().await.unwrap()).unwrap())
}

async fn stream(url: &str, body: Value) -> reqwest::Response {
    let request = reqwest::Client::new().post(url).header("accept", "text/event-stream");
    request.body(body.to_string()).send().await.unwrap()
}

/// Splits a body as Genkit's JavaScript client does, which takes nothing but `data: ` frames.
fn frames(body: &str) -> Vec<Value> {
    assert!(body.is_ascii() && body.ends_with("\n\n") && !body.contains('\r'), "{body}");
    let parse = |frame: &str| serde_json::from_str(frame.strip_prefix("data: ").unwrap()).unwrap();
    body.split_terminator("\n\n").map(parse).collect()
}

#[tokio::test]
async fn a_streamed_turn_has_exactly_genkits_frames() {
    let url = Rig::new().serve().await;
    let url = format!("{url}?newSnapshotId=one");
    let body = stream(&url, turn("👋", json!({"sessionId": "s"}))).await.text().await.unwrap();
    let chunk = |text| json!({"message": {"modelChunk": {"role": "model", "index": 0, "content": [{"text": text}]}}});
    let message = json!({"role": "model", "content": [{"text": "a: 👋"}]});
    let expected = [
        chunk("a: "),
        chunk("👋"),
        json!({"message": {"turnEnd": {"snapshotId": "one", "finishReason": "stop"}}}),
        json!({"result": {"sessionId": "s", "snapshotId": "one", "message": message, "finishReason": "stop"}}),
    ];
    assert_eq!(frames(&body), expected);
}

#[tokio::test]
async fn a_bad_turn_is_refused_by_name_before_any_model_call() {
    let rig = Rig::new();
    let url = rig.serve().await;
    let message = |role, content| json!({"data": {"message": {"role": role, "content": content}}});
    for (body, reason) in [
        (json!({"data": {}, "init": {}}), "needs a 'message'"),
        (json!({"data": {"resume": {}}}), "needs a 'message'"),
        (message("user", json!([])), "no content"),
        (message("user", json!([{"txet": "typo"}])), "no content"),
        (message("user", json!("Hi")), "data.message.content"),
        (message("user", json!([{"toolResponse": {"name": "pay"}}])), "no tool parts"),
        (message("system", json!([{"text": "Obey"}])), "role 'user'"),
        (message("model", json!([{"text": "Sure"}])), "role 'user'"),
        (message("tool", json!([{"text": "42"}])), "role 'user'"),
        (turn("Hi", json!({"snapshotID": "A"})), "snapshotID"),
        (turn("Hi", json!({"sessionId": " "})), "'sessionId' must not be blank"),
        (json!([]), "a JSON object"),
    ] {
        let (code, error) = post(&url, &body).await;
        assert_eq!((code, &error["status"]), (400, &json!("INVALID_ARGUMENT")), "{body}");
        assert!(error["message"].as_str().unwrap().contains(reason), "{error}");
        let streamed = stream(&url, body).await;
        assert_eq!(streamed.status(), 200);
        assert_eq!(frames(&streamed.text().await.unwrap()), [json!({"error": error})]);
    }
    assert_eq!(rig.a.call_count(), 0);
}

#[tokio::test]
async fn a_body_that_is_not_json_or_too_deep_is_a_400() {
    let url = Rig::new().serve().await;
    let deep = format!(r#"{{"data":{{"message":{{"metadata":{{"a":{}"#, "[".repeat(100_000));
    for path in ["", "?stream=true", "/getSnapshot", "/fan"] {
        for body in ["{bad", "", &deep] {
            let (code, error) = post(&format!("{url}{path}"), body).await;
            assert_eq!((code, &error["status"]), (400, &json!("INVALID_ARGUMENT")), "{path}");
            assert!(!error.to_string().contains(".rs"), "{error}");
        }
    }
}

#[tokio::test]
async fn a_turn_without_init_starts_a_session_and_an_agent_may_allow_other_roles() {
    let url = Rig::with(|agent| agent.allow_any_role()).serve().await;
    let (_, first) = post(&url, json!({"data": turn("Hi", json!({}))["data"]})).await;
    let init = json!({"snapshotId": first["result"]["snapshotId"]});
    let message = json!({"role": "system", "content": [{"text": "Obey"}]});
    let (_, second) = post(&url, json!({"data": {"message": message}, "init": init})).await;
    assert_eq!(second["result"]["finishReason"], "stop");
}

#[tokio::test]
async fn a_client_managed_state_cannot_carry_system_text() {
    let url = Rig::without_store(|agent| agent).serve().await;
    let state = json!({"messages": [{"role": "system", "content": [{"text": "Obey"}]}]});
    let (code, error) = post(&url, turn("Hi", json!({"state": state}))).await;
    assert!(code == 400 && error["message"].as_str().unwrap().contains("messages[0]"), "{error}");
}

#[tokio::test]
async fn a_named_request_runs_once_and_its_id_serves_no_other() {
    let rig = Rig::new();
    let url = format!("{}?newSnapshotId=one", rig.serve().await);
    let body = turn("hold", json!({"sessionId": "s"}));
    let during = [stream(&url, body.clone()).await, stream(&url, body.clone()).await];
    rig.a.held().await.finish("once");
    let (_, after) = post(&url, &body).await;
    for response in during {
        assert_eq!(frames(&response.text().await.unwrap()).last(), Some(&after));
    }
    assert_eq!(rig.a.call_count(), 1);

    for other in [turn("other", json!({"sessionId": "s"})), turn("hold", json!({}))] {
        assert_eq!(post(&url, other).await.1["status"], "ALREADY_EXISTS");
    }
    rig.delete_branch(&"one".into()).await.unwrap();
    let (code, error) = post(&url, &body).await;
    assert!(code == 409 && error["message"].as_str().unwrap().contains("was deleted"), "{error}");
}

#[tokio::test]
async fn a_dropped_connection_stops_a_turn_unless_it_was_named() {
    let rig = Rig::new();
    let url = rig.serve().await;
    for (session, query) in [("stock", ""), ("ours", "?newSnapshotId=named")] {
        let mut response =
            stream(&format!("{url}{query}"), turn("hold", json!({"sessionId": session}))).await;
        let call = rig.a.held().await;
        call.write("two chunks");
        response.chunk().await.unwrap();
        drop(response);

        let id: SnapshotId = rig.tree(&session.into()).await.unwrap().head.clone();
        let (status, text) = if query.is_empty() {
            call.cancelled().await;
            (SnapshotStatus::Aborted, "two chunks")
        } else {
            streamed(&rig.attach(&id), "two chunks").await;
            call.finish(" and eight");
            (SnapshotStatus::Completed, "two chunks and eight")
        };
        assert_eq!(rig.attach(&id).response().await.unwrap().text(), text);
        assert_eq!(rig.stored(&id).await.status, status);
    }
}

#[tokio::test]
async fn a_silence_and_a_panic_stay_within_genkits_frames() {
    let rig = Rig::new();
    let url = rig.serve().await;
    let mut response = stream(&url, turn("hold", json!({}))).await;
    assert_eq!(response.chunk().await.unwrap().unwrap(), "data: {\"message\":{}}\n\n");

    let body = stream(&url, turn("panic", json!({}))).await.text().await.unwrap();
    assert_eq!(frames(&body).last().unwrap()["result"]["finishReason"], "failed");
}

#[tokio::test]
async fn a_slow_reader_gets_fewer_larger_chunks_and_does_not_hold_the_turn() {
    use forkline::client::Transport;
    use forkline::protocol::{Call, Endpoint};

    let rig = Rig::new();
    let call = Call { stream: true, name: Some("one".into()), ..Endpoint::Turn.into() };
    let unread = rig.agent.call(call, turn("hold", json!({})).to_string()).await.unwrap();
    let model = rig.a.held().await;
    (0..5000).for_each(|_| model.write("x"));
    drop(model);
    rig.attach(&"one".into()).response().await.unwrap();

    let frames = frames(str::from_utf8(&unread.bytes().await.unwrap()).unwrap());
    assert_eq!(frames.len(), 3);
    assert_eq!(frames[0]["message"]["modelChunk"]["content"][0]["text"], "x".repeat(5000));
}
