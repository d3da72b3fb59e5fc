//! Defining an agent.

use std::collections::HashSet;
use std::num::NonZeroU32;
use std::sync::Arc;

use forkline_model::{Model, ModelConfig, Prices};
use forkline_protocol::ApiError;
use forkline_store::Store;

use crate::agent::Definition;
use crate::models::{Models, PricedModel};
use crate::{Agent, Tool, TurnContext, TurnResult};

/// Genkit's default.
const DEFAULT_TOOL_ROUNDS: u32 = 5;

const DEFAULT_REPLY_BYTES: usize = 32 << 20;

/// Why an agent's definition was refused.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    /// The agent's name cannot be part of a URL, or a tool's is one that providers refuse.
    #[error("'{0}' cannot be a name: use 1 to 64 ASCII letters, digits, '-' and '_'")]
    BadName(String),
    /// Two tools, or two models, have one name.
    #[error("'{0}' is defined twice")]
    Duplicate(String),
    /// There is nothing to answer with.
    #[error("agent '{0}' needs a model or a custom function")]
    NoModel(String),
    /// Its tools would never be offered.
    #[error("agent '{0}' has tools, and none of its models calls tools; add one that does")]
    NoModelForTools(String),
    /// A default setting is out of range.
    #[error("{0}")]
    BadConfig(ApiError),
}

/// An agent's definition so far; see [`Agent::builder`].
#[must_use]
pub struct AgentBuilder(Definition);

impl AgentBuilder {
    pub(crate) fn new(name: String) -> Self {
        Self(Definition {
            name: name.into(),
            system: None,
            models: Models::default(),
            tools: Vec::new(),
            tool_definitions: Vec::new(),
            handler: None,
            store: None,
            max_tool_rounds: DEFAULT_TOOL_ROUNDS,
            max_reply_bytes: DEFAULT_REPLY_BYTES,
            max_chain_length: None,
            allows_any_role: false,
            allows_repeated_side_effects: false,
            running: Arc::default(),
            stats: Default::default(),
        })
    }

    /// The instructions that the model gets. No client ever sees them.
    pub fn system(mut self, prompt: impl Into<String>) -> Self {
        self.0.system = Some(prompt.into());
        self
    }

    /// Adds a model that clients may choose. The first is the default.
    pub fn model(mut self, model: Arc<dyn Model>) -> Self {
        self.0.models.list.push(PricedModel { model, prices: None });
        self
    }

    /// Like [`Self::model`], and each of its replies records its cost.
    pub fn priced_model(mut self, model: Arc<dyn Model>, prices: Prices) -> Self {
        self.0.models.list.push(PricedModel { model, prices: Some(prices) });
        self
    }

    /// The settings that apply where a client gives none.
    pub fn config(mut self, config: ModelConfig) -> Self {
        self.0.models.defaults = config;
        self
    }

    /// Where its snapshots are kept. Without a store, its state stays with the client.
    pub fn store(mut self, store: Store) -> Self {
        self.0.store = Some(store);
        self
    }

    /// Adds a tool that the model may call.
    pub fn tool(mut self, tool: Tool) -> Self {
        self.0.tool_definitions.push(tool.definition.clone());
        self.0.tools.push(tool);
        self
    }

    /// Adds several tools, such as those of an MCP server.
    pub fn tools(self, tools: impl IntoIterator<Item = Tool>) -> Self {
        tools.into_iter().fold(self, Self::tool)
    }

    /// How many rounds of tool calls a turn may make before it fails. 5 by default.
    pub fn max_tool_rounds(mut self, rounds: u32) -> Self {
        self.0.max_tool_rounds = rounds;
        self
    }

    /// How much a turn may write before it fails: its streamed text, added messages, tool results,
    /// artifacts and changes of state together. 32 MiB by default.
    pub fn max_reply_bytes(mut self, bytes: usize) -> Self {
        self.0.max_reply_bytes = bytes;
        self
    }

    /// Hides the ids of snapshots more than `length` back along a chain. Histories stay whole, and
    /// a fork point is never hidden.
    pub fn max_chain_length(mut self, length: NonZeroU32) -> Self {
        self.0.max_chain_length = Some(length);
        self
    }

    /// Lets clients send messages of any role, which also lets them add system text.
    pub fn allow_any_role(mut self) -> Self {
        self.0.allows_any_role = true;
        self
    }

    /// Runs tools with side effects even where the call could be a repeat, such as in a variant or
    /// a replay. By default they pause there for approval.
    pub fn allow_repeated_side_effects(mut self) -> Self {
        self.0.allows_repeated_side_effects = true;
        self
    }

    /// Runs `handler` for each turn, after the input has joined the history. A stop drops its future.
    pub fn custom<F>(mut self, handler: impl Fn(TurnContext) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<TurnResult, ApiError>> + Send + 'static,
    {
        self.0.handler = Some(Box::new(move |turn| Box::pin(handler(turn))));
        self
    }

    /// Checks the definition, and makes the agent.
    pub fn build(self) -> Result<Agent, BuildError> {
        let mut agent = self.0;
        agent.models.has_tools = !agent.tool_definitions.is_empty();
        let tool_names = || agent.tool_definitions.iter().map(|tool| tool.name.as_str());
        if let Some(name) = tool_names().chain([&*agent.name]).find(|name| !is_plain_name(name)) {
            return Err(BuildError::BadName(name.to_owned()));
        }
        let model_names = agent.models.names().into_iter();
        if let Some(name) = first_repeat(tool_names()).or(first_repeat(model_names)) {
            return Err(BuildError::Duplicate(name.to_owned()));
        }
        if agent.models.list.is_empty() && agent.handler.is_none() {
            return Err(BuildError::NoModel(agent.name.to_string()));
        }
        let calls_tools = agent.models.list.iter().any(|it| it.model.capabilities().tools);
        if agent.models.has_tools && !calls_tools && agent.handler.is_none() {
            return Err(BuildError::NoModelForTools(agent.name.to_string()));
        }
        agent.models.defaults.check().map_err(BuildError::BadConfig)?;
        Ok(Agent(Arc::new(agent), None))
    }
}

fn is_plain_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

fn first_repeat<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut seen = HashSet::new();
    names.find(|name| !seen.insert(*name))
}
