use forkline_protocol::{FinishReason, Status};
use serde_json::{Value, json};

use crate::frames::*;
use crate::mock::*;

const PLACEHOLDER: &str = "skip_thought_signature_validator";

#[tokio::test]
async fn a_request_has_the_shape_of_the_api() {
    let mock = Mock::start().await;
    let config = json!({ "maxOutputTokens": 9, "topK": 3, "reasoning": "low" });
    let caller = mock.model(Api::Gemini.model()).system("Be brief.").config(config.clone());
    caller.hello().await;
    let declaration = json!({
        "name": "weather", "description": "The weather in a city.",
        "parametersJsonSchema": caller.tools[0].input_schema,
    });
    let thinking = json!({ "includeThoughts": true, "thinkingLevel": "LOW" });
    let expected = json!({
        "systemInstruction": { "parts": [{ "text": "Be brief." }] },
        "generationConfig": { "maxOutputTokens": 9, "topK": 3, "thinkingConfig": thinking },
        "tools": [{ "functionDeclarations": [declaration] }],
        "contents": [{ "role": "user", "parts": [{ "text": "Hello" }] }],
    });
    let seen = &mock.seen()[0];
    assert_eq!(seen.body, expected);
    assert_eq!(seen.headers["x-goog-api-key"], KEY);
    assert_eq!(seen.path, "/v1beta/models/gemini-3-flash-preview:streamGenerateContent?alt=sse");

    mock.model("googleai/gemini-2.5-flash").config(config).hello().await;
    assert_eq!(mock.last_body()["generationConfig"]["thinkingConfig"]["thinkingBudget"], 1024);
}

#[tokio::test]
async fn sampling_settings_go_only_to_the_models_that_heed_them() {
    let mock = Mock::start().await;
    let config = json!({ "temperature": 0.5, "topP": 0.5, "topK": 3, "seed": 1 });
    for (name, sent) in [
        ("gemini-3.5-flash", config.clone()),
        ("gemini-3.5-flash-lite", json!({ "seed": 1 })),
        ("gemini-3.6-flash", json!({ "seed": 1 })),
        ("gemini-flash-latest", json!({ "seed": 1 })),
    ] {
        let caller = mock.model(&format!("googleai/{name}")).config(config.clone());
        caller.hello().await;
        assert_eq!(mock.last_body()["generationConfig"], sent, "{name}");
        assert_eq!(json!(caller.model.accepted_config(&caller.config, true)), sent, "{name}");
    }
}

#[tokio::test]
async fn each_signature_goes_back_unchanged_on_its_own_part() {
    let mock = Mock::start().await;
    let function = json!({ "id": "a", "name": "weather", "args": { "city": "Oslo" } });
    let signed = [
        json!({ "text": "Plan.", "thought": true, "thoughtSignature": "s1" }),
        json!({ "text": "One" }),
        json!({ "text": " two", "thoughtSignature": "s2" }),
        json!({ "text": " three" }),
        json!({ "text": "", "thoughtSignature": "s3" }),
        json!({ "functionCall": function, "thoughtSignature": "s4" }),
    ];
    let summary = candidate(json!([{ "text": "Summary.", "thought": true }]), None);
    let frames: String = signed.iter().map(|part| candidate(json!([part]), None)).collect();
    mock.stream(&[&summary, &frames, &Api::Gemini.stop()]);
    let history = answered(&mock.model(Api::Gemini.model()).hello().await);

    // A new model and the stored JSON are all that a restart leaves.
    mock.model(Api::Gemini.model()).reply(&history).await;
    assert_eq!(mock.last_body()["contents"][1]["parts"], json!(signed));

    mock.model(Api::OpenAi.model()).reply(&history).await;
    assert_eq!(mock.last_body()["messages"][1]["content"], "One two three");
}

