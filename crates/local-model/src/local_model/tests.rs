use std::fs;
use std::path::Path;

use forkline_protocol::{FinishReason, Part, Status};
use futures_util::poll;
use serde_json::{Value, json};

use super::*;
use crate::tiny_model;

struct Streamed(String);

impl Sink for Streamed {
    fn text(&mut self, text: &str) {
        self.0.push_str(text);
    }

    fn reasoning(&mut self, _: &str) {}

    fn parts(&mut self, _: Vec<Part>) {}
}

async fn greet(model: &LocalModel, config: Value) -> Result<ModelResponse, ApiError> {
    let (messages, config) =
        ([Message::user("Hi").into()], serde_json::from_value(config).unwrap());
    let request = ModelRequest {
        owner: "local",
        system: None,
        messages: &messages,
        tools: &[],
        config: &config,
    };
    let mut streamed = Streamed(String::new());
    let response = model.generate(request, &mut streamed).await?;
    assert_eq!(streamed.0, response.message.text());
    Ok(response)
}

fn start(folder: &Path) -> Result<LocalModel, LoadError> {
    LocalModel::start(Source::Folder(folder.into()))
}

#[tokio::test]
async fn a_reply_ends_at_its_limit_or_at_a_stop_sequence() {
    let model = start(tiny_model::folder().path()).unwrap();
    let long = greet(&model, json!({ "seed": 1, "maxOutputTokens": 9000 })).await.unwrap();
    let text = long.message.text();
    assert_eq!((long.finish_reason, text.len()), (FinishReason::Length, 128));
    let wanted = serde_json::from_value(json!({ "maxOutputTokens": 9000, "reasoning": "low" }));
    let accepted = ModelConfig { max_output_tokens: Some(128), ..ModelConfig::default() };
    assert_eq!(model.accepted_config(&wanted.unwrap(), false), accepted);

    let stop = &text[20..24];
    let short = greet(&model, json!({ "seed": 1, "stopSequences": [stop] })).await.unwrap();
    assert_eq!(short.finish_reason, FinishReason::Stop);
    assert_eq!(short.message.text(), text.split_once(stop).unwrap().0);
}

#[tokio::test]
async fn a_setting_out_of_range_is_refused_by_name() {
    let model = start(tiny_model::folder().path()).unwrap();
    for (name, value) in [
        ("temperature", json!(-1)),
        ("topP", json!(2)),
        ("maxOutputTokens", json!(0)),
        ("stopSequences", json!(vec!["x"; 17])),
    ] {
        let error = greet(&model, json!({ name: value })).await.unwrap_err();
        assert_eq!(error.status, Status::InvalidArgument);
        assert!(error.message.contains(&format!("'{name}'")), "{error}");
    }
}

#[tokio::test]
async fn turns_wait_for_the_download_and_the_next_turn_retries_a_failed_one() {
    let folder = tiny_model::folder();
    let (outcomes, next_outcome) = mpsc::channel();
    let (started, has_started) = mpsc::channel();
    let model = LocalModel::with_opener("local/tiny".into(), move |bar| {
        bar.set_length(100);
        bar.set_position(40);
        started.send(()).unwrap();
        Checkpoint::open(&next_outcome.recv().unwrap()?, bar)
    })
    .unwrap();
    has_started.recv().unwrap();
    assert_eq!(model.loading(), Some(Loading { done_bytes: 40, total_bytes: 100 }));

    let mut waiting = Box::pin(greet(&model, json!({})));
    assert!(poll!(&mut waiting).is_pending());
    let (repo, file) = ("me/tiny".into(), "config.json".into());
    outcomes.send(Err(LoadError::Download { repo, file, cause: "offline".into() })).unwrap();
    let error = waiting.await.unwrap_err();
    assert!(error.status == Status::Unavailable && error.message.contains("offline"));
    assert_eq!(model.loading(), None);

    outcomes.send(Ok(Source::Folder(folder.path().into()))).unwrap();
    assert!(!greet(&model, json!({})).await.unwrap().message.text().is_empty());
    assert_eq!(model.loading(), None);
}

/// The error at start-up, once `file` of a good model has been rewritten.
fn error_with(file: &str, rewrite: impl Fn(Vec<u8>) -> Vec<u8>) -> String {
    let folder = tiny_model::folder();
    let path = folder.path().join(file);
    fs::write(&path, rewrite(fs::read(&path).unwrap())).unwrap();
    start(folder.path()).err().unwrap().to_string()
}

#[test]
fn a_missing_or_damaged_file_is_named_at_start_up() {
    let empty = tempfile::tempdir().unwrap();
    assert!(start(empty.path()).err().unwrap().to_string().contains("config.json could not be"));
    for file in ["config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors"] {
        let cut_short = error_with(file, |bytes| bytes[..bytes.len() - 1].into());
        for error in [cut_short, error_with(file, |_| vec![0xff; 64]), error_with(file, |_| vec![])]
        {
            assert!(error.contains(&format!("{file} could not be read")), "{error}");
        }
    }
}

#[test]
fn another_kind_of_model_is_refused_by_name() {
    for (key, value, expected) in [
        ("model_type", json!("qwen2"), r#"the model has model_type "qwen2""#),
        ("rope_scaling", json!({ "factor": 8 }), "the model has rope_scaling"),
        ("num_key_value_heads", json!(0), "no multiple of num_key_value_heads"),
        ("head_dim", json!(20), "must be multiples of 16"),
        ("num_hidden_layers", json!(u32::MAX), "no float tensor model.layers.2."),
    ] {
        let mut config = tiny_model::config();
        config[key] = value;
        let error = error_with("config.json", |_| config.to_string().into());
        assert!(error.contains(expected), "{error}");
    }
    let error = error_with("tokenizer_config.json", |_| br#"{"chat_template":"[INST]"}"#.into());
    assert!(error.contains("no chat template in ChatML"), "{error}");
}
