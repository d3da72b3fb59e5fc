//! A model that does what the last message tells it to.

use std::sync::{Arc, Mutex};

use forkline::model::{
    Capabilities, Model, ModelConfig, ModelRequest, ModelResponse, Sink, async_trait,
};
use forkline::protocol::{SharedMessage, ToolRequest, Usage};
use forkline::{ApiError, FinishReason, Message, Part, Role, Status};
use serde_json::json;
use tokio::sync::mpsc;

/// Its reply to `text` is `NAME: text`, word by word, except that
/// - `hold…` leaves the reply to the test, through [`ScriptedModel::held`];
/// - `fail…` fails after one chunk, as does `fail on NAME` for that model alone;
/// - `panic` panics, and `block` is a blocked reply;
/// - `call X Y` calls the tools X and Y, and `loop X` calls X for ever;
/// - a tool message gets `done`.
#[derive(Clone)]
pub struct ScriptedModel(Arc<Inner>);

struct Inner {
    name: String,
    requests: Mutex<Vec<(Vec<SharedMessage>, ModelConfig)>>,
    hold: mpsc::UnboundedSender<Held>,
    held: tokio::sync::Mutex<mpsc::UnboundedReceiver<Held>>,
}

/// A call that waits for the test. Dropping it ends the reply.
pub struct Held(mpsc::UnboundedSender<String>);

impl Held {
    pub fn write(&self, text: &str) {
        let _cancelled = self.0.send(text.to_owned());
    }

    pub fn finish(self, text: &str) {
        self.write(text);
    }

    pub async fn cancelled(&self) {
        self.0.closed().await;
    }
}

impl ScriptedModel {
    pub fn new(name: &str) -> Self {
        let (hold, held) = mpsc::unbounded_channel();
        let (name, requests) = (format!("test/{name}"), Mutex::default());
        Self(Arc::new(Inner { name, requests, hold, held: held.into() }))
    }

    pub fn shared(&self) -> Arc<dyn Model> {
        Arc::new(self.clone())
    }

    pub async fn held(&self) -> Held {
        self.0.held.lock().await.recv().await.unwrap()
    }

    pub fn call_count(&self) -> usize {
        self.0.requests.lock().unwrap().len()
    }

    pub fn last_request(&self) -> (Vec<SharedMessage>, ModelConfig) {
        self.0.requests.lock().unwrap().last().unwrap().clone()
    }

    async fn reply(
        &self,
        messages: &[SharedMessage],
        sink: &mut dyn Sink,
    ) -> Result<Message, ApiError> {
        let name = &self.0.name["test/".len()..];
        let prompt = messages.iter().rfind(|it| it.role == Role::User).unwrap().text();
        let is_after_tools = messages.last().unwrap().role == Role::Tool;
        let mut text = String::new();
        match prompt.split(' ').collect::<Vec<_>>()[..] {
            ["panic"] => panic!("the model was told to"),
            ["loop", ref tools @ ..] => return Ok(calls(tools, sink)),
            _ if is_after_tools => text.push_str("done"),
            ["call", ref tools @ ..] => return Ok(calls(tools, sink)),
            ["fail", "on", other] if other != name => text = format!("{name}: fine"),
            ["fail", ..] => {
                sink.text("so far");
                return Err(ApiError::new(Status::Unavailable, "the model is down"));
            }
            ["hold", ..] => {
                let (sender, mut chunks) = mpsc::unbounded_channel();
                self.0.hold.send(Held(sender)).ok().unwrap();
                while let Some(chunk) = chunks.recv().await {
                    sink.text(&chunk);
                    text.push_str(&chunk);
                }
                return Ok(Message::model(text));
            }
            _ => text = format!("{name}: {prompt}"),
        }
        text.split_inclusive(' ').for_each(|word| sink.text(word));
        Ok(Message::model(text))
    }
}

fn calls(tools: &[&str], sink: &mut dyn Sink) -> Message {
    let call = |(number, name): (usize, &&str)| {
        let (name, reference) = ((*name).to_owned(), Some(format!("call-{number}")));
        Part::from(ToolRequest {
            name,
            reference,
            input: Some(json!({"amount": 5})),
            partial: None,
        })
    };
    let parts: Vec<_> = tools.iter().enumerate().map(call).collect();
    sink.parts(parts.clone());
    Message::new(Role::Model, parts)
}

#[async_trait]
impl Model for ScriptedModel {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { window: 100_000, images: true, tools: true }
    }

    async fn generate(
        &self,
        request: ModelRequest<'_>,
        sink: &mut dyn Sink,
    ) -> Result<ModelResponse, ApiError> {
        self.0.requests.lock().unwrap().push((request.messages.to_vec(), request.config.clone()));
        let is_blocked = request.messages.last().unwrap().text() == "block";
        Ok(ModelResponse {
            message: self.reply(request.messages, sink).await?,
            finish_reason: if is_blocked { FinishReason::Blocked } else { FinishReason::Stop },
            usage: Some(Usage { input_tokens: 3, output_tokens: 2, ..Usage::default() }),
            ..ModelResponse::default()
        })
    }
}
