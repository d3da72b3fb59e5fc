//! A loopback server for all three APIs, and a way to call a model on it.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::response::Response;
use axum::serve::ListenerExt;
use forkline_model::*;
use forkline_protocol::{ApiError, Message, Part, Parts, SharedMessage};
use futures_util::stream;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};

use crate::frames::Api;
use crate::rules;

pub const KEY: &str = "sk-test-4f9a81c7d2e6b305";

/// A request that the server got.
#[derive(Clone)]
pub struct Seen {
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
}

#[derive(Default)]
struct Shared {
    answers: Mutex<VecDeque<Response>>,
    seen: watch::Sender<Vec<Seen>>,
    connections: Mutex<usize>,
}

/// Gives each valid request the next queued answer, or the reply "ok".
pub struct Mock {
    pub url: String,
    shared: Arc<Shared>,
}

impl Mock {
    pub async fn start() -> Self {
        let shared = Arc::new(Shared::default());
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let counter = shared.clone();
        let listener = listener.tap_io(move |_| *counter.connections.lock() += 1);
        let router = axum::Router::new().fallback(answer).with_state(shared.clone());
        tokio::spawn(async { axum::serve(listener, router).await });
        Self { url, shared }
    }

    pub fn model(&self, spec: &str) -> Caller {
        self.model_with(spec, json!({}))
    }

    pub fn model_with(&self, spec: &str, options: Value) -> Caller {
        let mut options: ProviderOptions = serde_json::from_value(options).unwrap();
        (options.base_url, options.api_key) = (Some(self.url.clone()), Some(KEY.into()));
        let weather = ToolDefinition {
            name: "weather".into(),
            description: "The weather in a city.".into(),
            input_schema: json!({ "type": "object", "properties": { "city": { "type": "string" } } }),
        };
        let model = connect(spec, options).unwrap();
        Caller { model, system: None, tools: vec![weather], config: ModelConfig::default() }
    }

    pub fn stream(&self, events: &[&str]) {
        self.shared.answers.lock().push_back(Response::new(events.concat().into()));
    }

    /// Queues a stream that stays open until the sender is dropped.
    pub fn hold(&self) -> mpsc::UnboundedSender<String> {
        let (sender, mut receiver) = mpsc::unbounded_channel::<String>();
        let events = stream::poll_fn(move |context| {
            receiver.poll_recv(context).map(|event| event.map(Ok::<_, Infallible>))
        });
        self.shared.answers.lock().push_back(Response::new(Body::from_stream(events)));
        sender
    }

    pub fn reject(&self, code: u16, headers: &[(&str, &str)], body: Value) {
        self.shared.answers.lock().push_back(rejection(code, headers, body));
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.shared.seen.borrow().clone()
    }

    pub async fn until_seen(&self, count: usize) {
        self.shared.seen.subscribe().wait_for(|seen| seen.len() >= count).await.unwrap();
    }

    pub fn last_body(&self) -> Value {
        self.seen().pop().unwrap().body
    }

    pub fn connections(&self) -> usize {
        *self.shared.connections.lock()
    }
}

async fn answer(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let body: Value = serde_json::from_slice(&to_bytes(body, usize::MAX).await.unwrap()).unwrap();
    let (path, headers) = (head.uri.to_string(), head.headers);
    let api = match head.uri.path() {
        "/v1/messages" => Api::Anthropic,
        _ if path.ends_with(":streamGenerateContent?alt=sse") => Api::Gemini,
        path if path.ends_with("/chat/completions") => Api::OpenAi,
        _ => return rejection(404, &[], json!("no such path")),
    };
    let verdict = rules::check(api, &path, &headers, &body);
    shared.seen.send_modify(|seen| seen.push(Seen { path, headers, body }));
    if let Err(reason) = verdict {
        return rejection(400, &[], api.error(400, &reason));
    }
    let queued = shared.answers.lock().pop_front();
    queued.unwrap_or_else(|| Response::new((api.text("ok") + &api.stop()).into()))
}

