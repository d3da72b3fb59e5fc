//! Histories that one model made, sent to each of the others.

use serde_json::{Value, json};

use crate::frames::*;
use crate::mock::*;

/// The body that each API was sent for `history`, which it must accept.
async fn sent(history: &[Value]) -> [Value; 3] {
    let mock = Mock::start().await;
    for api in APIS {
        mock.model(api.model()).reply(history).await;
    }
    [0, 1, 2].map(|index| mock.seen()[index].body.clone())
}

fn image() -> Value {
    json!({ "media": { "url": "data:image/png;base64,AAAA" } })
}

#[tokio::test]
async fn replies_without_text_and_empty_results_leave_nothing_empty() {
    let [openai, gemini, anthropic] = sent(&[
        user("a"),
        message("model", json!([])),
        user("b"),
        message("model", json!([{ "reasoning": "Hm." }, { "text": "" }])),
        user("c"),
        model(" \n"),
        user("d"),
        message("model", json!([{ "text": "" }, call("x", "Oslo"), call("y", "Rome")])),
        message("tool", json!([result("x", json!("")), result("y", Value::Null)])),
    ])
    .await;
    assert_eq!(openai["messages"][0]["content"], "a\n\nb\n\nc\n\nd");
    assert_eq!(gemini["contents"].as_array().unwrap().len(), 3);
    assert_eq!(anthropic["messages"][2]["content"][0]["content"], "\"\"");
}

#[tokio::test]
async fn an_open_call_is_closed_as_not_answered_unless_it_ran() {
    let (mut paused, mut ran) = (call("x", "Oslo"), call("y", "Rome"));
    paused["metadata"] = json!({ "interrupt": { "ask": "Sure?" } });
    ran["metadata"] = json!({ "pendingOutput": "sunny" });
    let bodies =
        sent(&[user("a"), message("model", json!([paused, ran])), user("Never mind")]).await;
    for body in bodies.iter().map(Value::to_string) {
        assert!(body.contains("not answered") && body.contains("sunny"), "{body}");
        assert!(!body.contains("Sure?") && !body.contains("pendingOutput"), "{body}");
    }
    let [openai, gemini, anthropic] = bodies;
    assert_eq!(
        openai["messages"][3],
        json!({ "role": "tool", "tool_call_id": "y", "content": "sunny" })
    );
    assert!(gemini["contents"][2]["parts"][0]["functionResponse"]["response"]["error"].is_string());
    assert_eq!(anthropic["messages"][2]["content"][0]["is_error"], true);
}

#[tokio::test]
async fn missing_unfit_and_repeated_ids_are_replaced_in_call_and_result() {
    let ids = [Value::Null, json!("functions.weather:0"), json!("x".repeat(41)), json!("ok")];
    let calls: Vec<_> = ids.iter().map(|id| call(id.clone(), "Oslo")).collect();
    let results: Vec<_> = (0..4).rev().map(|n| result(ids[n].clone(), json!(n))).collect();
    let step = [message("model", json!(calls)), message("tool", json!(results))];
    let [openai, ..] = sent(&[&[user("a")][..], &step, &step].concat()).await;
    let results = openai["messages"].as_array().unwrap().iter().filter(|it| it["role"] == "tool");
    let pair = |it: &Value| format!("{}={}", it["tool_call_id"], it["content"]).replace('"', "");
    assert_eq!(
        results.map(pair).collect::<Vec<_>>().join(" "),
        "call_1_0=0 call_1_1=1 call_1_2=2 ok=3 call_3_0=0 call_3_1=1 call_3_2=2 call_3_3=3"
    );
}

#[tokio::test]
async fn an_image_takes_the_form_of_each_api() {
    let [openai, gemini, anthropic] =
        sent(&[message("user", json!([image(), { "text": "What?" }]))]).await;
    assert_eq!(openai["messages"][0]["content"][0]["image_url"]["url"], image()["media"]["url"]);
    let blob = json!({ "mimeType": "image/png", "data": "AAAA" });
    assert_eq!(gemini["contents"][0]["parts"][0]["inlineData"], blob);
    let source = json!({ "type": "base64", "media_type": "image/png", "data": "AAAA" });
    assert_eq!(anthropic["messages"][0]["content"][0]["source"], source);
}