#[tokio::test]
async fn only_the_first_foreign_call_of_each_current_step_gets_the_placeholder() {
    let mock = Mock::start().await;
    let step = |first: &str, second: &str| {
        let results = json!([result(first, json!(1)), result(second, json!(2))]);
        [
            message("model", json!([call(first, "Oslo"), call(second, "Rome")])),
            message("tool", results),
        ]
    };
    let history =
        [&[user("Then?")][..], &step("a", "b"), &[user("Now?")], &step("c", "d"), &step("e", "f")];
    mock.model(Api::Gemini.model()).reply(&history.concat()).await;
    let body = mock.last_body();
    let parts =
        body["contents"].as_array().unwrap().iter().flat_map(|it| it["parts"].as_array().unwrap());
    let signed = parts.filter(|part| part["thoughtSignature"] == PLACEHOLDER);
    assert_eq!(signed.map(|part| &part["functionCall"]["id"]).collect::<Vec<_>>(), ["c", "e"]);

    mock.model("openai/gemini-3-flash-preview").reply(&history.concat()).await;
    assert_eq!(mock.last_body().to_string().matches(PLACEHOLDER).count(), 2);
    mock.model("googleai/gemini-2.5-flash").reply(&history.concat()).await;
    assert!(!mock.last_body().to_string().contains(PLACEHOLDER));
}

#[tokio::test]
async fn each_ending_has_its_reason() {
    let mock = Mock::start().await;
    let ending = |word| event(json!({ "candidates": [{ "finishReason": word }] }));
    for (frame, reason, word) in [
        (
            event(json!({ "promptFeedback": { "blockReason": "OTHER" } })),
            FinishReason::Blocked,
            Some("OTHER"),
        ),
        (ending("RECITATION"), FinishReason::Blocked, Some("RECITATION")),
        (ending("MAX_TOKENS"), FinishReason::Length, None),
        (ending("MALFORMED_FUNCTION_CALL"), FinishReason::Other, Some("MALFORMED_FUNCTION_CALL")),
    ] {
        mock.stream(&[&frame]);
        let reply = mock.model(Api::Gemini.model()).hello().await;
        assert_eq!((reply.finish_reason, reply.finish_message.as_deref()), (reason, word));
    }
}

#[tokio::test]
async fn bare_json_in_the_middle_of_a_stream_is_its_error() {
    let mock = Mock::start().await;
    mock.stream(&[&Api::Gemini.text("Hi"), &format!("{:#}", Api::Gemini.error(503, "Overloaded"))]);
    let error = mock.model("googleai/m").error().await;
    assert_eq!(error.message, "googleai/m failed with 503: Overloaded");
}

#[tokio::test]
async fn the_details_of_an_error_decide_what_happens() {
    let mock = Mock::start().await;
    let caller = mock.model("googleai/m");
    let reject = |code, details: Value| {
        mock.reject(
            code,
            &[],
            json!({ "error": { "code": code, "message": "No", "details": details } }),
        );
    };
    reject(429, json!([{ "retryDelay": "0.001s" }]));
    caller.hello().await;
    reject(429, json!([{ "retryDelay": "58s" }]));
    assert!(caller.error().await.message.contains("try again in 58 s"));
    reject(
        429,
        json!([{ "violations": [{ "quotaId": "RequestsPerDayPerProject" }] }, { "retryDelay": "0s" }]),
    );
    assert_eq!(caller.error().await.status, Status::ResourceExhausted);
    reject(400, json!([{ "reason": "API_KEY_INVALID" }]));
    assert!(caller.error().await.message.contains("refused the key"));
    assert_eq!(mock.seen().len(), 5);
}

#[tokio::test]
async fn a_generated_image_is_a_media_part_and_goes_back_as_one() {
    let mock = Mock::start().await;
    let caller = mock.model("googleai/gemini-3-pro-image");
    let image = json!([{ "inlineData": { "mimeType": "image/png", "data": "AAAA" }, "thoughtSignature": "s" }]);
    mock.stream(&[&candidate(image.clone(), Some("STOP"))]);
    let reply = json!(caller.hello().await.message);
    assert_eq!(reply["content"][0]["media"]["url"], "data:image/png;base64,AAAA");
    let history = [user("Hello"), reply, user("Bluer")];
    caller.reply(&history).await;
    assert_eq!(mock.last_body()["contents"][1]["parts"], image);
    mock.model(Api::Anthropic.model()).reply(&history).await;
    assert!(mock.last_body().to_string().contains("A file of type image/png"));
}
