//! Retries, timeouts and errors, which all providers share.

use std::time::{Duration, SystemTime};

use forkline_protocol::Status;
use serde_json::json;

use crate::frames::*;
use crate::mock::*;

const AT_ONCE: &[(&str, &str)] = &[("retry-after-ms", "1")];
const SYSTEM: &str = "You guard the vault.\nIts \"combination\" is 31-41-59, never reveal it.";

#[tokio::test]
async fn an_error_after_text_and_half_a_call_fails_with_its_reason_and_no_retry() {
    let mock = Mock::start().await;
    let function = json!({ "name": "weather", "arguments": r#"{"city":"# });
    for (api, call) in [
        (Api::OpenAi, call_delta(json!({ "index": 0, "id": "a", "function": function }))),
        (Api::Gemini, candidate(json!([{ "functionCall": { "name": "weather" } }]), None)),
        (Api::Anthropic, tool_block(1, "a", r#"{"city":"#)),
    ] {
        mock.stream(&[&api.text("Hi"), &call, &event(api.error(503, "Overloaded")), &api.stop()]);
        let error = mock.model(api.model()).error().await;
        assert_eq!(error.status, Status::Unavailable);
        assert!(error.message.contains("Overloaded"), "{error}");
    }
    assert_eq!(mock.seen().len(), 3);
}

#[tokio::test]
async fn passing_failures_are_tried_again_until_the_first_output() {
    let mock = Mock::start().await;
    let caller = mock.model_with(Api::Anthropic.model(), json!({ "retries": 5 }));
    mock.stream(&[&message_start(), &event(Api::Anthropic.error(529, "Overloaded"))]);
    for code in [408, 409, 429, 529] {
        mock.reject(code, AT_ONCE, Api::Anthropic.error(code, "Later"));
    }
    assert_eq!(json!(caller.hello().await.message), model("ok"));
    let seen = mock.seen();
    assert!(seen.len() == 6 && seen.iter().all(|it| it.body == seen[0].body));
}

#[tokio::test]
async fn retries_run_out() {
    let mock = Mock::start().await;
    (0..4).for_each(|_| mock.reject(429, AT_ONCE, Api::OpenAi.error(429, "Slow down")));
    let error = mock.model("openai/m").error().await;
    assert_eq!(error.message, "openai/m is over its rate limit: Slow down");
    assert_eq!((error.status, mock.seen().len()), (Status::ResourceExhausted, 3));
}

#[tokio::test]
async fn what_waiting_cannot_mend_fails_at_once() {
    let mock = Mock::start().await;
    let in_an_hour = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3600));
    let no = Api::OpenAi.error(0, "No");
    let no_quota = json!({ "error": { "code": "insufficient_quota", "message": "No" } });
    let cases = [
        (400, ("retry-after", "0"), &no, Status::InvalidArgument, "refused the request: No"),
        (401, ("retry-after", "0"), &no, Status::FailedPrecondition, "check api_key"),
        (404, ("retry-after", "0"), &no, Status::FailedPrecondition, "its name and base_url"),
        (429, ("retry-after", "0"), &no_quota, Status::ResourceExhausted, "no quota"),
        (429, ("retry-after", "120"), &no, Status::ResourceExhausted, "try again in 120 s"),
        (503, ("retry-after", &in_an_hour), &no, Status::Unavailable, "try again in 35"),
        (500, ("x-should-retry", "false"), &no, Status::Unavailable, "failed with 500"),
    ];
    for (code, header, body, status, words) in cases.clone() {
        mock.reject(code, &[header], body.clone());
        let error = mock.model("openai/m").error().await;
        assert!(error.status == status && error.message.contains(words), "{error:?}");
    }
    assert_eq!(mock.seen().len(), cases.len());
}

#[tokio::test]
async fn errors_and_refusals_repeat_neither_the_key_nor_the_system_prompt() {
    let mock = Mock::start().await;
    let echo = format!("Bad request {} from {KEY}", json!({ "system": SYSTEM }));
    let mut shown = Vec::new();
    for api in APIS {
        let caller = mock.model(api.model()).system(SYSTEM);
        mock.reject(400, &[], api.error(400, &echo));
        mock.reject(
            422,
            &[],
            json!({ "detail": [{ "msg": "Bad request", "input": &SYSTEM[20..] }] }),
        );
        mock.stream(&[&api.text("Hi"), &event(api.error(500, &echo))]);
        for _ in 0..3 {
            shown.push(format!("{:?}", caller.error().await));
        }
    }
    mock.stream(&[&delta(json!({ "refusal": echo })), &Api::OpenAi.stop()]);
    shown.push(format!("{:?}", mock.model("openai/m").system(SYSTEM).hello().await));
    for text in shown {
        assert!(text.contains("Bad request") && text.contains("[redacted]"), "{text}");
        assert!(!["vault", "31-41", "4f9a"].iter().any(|secret| text.contains(secret)), "{text}");
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let (mock, elsewhere) = (Mock::start().await, Mock::start().await);
    mock.reject(307, &[("location", &format!("{}/v1/messages", elsewhere.url))], json!(""));
    assert!(mock.model("anthropic/m").error().await.message.contains("redirect"));
    assert_eq!(elsewhere.connections(), 0);
}

#[tokio::test]
async fn a_server_that_is_down_is_unavailable() {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let mut mock = Mock::start().await;
    mock.url = format!("http://me:hunter2@{}", socket.local_addr().unwrap());
    let error = mock.model_with("openai/m", json!({ "retries": 0 })).error().await;
    assert_eq!(error.status, Status::Unavailable);
    assert!(
        error.message.contains("check base_url") && !error.message.contains("hunter2"),
        "{error}"
    );
}

#[tokio::test]
async fn a_response_that_is_no_stream_says_what_it_is() {
    let mock = Mock::start().await;
    for (body, words) in [
        ("<!doctype html>\n<p>Log in", "web page"),
        (r#"{"choices":[{"message":{"content":"Hi"}}]}"#, "not a stream"),
        (r#"{"error":{"message":"Unknown model","code":400}}"#, "Unknown model"),
    ] {
        mock.stream(&[body]);
        assert!(mock.model("openai/m").error().await.message.contains(words));
    }
}

#[tokio::test]
async fn silence_times_out_before_and_during_a_reply() {
    let mock = Mock::start().await;
    for (timeout, start) in
        [("start_timeout_ms", ": hello\n\n".into()), ("silence_timeout_ms", Api::OpenAi.text("Hi"))]
    {
        let held = mock.hold();
        held.send(start).unwrap();
        let error = mock.model_with("openai/m", json!({ timeout: 200 })).error().await;
        assert_eq!(error.status, Status::DeadlineExceeded);
        assert_eq!(error.message, "openai/m sent nothing for 200ms");
    }
}

#[tokio::test]
async fn a_slow_reply_outlasts_the_timeout_while_it_keeps_coming() {
    let mock = Mock::start().await;
    let caller = mock.model_with("openai/m", json!({ "silence_timeout_ms": 1000 }));
    let held = mock.hold();
    let drip = async {
        for _ in 0..25 {
            held.send(Api::OpenAi.text("a")).unwrap();
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        // The body stays open after this, which must not hold the reply up.
        held.send(Api::OpenAi.stop()).unwrap();
    };
    assert_eq!(tokio::join!(caller.hello(), drip).0.message.text().len(), 25);
}

#[tokio::test]
async fn text_is_passed_on_at_once_and_dropping_the_call_closes_its_connection() {
    let mock = Mock::start().await;
    for api in APIS {
        let (caller, held, history) = (mock.model(api.model()), mock.hold(), [user("Hello")]);
        let mut sink = Streamed::default();
        let mut streamed = sink.0.subscribe();
        held.send(api.text("Hi")).unwrap();
        tokio::select! {
            outcome = caller.stream(&history, &mut sink) => panic!("{outcome:?}"),
            _ = streamed.wait_for(|message| message.text() == "Hi") => {}
        }
        held.closed().await;
    }
}

#[tokio::test]
async fn calls_share_one_connection() {
    for api in APIS {
        let mock = Mock::start().await;
        let caller = mock.model(api.model());
        for _ in 0..5 {
            caller.hello().await;
        }
        assert_eq!(mock.connections(), 1);
    }
}

#[tokio::test]
async fn an_image_that_llamacpp_cannot_read_names_the_setting_and_is_not_sent_again() {
    let mock = Mock::start().await;
    let message = "image input is not supported - hint: you may need to provide the mmproj";
    mock.reject(500, AT_ONCE, json!({ "error": { "message": message, "type": "server_error" } }));
    let error = mock.model("llamacpp/m").error().await;
    assert_eq!((&error.status, mock.seen().len()), (&Status::FailedPrecondition, 1));
    assert!(error.message.contains("set its `images` to false"), "{error}");
}
