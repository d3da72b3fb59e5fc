use forkline_protocol::{FinishReason, Parts, Status};
use serde_json::{Value, json};

use crate::frames::*;
use crate::mock::*;

fn whole_call(index: Option<u32>, id: &str, city: &str) -> String {
    let function = json!({ "name": "weather", "arguments": json!({ "city": city }).to_string() });
    call_delta(json!({ "index": index, "id": id, "type": "function", "function": function }))
}

fn arguments(index: u32, text: &str) -> String {
    call_delta(json!({ "index": index, "function": { "arguments": text } }))
}

fn opening(index: u32, id: &str) -> String {
    call_delta(json!({ "index": index, "id": id, "function": { "name": "weather" } }))
}

#[tokio::test]
async fn a_request_holds_only_what_was_chosen() {
    let mock = Mock::start().await;
    let caller = Caller { tools: vec![], ..mock.model("openai/gpt-4o").system("Be brief.") };
    caller.reply(&[user("a \"b\"\n"), model("c"), user("d")]).await;
    let expected = json!({
        "model": "gpt-4o", "stream": true, "stream_options": { "include_usage": true },
        "messages": [
            { "role": "system", "content": "Be brief." },
            { "role": "user", "content": "a \"b\"\n" },
            { "role": "assistant", "content": "c" },
            { "role": "user", "content": "d" },
        ],
    });
    assert_eq!(mock.last_body(), expected);
    assert_eq!(mock.seen()[0].headers["authorization"], format!("Bearer {KEY}"));
}

#[tokio::test]
async fn each_server_gets_the_settings_that_it_takes() {
    let mock = Mock::start().await;
    let config = json!({ "maxOutputTokens": 9, "temperature": 0.5, "topK": 3, "reasoning": "low" });
    for (spec, fields) in [
        ("openai/gpt-4o", "max_completion_tokens temperature"),
        ("openai/gpt-5.4", "max_completion_tokens reasoning_effort"),
        ("azure/mine", "max_completion_tokens reasoning_effort temperature"),
        ("ollama/qwen3", "max_tokens reasoning_effort temperature"),
        ("vllm/Qwen/Qwen3", "max_tokens reasoning_effort temperature top_k"),
        (
            "openrouter/anthropic/claude-opus-4.6",
            "cache_control max_tokens reasoning temperature top_k",
        ),
        ("openrouter/anthropic/claude-opus-5", "cache_control max_tokens reasoning"),
    ] {
        let caller = mock.model(spec).config(config.clone());
        caller.hello().await;
        let body = mock.last_body();
        let is_setting = |key: &&str| !"model messages stream_options tools".contains(key);
        let mut sent: Vec<_> =
            body.as_object().unwrap().keys().map(String::as_str).filter(is_setting).collect();
        sent.sort();
        assert_eq!(sent.join(" "), fields, "{spec}");
        let recorded = caller.model.accepted_config(&caller.config, true);
        assert_eq!(recorded.temperature, body["temperature"].as_f64());
    }
}

#[tokio::test]
async fn reasoning_is_switched_off_where_tools_are_refused_beside_it() {
    let mock = Mock::start().await;
    for (spec, has_tools, asked, sent) in [
        ("openai/gpt-5.2", true, Some("low"), Some("low")),
        ("openai/gpt-5.4", true, Some("low"), Some("none")),
        ("azure/gpt-5.6-terra", true, None, Some("none")),
        ("openai/gpt-5.6-terra", false, Some("low"), Some("low")),
        ("openai/gpt-5.6-terra", false, None, None),
    ] {
        let mut caller = mock.model(spec).config(json!({ "reasoning": asked }));
        caller.tools.retain(|_| has_tools);
        caller.hello().await;
        assert_eq!(mock.last_body()["reasoning_effort"].as_str(), sent, "{spec}");
        let recorded = caller.model.accepted_config(&caller.config, has_tools);
        assert_eq!(recorded.reasoning.is_some(), sent == Some("low"), "{spec}");
    }
}

