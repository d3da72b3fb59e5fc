//! An agent on scripted models, and short ways to say what a test sees.

mod database;
mod model;
mod network;

use std::ops::Deref;

use forkline::protocol::{ExportFormat, ExportRequest, SessionSnapshot, SharedMessage};
use forkline::{Agent, AgentBuilder, Api, Chat, RemoteAgent, SnapshotId, Store, Turn};
use futures_util::StreamExt;

pub use self::database::{Database, new_store};
pub use self::model::ScriptedModel;
pub use self::network::Network;

pub const SYSTEM_PROMPT: &str = "SECRET";

/// An agent with the models `test/a`, `test/b` and `test/c`. It dereferences to a client of it.
pub struct Rig {
    pub agent: Agent,
    pub a: ScriptedModel,
    pub b: ScriptedModel,
    pub c: ScriptedModel,
    client: RemoteAgent,
}

impl Rig {
    pub fn new() -> Self {
        Self::with(|agent| agent)
    }

    pub fn with(define: impl FnOnce(AgentBuilder) -> AgentBuilder) -> Self {
        Self::without_store(|agent| define(agent.store(new_store(Default::default()))))
    }

    pub fn on(store: Store) -> Self {
        Self::without_store(|agent| agent.store(store))
    }

    pub fn without_store(define: impl FnOnce(AgentBuilder) -> AgentBuilder) -> Self {
        let [a, b, c] = ["a", "b", "c"].map(ScriptedModel::new);
        let prices = forkline::model::Prices { input: 1e6, output: 2e6, ..Default::default() };
        let agent = Agent::builder("assistant").system(SYSTEM_PROMPT);
        let agent = agent.model(a.shared()).priced_model(b.shared(), prices).model(c.shared());
        let agent = define(agent).build().unwrap();
        Self { client: agent.client(), agent, a, b, c }
    }

    /// A client that has nothing cached.
    pub fn fresh(&self) -> RemoteAgent {
        self.agent.client()
    }

    /// Serves the agent on loopback, and returns its URL.
    pub async fn serve(&self) -> String {
        self.serve_with(Api::default()).await
    }

    pub async fn serve_with(&self, api: Api) -> String {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/agent", listener.local_addr().unwrap());
        let app = axum::Router::new().nest("/agent", api.router(self.agent.clone()));
        tokio::spawn(api.serve(listener, app, std::future::pending::<()>()));
        url
    }

    pub async fn stored(&self, id: &SnapshotId) -> SessionSnapshot {
        self.get_snapshot(id.clone()).await.unwrap().expect("the snapshot exists")
    }

    pub async fn stored_texts(&self, id: &SnapshotId) -> Vec<String> {
        texts(&self.stored(id).await.state.messages)
    }

    pub async fn head(&self, chat: &Chat) -> SnapshotId {
        self.get_snapshot(chat.session_id().unwrap()).await.unwrap().unwrap().snapshot_id
    }

    pub async fn snapshot_count(&self, chat: &Chat) -> usize {
        self.tree(&chat.session_id().unwrap()).await.unwrap().nodes.len()
    }
}

impl Deref for Rig {
    type Target = RemoteAgent;

    fn deref(&self) -> &RemoteAgent {
        &self.client
    }
}

pub fn texts(messages: &[SharedMessage]) -> Vec<String> {
    messages.iter().map(|message| message.text()).collect()
}

/// All of the client's conversations, as a file.
pub async fn exported(agent: &RemoteAgent, format: ExportFormat) -> Vec<u8> {
    exported_by(agent, ExportRequest { format, ..Default::default() }).await
}

pub async fn exported_by(agent: &RemoteAgent, request: ExportRequest) -> Vec<u8> {
    agent.export(&request).await.unwrap().map(|piece| piece.unwrap().to_vec()).concat().await
}

/// A turn on each of the rig's `models`.
pub fn on(models: &[&str]) -> Vec<forkline::ModelChoice> {
    let choice = |name| forkline::ModelChoice { model: Some(format!("test/{name}")), config: None };
    models.iter().map(choice).collect()
}

/// Sends `text`, and returns the new snapshot's id.
pub async fn say(chat: &Chat, text: &str) -> SnapshotId {
    chat.send(text).await.unwrap().snapshot_id().unwrap().clone()
}

/// Waits for every turn to succeed, and returns their ids.
pub async fn finished<const N: usize>(turns: Vec<Turn>) -> [SnapshotId; N] {
    for turn in &turns {
        turn.response().await.unwrap();
    }
    turns.iter().map(Turn::snapshot_id).collect::<Vec<_>>().try_into().unwrap()
}

/// Waits until the turn has streamed `text`.
pub async fn streamed(turn: &Turn, text: &str) {
    let mut stream = turn.stream();
    while stream.next().await.expect("the turn goes on").unwrap().accumulated_text() != text {}
}

/// All the text that the turn's stream yields.
pub async fn streamed_text(turn: &Turn) -> String {
    turn.stream().map(|chunk| forkline::Parts::text(&chunk.unwrap())).collect().await
}