#[tokio::test]
async fn an_image_in_a_result_follows_it_where_results_hold_only_text() {
    let mut result = result("x", json!("A map"));
    result["toolResponse"]["content"] = json!([image()]);
    let history =
        [user("a"), message("model", json!([call("x", "Oslo")])), message("tool", json!([result]))];
    let [openai, gemini, anthropic] = sent(&history).await;
    assert_eq!(openai["messages"][3]["content"][0]["type"], "image_url");
    assert_eq!(gemini["contents"][3]["parts"][0]["inlineData"]["data"], "AAAA");
    assert_eq!(anthropic["messages"][2]["content"][0]["content"][1]["type"], "image");
}

#[tokio::test]
async fn what_a_model_cannot_take_becomes_a_note() {
    let mock = Mock::start().await;
    let history = [
        message("user", json!([image()])),
        message("model", json!([call("x", "Oslo")])),
        message("tool", json!([result("x", json!("sunny"))])),
    ];
    mock.model_with("ollama/m", json!({ "images": false, "tools": false })).reply(&history).await;
    let expected = json!([
        message("user", json!("[A file of type image/png was here. You cannot read it.]")),
        message("assistant", json!(r#"[Called the tool weather with {"city":"Oslo"}]"#)),
        message("user", json!(r#"[The tool weather returned "sunny"]"#)),
    ]);
    assert_eq!(mock.last_body()["messages"], expected);
    assert!(mock.last_body()["tools"].is_null());
}

#[tokio::test]
async fn a_self_hosted_server_is_not_given_a_link_to_fetch() {
    let mock = Mock::start().await;
    let url = format!("{}/cat.png", mock.url);
    let history = [message("user", json!([{ "media": { "url": url } }]))];
    for (spec, is_sent) in [("openai/gpt-4o", true), ("vllm/m", false)] {
        mock.model(spec).reply(&history).await;
        assert_eq!(mock.last_body().to_string().contains(&url), is_sent);
    }
}

#[tokio::test]
async fn system_messages_join_the_system_prompt() {
    let mock = Mock::start().await;
    let history = [user("a"), message("system", json!([{ "text": "In French." }])), user("b")];
    mock.model(Api::Gemini.model()).system("Be brief.").reply(&history).await;
    assert_eq!(
        mock.last_body()["systemInstruction"]["parts"][0]["text"],
        "Be brief.\n\nIn French."
    );
}

#[tokio::test]
async fn every_api_accepts_any_history() {
    let mock = Mock::start().await;
    let callers = APIS.map(|api| mock.model(api.model()));
    let mut parts = vec![
        json!({ "text": "word" }),
        json!({ "text": " " }),
        json!({ "reasoning": "Hm." }),
        json!({ "data": [1] }),
        json!({ "resource": { "uri": "notes:1" } }),
        json!({ "media": { "url": "data:," } }),
        json!({ "toolRequest": { "name": "weather", "input": 7 } }),
        json!({ "toolRequest": { "name": "weather", "partial": true } }),
        json!({}),
        image(),
    ];
    for id in [json!("x"), json!("call_1_0"), Value::Null] {
        parts.extend([call(id.clone(), "Oslo"), result(id, json!(""))]);
    }
    for (api, key) in [(Api::Gemini, "thoughtSignature"), (Api::Anthropic, "signature")] {
        let metadata = json!({ "model": api.model(), key: "s" });
        parts.extend(["text", "reasoning"].map(|kind| json!({ kind: "", "metadata": metadata })));
    }
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..300 {
        let history: Vec<_> = (0..random.usize(..7))
            .map(|_| {
                let content: Vec<_> =
                    (0..random.usize(..4)).map(|_| random.choice(&parts)).collect();
                message(
                    random.choice(["user", "model", "model", "tool", "system"]).unwrap(),
                    json!(content),
                )
            })
            .collect();
        for caller in &callers {
            let outcome = caller.stream(&history, &mut Streamed::default()).await;
            assert!(outcome.is_ok(), "{outcome:?} for {}", json!(history));
        }
    }
    // A second attempt would have hidden a refusal.
    assert_eq!(mock.seen().len(), 900);
}