#[tokio::test]
async fn chunks_without_choices_keep_the_text_whole_and_give_the_usage() {
    let mock = Mock::start().await;
    mock.stream(&[
        &event(json!({ "choices": [], "prompt_filter_results": [] })),
        &Api::OpenAi.text("Hel"),
        &event(json!({ "choices": [{ "index": 0, "content_filter_results": {} }] })),
        &event(json!({ "id": "x" })),
        &Api::OpenAi.text("lo"),
        &finish("stop"),
        &event(json!({ "usage": { "prompt_tokens": 8, "completion_tokens": 2 } })),
        DONE,
    ]);
    let reply = mock.model("azure/mine").hello().await;
    assert_eq!(json!(reply.message), model("Hello"));
    assert_eq!(json!(reply.usage), json!({ "inputTokens": 8, "outputTokens": 2 }));
    assert_eq!(mock.seen()[0].headers["api-key"], KEY);
}

#[tokio::test]
async fn two_calls_stay_apart_however_they_are_numbered() {
    let mock = Mock::start().await;
    let interleaved = opening(0, "a")
        + &opening(1, "b")
        + &arguments(1, r#"{"city":"#)
        + &arguments(0, r#"{"city":"Oslo"}"#)
        + &arguments(1, r#""Rome"}"#);
    for (calls, ids) in [
        (interleaved, ["a", "b"]),
        (whole_call(Some(0), "a", "Oslo") + &whole_call(Some(0), "b", "Rome"), ["a", "b"]),
        (whole_call(None, "a", "Oslo") + &whole_call(None, "b", "Rome"), ["a", "b"]),
        (whole_call(None, "", "Oslo") + &whole_call(None, "", "Rome"), ["call_1_0", "call_1_1"]),
        (whole_call(Some(0), "a", "Oslo") + &whole_call(Some(1), "a", "Rome"), ["a", "call_1_1"]),
    ] {
        mock.stream(&[&calls, &finish("tool_calls"), DONE]);
        let reply = mock.model("openai/m").hello().await;
        assert_eq!(
            json!(reply.message.content),
            json!([call(ids[0], "Oslo"), call(ids[1], "Rome")])
        );
        assert_eq!(reply.finish_reason, FinishReason::Stop);
    }
}

#[tokio::test]
async fn a_signature_in_a_delta_of_its_own_goes_back_on_its_call() {
    let mock = Mock::start().await;
    let caller = mock.model("openai/gemini-3-flash-preview");
    let extra = json!({ "google": { "thought_signature": "c2ln" } });
    let only_extra = json!({ "extra_content": extra });
    for signature in [call_delta(only_extra.clone()), delta(only_extra)] {
        mock.stream(&[&whole_call(None, "a", "Oslo"), &signature, &finish("stop"), DONE]);
        let history = answered(&caller.hello().await);
        caller.reply(&history).await;
        assert_eq!(mock.last_body()["messages"][1]["tool_calls"][0]["extra_content"], extra);
        mock.model("openai/gpt-4o").reply(&history).await;
        assert!(!mock.last_body().to_string().contains("c2ln"));
    }
}

#[tokio::test]
async fn a_call_cut_by_the_length_limit_is_dropped() {
    let mock = Mock::start().await;
    for cut in [r#"{"city":"Os"#, ""] {
        let call = opening(0, "a") + &arguments(0, cut);
        mock.stream(&[&Api::OpenAi.text("Let me see."), &call, &finish("length"), DONE]);
        let reply = mock.model("openai/m").hello().await;
        assert_eq!(json!(reply.message), model("Let me see."));
        assert_eq!(reply.finish_reason, FinishReason::Length);
    }
}

#[tokio::test]
async fn a_finished_call_with_broken_arguments_fails_the_reply() {
    let mock = Mock::start().await;
    mock.stream(&[&opening(0, "a"), &arguments(0, "{city"), &finish("tool_calls"), DONE]);
    let error = mock.model("openai/m").error().await;
    assert_eq!(error.message, "openai/m wrote a malformed tool call: weather");
}

#[tokio::test]
async fn refusals_and_filters_block_the_reply() {
    let mock = Mock::start().await;
    mock.stream(&[&delta(json!({ "refusal": "I can't." })), &finish("stop"), DONE]);
    mock.stream(&[
        &whole_call(Some(0), "a", "Oslo"),
        &finish("stop"),
        &finish("content_filter"),
        DONE,
    ]);
    mock.reject(400, &[], json!({ "error": { "code": "content_filter", "message": "Filtered" } }));
    for why in ["I can't.", "content_filter", "Filtered (content_filter)"] {
        let reply = mock.model("azure/mine").hello().await;
        assert_eq!(reply.finish_reason, FinishReason::Blocked);
        assert_eq!(reply.finish_message.as_deref(), Some(why));
        assert!(reply.message.content.is_empty());
    }
}

#[tokio::test]
async fn reasoning_goes_back_with_its_calls_in_the_field_that_it_came_in() {
    let mock = Mock::start().await;
    let caller = mock.model("llamacpp/m");
    for field in ["reasoning", "reasoning_content"] {
        let thought = delta(json!({ field: "Hm." }));
        mock.stream(&[&thought, &thought, &whole_call(Some(0), "a", "Oslo"), &Api::OpenAi.stop()]);
        let reply = caller.hello().await;
        assert_eq!(reply.message.content.reasoning(), "Hm.Hm.");
        caller.reply(&answered(&reply)).await;
        assert_eq!(mock.last_body()["messages"][1][field], "Hm.Hm.");
    }
}

#[tokio::test]
async fn openrouter_gets_its_reasoning_details_back_whole() {
    let mock = Mock::start().await;
    let caller = mock.model("openrouter/anthropic/claude-opus-5");
    let detail = |text: &str, signature: Value| json!({ "type": "reasoning.text", "index": 0, "text": text, "signature": signature });
    let piece = |text, signature| {
        delta(json!({ "reasoning": text, "reasoning_details": [detail(text, signature)] }))
    };
    let thinking =
        piece("Oslo ", Value::Null) + &piece("first.", Value::Null) + &piece("", "c2ln".into());
    mock.stream(&[
        ": OPENROUTER PROCESSING\n\n",
        &thinking,
        &whole_call(None, "a", "Oslo"),
        &Api::OpenAi.stop(),
    ]);
    caller.reply(&answered(&caller.hello().await)).await;
    let details = &mock.last_body()["messages"][1]["reasoning_details"];
    assert_eq!(*details, json!([detail("Oslo first.", "c2ln".into())]));
}

#[tokio::test]
async fn late_failures_give_their_real_cause() {
    let mock = Mock::start().await;
    let error = json!({ "code": 502, "message": "Provider returned error", "metadata": { "raw": "GPU fell over" } });
    let choice = json!({ "delta": { "content": "" }, "finish_reason": "error" });
    for failure in [
        event(json!({ "error": error, "choices": [choice] })),
        "error: {\"code\":500,\"message\":\"GPU fell over\"}\n\n".to_owned(),
        event(json!({ "object": "error", "message": "GPU fell over", "code": 500 })),
    ] {
        mock.stream(&[&Api::OpenAi.text("Hi"), &failure, DONE]);
        let error = mock.model("openai/m").error().await;
        assert_eq!(error.status, Status::Unavailable);
        assert!(error.message.contains("GPU fell over"), "{error}");
    }
    mock.stream(&[&Api::OpenAi.text("Hi"), DONE]);
    assert!(mock.model("ollama/m").error().await.message.contains("before the reply was whole"));
}

#[tokio::test]
async fn a_think_tag_counts_only_at_the_start_of_a_reply() {
    let mock = Mock::start().await;
    for text in ["<", "<table>", "Write <think>a</think>."] {
        let letters: String = text.chars().map(|c| Api::OpenAi.text(&c.to_string())).collect();
        mock.stream(&[&letters, &Api::OpenAi.stop()]);
        assert_eq!(json!(mock.model("vllm/m").hello().await.message), model(text));
    }
}
