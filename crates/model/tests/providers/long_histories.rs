use forkline_protocol::Status;
use serde_json::{Value, json};

use crate::frames::*;
use crate::mock::*;

/// Turns of about 110 estimated tokens each, and then a question.
fn turns(count: usize) -> Vec<Value> {
    let turn = |number| [user(&format!("Question {number}")), model(&"word ".repeat(36))];
    (0..count).flat_map(turn).chain([user("Last")]).collect()
}

#[tokio::test]
async fn old_turns_are_left_out_and_the_start_stays_for_many_turns() {
    let mock = Mock::start().await;
    let caller = mock.model_with("openai/m", json!({ "window": 8000 })).system("Be brief.");
    let mut starts = Vec::new();
    for count in 50..90 {
        let omitted = caller.reply(&turns(count)).await.omitted_messages as usize;
        let body = mock.last_body();
        assert_eq!(body["messages"][0]["content"], "Be brief.");
        assert_eq!(body["messages"][1]["content"], format!("Question {}", omitted / 2));
        assert_eq!(body["messages"].as_array().unwrap().len(), count * 2 + 2 - omitted);
        starts.push(omitted);
    }
    starts.dedup();
    assert!(starts[0] == 0 && (3..=4).contains(&starts.len()), "{starts:?}");
}

#[tokio::test]
async fn a_last_turn_far_over_the_window_is_refused_without_a_call() {
    let mock = Mock::start().await;
    let caller = mock.model_with("openai/m", json!({ "window": 1000 }));
    let outcome = caller.stream(&[user(&"word ".repeat(2000))], &mut Streamed::default()).await;
    assert_eq!(outcome.unwrap_err().status, Status::OutOfRange);
    assert!(mock.seen().is_empty());
}

#[tokio::test]
async fn a_last_turn_that_may_fit_is_tried_unless_the_server_would_cut_it_silently() {
    let mock = Mock::start().await;
    let history = [user("a"), model("b"), user(&"word ".repeat(450))];
    let caller = |spec| mock.model_with(spec, json!({ "window": 1000 }));
    assert_eq!(caller("vllm/m").reply(&history).await.omitted_messages, 2);
    assert!(caller("ollama/m").stream(&history, &mut Streamed::default()).await.is_err());
}

#[tokio::test]
async fn an_overflow_is_tried_again_with_less_history() {
    let mock = Mock::start().await;
    for (api, message) in [
        (Api::OpenAi, "This model's maximum context length is 8192 tokens."),
        (Api::Gemini, "The input token count exceeds the maximum number of tokens allowed."),
        (Api::Anthropic, "prompt is too long: 9000 tokens > 8192 maximum"),
    ] {
        mock.reject(400, &[], api.error(400, message));
        let omitted = mock.model(api.model()).reply(&turns(100)).await.omitted_messages;
        assert!((2..200).contains(&omitted), "{omitted}");
    }
}

#[tokio::test]
async fn llamacpp_names_its_window_and_the_same_request_is_not_repeated() {
    let mock = Mock::start().await;
    let error = json!({ "error": { "code": 500, "type": "exceed_context_size_error", "message": "Too long", "n_ctx": 2048 } });
    mock.reject(500, &[], error.clone());
    let omitted = mock.model("llamacpp/m").reply(&turns(100)).await.omitted_messages;
    assert!((170..200).contains(&omitted), "{omitted}");
    mock.reject(500, &[], error);
    assert_eq!(mock.model("llamacpp/m").error().await.status, Status::OutOfRange);
    assert_eq!(mock.seen().len(), 3);
}
