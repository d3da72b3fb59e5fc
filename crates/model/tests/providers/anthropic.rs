use forkline_protocol::FinishReason;
use serde_json::json;

use crate::frames::*;
use crate::mock::*;

const CLAUDE: &str = "anthropic/claude-sonnet-5-5";

fn thinking_then_a_call() -> String {
    let thinking = |index, text: &str, signature: &str| {
        let deltas = [
            json!({ "type": "thinking_delta", "thinking": text }),
            json!({ "type": "signature_delta", "signature": signature }),
        ];
        block(index, json!({ "type": "thinking", "thinking": "", "signature": "" }), &deltas)
    };
    message_start()
        + &thinking(0, "Private plan.", "sig-one")
        + &block(1, json!({ "type": "redacted_thinking", "data": "sig-two" }), &[])
        + &thinking(2, "", "sig-three")
        + &tool_block(3, "toolu_1", "")
        + &message_end(json!({ "stop_reason": "tool_use" }))
}

#[tokio::test]
async fn a_request_marks_what_forks_share_and_holds_no_sampling_setting() {
    let mock = Mock::start().await;
    let caller = mock.model(CLAUDE).system("Be brief.").config(json!({ "temperature": 0.5 }));
    let caller = Caller { tools: vec![], ..caller };
    let reply = caller.reply(&[user("a"), model("b"), user("c"), model("d"), user("e")]).await;
    let plain = |text| json!([{ "type": "text", "text": text }]);
    let marked =
        |text| json!([{ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } }]);
    let expected = json!({
        "model": "claude-sonnet-5-5", "stream": true, "max_tokens": 32_000,
        "system": marked("Be brief."),
        "messages": [
            message("user", plain("a")), message("assistant", plain("b")),
            message("user", marked("c")), message("assistant", marked("d")),
            message("user", marked("e")),
        ],
    });
    assert_eq!(mock.last_body(), expected);
    assert_eq!(mock.seen()[0].headers["authorization"], format!("Bearer {KEY}"));
    let recorded = caller.model.accepted_config(&caller.config, true);
    assert_eq!(json!(recorded), json!({ "maxOutputTokens": 32_000 }));
    let usage = json!({ "inputTokens": 123, "outputTokens": 7, "cachedTokens": 100, "cacheWriteTokens": 20 });
    assert_eq!(json!(reply.usage), usage);
}

#[tokio::test]
async fn signed_thinking_goes_only_to_the_model_that_made_it() {
    let mock = Mock::start().await;
    mock.stream(&[&thinking_then_a_call()]);
    let mut history = answered(&mock.model(CLAUDE).hello().await);
    for other in [Api::OpenAi.model(), Api::Gemini.model(), "anthropic/claude-opus-5"] {
        history.extend([json!(mock.model(other).reply(&history).await.message), user("And?")]);
        let sent = mock.last_body().to_string();
        assert!(!sent.contains("sig-") && !sent.contains("Private"), "{sent}");
    }
    mock.model(CLAUDE).reply(&history).await;
    let blocks = json!([
        { "type": "thinking", "thinking": "Private plan.", "signature": "sig-one" },
        { "type": "redacted_thinking", "data": "sig-two" },
        { "type": "thinking", "thinking": "", "signature": "sig-three" },
        { "type": "tool_use", "id": "toolu_1", "name": "weather", "input": {} },
    ]);
    let body = mock.last_body();
    assert_eq!(body["messages"][1]["content"], blocks);
    assert_eq!(body["thinking"]["block_binding"]["prefix_mismatch_behavior"], "drop_block");
}

#[tokio::test]
async fn a_refused_signature_is_left_out_of_one_more_attempt() {
    let mock = Mock::start().await;
    mock.stream(&[&thinking_then_a_call()]);
    let history = answered(&mock.model(CLAUDE).hello().await);
    mock.reject(400, &[], Api::Anthropic.error(400, "Invalid `signature` in `thinking` block"));
    mock.model(CLAUDE).reply(&history).await;
    let has_signature: Vec<_> =
        mock.seen().iter().map(|it| it.body.to_string().contains("sig-")).collect();
    assert_eq!(has_signature, [false, true, false]);
}

#[tokio::test]
async fn thinking_that_was_cut_before_its_signature_is_not_sent() {
    let mock = Mock::start().await;
    let unsigned = json!({ "reasoning": "Half a th", "metadata": { "model": CLAUDE } });
    let reply = message("model", json!([unsigned, { "text": "Hi" }, unsigned]));
    mock.model(CLAUDE).reply(&[user("Hello"), reply, user("Go on")]).await;
    assert!(!mock.last_body().to_string().contains("Half"));
}

#[tokio::test]
async fn each_generation_is_asked_to_think_in_its_own_way() {
    let mock = Mock::start().await;
    let config = json!({ "reasoning": "high", "maxOutputTokens": 4000 });
    mock.model(CLAUDE).config(config.clone()).hello().await;
    assert_eq!(
        mock.last_body()["thinking"],
        json!({ "type": "adaptive", "display": "summarized" })
    );
    assert_eq!(mock.last_body()["output_config"], json!({ "effort": "high" }));

    let older = mock.model("anthropic/claude-haiku-4-5").config(config);
    older.hello().await;
    assert_eq!(mock.last_body()["thinking"], json!({ "type": "enabled", "budget_tokens": 2000 }));
    older.reply(&[user("Hello"), message("model", json!([call("a", "Oslo")]))]).await;
    assert!(mock.last_body()["thinking"].is_null());
}

#[tokio::test]
async fn a_refusal_blocks_the_reply_and_a_limit_drops_the_cut_call() {
    let mock = Mock::start().await;
    let start = Api::Anthropic.text("Well") + &tool_block(1, "a", r#"{"city":"#);
    let details = json!({ "type": "refusal", "category": "cyber", "explanation": null });
    for (delta, reason, why) in [
        (
            json!({ "stop_reason": "refusal", "stop_details": details }),
            FinishReason::Blocked,
            Some("refusal: cyber"),
        ),
        (json!({ "stop_reason": "max_tokens" }), FinishReason::Length, None),
    ] {
        mock.stream(&[&start, &message_end(delta)]);
        let reply = mock.model(CLAUDE).hello().await;
        assert_eq!((reply.finish_reason, reply.finish_message.as_deref()), (reason, why));
        assert_eq!(json!(reply.message), model("Well"));
    }
}

#[tokio::test]
async fn a_long_variant_waits_until_the_first_has_written_the_cache() {
    let mock = Mock::start().await;
    let (caller, long) = (mock.model(CLAUDE), [user(&"word ".repeat(4000))]);
    let first = mock.hold();
    let watch = async {
        mock.until_seen(1).await;
        caller.hello().await;
        assert_eq!(mock.seen().len(), 2, "only the first variant and the greeting were sent");
        first.send(Api::Anthropic.text("Hi")).unwrap();
        mock.until_seen(3).await;
        first.send(Api::Anthropic.stop()).unwrap();
    };
    tokio::join!(caller.reply(&long), caller.reply(&long), watch);
}