fn rejection(code: u16, headers: &[(&str, &str)], body: Value) -> Response {
    let response = Response::builder().status(code);
    let response = headers.iter().fold(response, |response, it| response.header(it.0, it.1));
    response.body(body.to_string().into()).unwrap()
}

/// A model, with the rest of a request.
pub struct Caller {
    pub model: Arc<dyn Model>,
    pub system: Option<&'static str>,
    pub tools: Vec<ToolDefinition>,
    pub config: ModelConfig,
}

impl Caller {
    pub fn config(self, config: Value) -> Self {
        Self { config: serde_json::from_value(config).unwrap(), ..self }
    }

    pub fn system(self, system: &'static str) -> Self {
        Self { system: Some(system), ..self }
    }

    pub async fn stream(
        &self,
        history: &[Value],
        sink: &mut dyn Sink,
    ) -> Result<ModelResponse, ApiError> {
        let stored = |json: &Value| serde_json::from_value::<Message>(json.clone()).unwrap().into();
        let messages: Vec<SharedMessage> = history.iter().map(stored).collect();
        let (system, tools, config) = (self.system, &self.tools, &self.config);
        let request = ModelRequest { owner: "ann", system, messages: &messages, tools, config };
        self.model.generate(request, sink).await
    }

    /// The reply, which must equal what was streamed.
    pub async fn reply(&self, history: &[Value]) -> ModelResponse {
        let mut streamed = Streamed::default();
        let response = self.stream(history, &mut streamed).await.unwrap();
        let (streamed, whole) = (&streamed.0.borrow().content, &response.message.content);
        assert_eq!(streamed.text(), whole.text());
        assert_eq!(streamed.reasoning(), whole.reasoning());
        assert_eq!(streamed.tool_requests(), whole.tool_requests());
        response
    }

    pub async fn hello(&self) -> ModelResponse {
        self.reply(&[user("Hello")]).await
    }

    /// The error for a greeting. No call may have been streamed.
    pub async fn error(&self) -> ApiError {
        let mut streamed = Streamed::default();
        let error = self.stream(&[user("Hello")], &mut streamed).await.unwrap_err();
        assert!(streamed.0.borrow().content.tool_requests().is_empty());
        error
    }
}

/// What a sink has been given so far.
#[derive(Default)]
pub struct Streamed(pub watch::Sender<Message>);

impl Sink for Streamed {
    fn text(&mut self, text: &str) {
        self.parts(vec![Part::text(text)]);
    }

    fn reasoning(&mut self, reasoning: &str) {
        self.parts(vec![Part::reasoning(reasoning)]);
    }

    fn parts(&mut self, parts: Vec<Part>) {
        self.0.send_modify(|message| parts.into_iter().for_each(|part| message.append(part)));
    }
}

pub fn message(role: &str, content: Value) -> Value {
    json!({ "role": role, "content": content })
}

pub fn user(text: &str) -> Value {
    message("user", json!([{ "text": text }]))
}

pub fn model(text: &str) -> Value {
    message("model", json!([{ "text": text }]))
}

pub fn call(id: impl Into<Value>, city: &str) -> Value {
    json!({ "toolRequest": { "name": "weather", "ref": id.into(), "input": { "city": city } } })
}

pub fn result(id: impl Into<Value>, output: Value) -> Value {
    json!({ "toolResponse": { "name": "weather", "ref": id.into(), "output": output } })
}

/// A question, `reply` and a result for each of its calls.
pub fn answered(reply: &ModelResponse) -> Vec<Value> {
    let calls = reply.message.content.iter().filter_map(|part| part.tool_request.as_ref());
    let results: Vec<Part> = calls.map(|call| call.response("sunny".into()).into()).collect();
    vec![user("Hello"), json!(reply.message), message("tool", json!(results))]
}
