//! An agent, and its use in process.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use forkline_protocol::{ApiError, Call, Status};
use forkline_store::{Owner, Scope, Store};
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use remote_agent::{Chat, RemoteAgent, Reply, Transport, Upload};

use crate::models::Models;
use crate::transfer::{ReadLimits, Source};
use crate::turn::Running;
use crate::{AgentBuilder, Answer, Gate, Stats, Tool, TurnContext, TurnResult};

/// The name of the agent that a server has when none is configured.
pub const DEFAULT_AGENT: &str = "assistant";

pub(crate) type Handler =
    Box<dyn Fn(TurnContext) -> BoxFuture<'static, Result<TurnResult, ApiError>> + Send + Sync>;

/// A prompt with tools, or a custom function, that takes turns. Clones are the same agent.
#[derive(Clone)]
pub struct Agent(pub(crate) Arc<Definition>, pub(crate) Option<Arc<dyn Gate>>);

pub(crate) struct Definition {
    pub(crate) name: Arc<str>,
    pub(crate) system: Option<String>,
    pub(crate) models: Models,
    pub(crate) tools: Vec<Tool>,
    pub(crate) tool_definitions: Vec<forkline_model::ToolDefinition>,
    /// `None` for a prompt agent.
    pub(crate) handler: Option<Handler>,
    pub(crate) store: Option<Store>,
    pub(crate) max_tool_rounds: u32,
    pub(crate) max_reply_bytes: usize,
    pub(crate) max_chain_length: Option<NonZeroU32>,
    pub(crate) allows_any_role: bool,
    pub(crate) allows_repeated_side_effects: bool,
    pub(crate) running: Arc<Running>,
    pub(crate) stats: Mutex<Stats>,
}

impl Agent {
    /// Starts to define an agent. Its name is the last part of its URL, and scopes its snapshots.
    pub fn builder(name: impl Into<String>) -> AgentBuilder {
        AgentBuilder::new(name.into())
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The names of its models; the first is the default.
    pub fn model_names(&self) -> Vec<&str> {
        self.0.models.names()
    }

    /// Whether it keeps snapshots. If not, its state stays with the client.
    pub fn has_store(&self) -> bool {
        self.0.store.is_some()
    }

    /// A new conversation in process, for the default owner.
    pub fn chat(&self) -> Chat {
        self.client().chat()
    }

    /// A client that calls this agent in process, for the default owner.
    pub fn client(&self) -> RemoteAgent {
        RemoteAgent::over(self.clone())
    }

    /// A client that calls this agent in process, for `owner`.
    pub fn client_for(&self, owner: Owner) -> RemoteAgent {
        RemoteAgent::over(Owned(self.clone(), owner))
    }

    /// Refuses new turns, and gives the running ones `grace` to end. Those that have not by then
    /// fail, with their replies so far saved.
    pub async fn shutdown(&self, grace: Duration) {
        self.0.running.shut_down(grace).await;
    }

    pub(crate) fn scope(&self, owner: Owner) -> Scope {
        Scope { owner, agent: self.0.name.clone() }
    }

    pub(crate) fn store(&self) -> Result<&Store, ApiError> {
        self.0.store.as_ref().ok_or_else(|| {
            let message = format!("agent '{}' has no store, and this requires one", self.name());
            ApiError::new(Status::FailedPrecondition, message)
        })
    }

    /// Without a store, an agent is as Genkit's are: it lacks forkline's own endpoints.
    pub(crate) fn store_for_extensions(&self) -> Result<&Store, ApiError> {
        self.store().map_err(|error| ApiError { status: Status::Unimplemented, ..error })
    }

    fn reply(&self, answer: Answer) -> Result<Reply, ApiError> {
        let (code, body) = match answer {
            Answer::Json(code, json) => (code, stream::iter([Ok(json)]).boxed()),
            Answer::Pieces(pieces) => (200, stream::iter(pieces).map(Ok).boxed()),
            Answer::Frames(frames) => (200, frames.map(Ok).boxed()),
            Answer::File(_, body) => (200, body),
        };
        Ok(Reply { code, extended: self.has_store(), body })
    }
}

impl Transport for Agent {
    fn call(&self, call: Call, body: String) -> BoxFuture<'_, Result<Reply, ApiError>> {
        Box::pin(async { Owned(self.clone(), Owner::default()).call(call, body).await })
    }

    fn upload(&self, call: Call, file: Upload) -> BoxFuture<'_, Result<Reply, ApiError>> {
        Box::pin(async { Owned(self.clone(), Owner::default()).upload(call, file).await })
    }
}

struct Owned(Agent, Owner);

impl Transport for Owned {
    fn call(&self, call: Call, body: String) -> BoxFuture<'_, Result<Reply, ApiError>> {
        let Self(agent, owner) = self;
        Box::pin(
            async move { agent.reply(agent.handle(owner.clone(), call, body.as_bytes()).await) },
        )
    }

    fn upload(&self, call: Call, file: Upload) -> BoxFuture<'_, Result<Reply, ApiError>> {
        let Self(agent, owner) = self;
        let source = match file {
            Upload::Text(text) => Source::Bytes(text.into()),
            Upload::Bytes(bytes) => Source::Bytes(bytes),
            Upload::Path(path) => Source::Path(path),
        };
        let answer = agent.handle_import(owner.clone(), call.stream, source, ReadLimits::default());
        Box::pin(async { agent.reply(answer.await) })
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Agent").field(&self.name()).finish()
    }
}
