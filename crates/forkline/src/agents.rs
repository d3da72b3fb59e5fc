//! The agents that the command serves.

use anyhow::{Context, Result};
use forkline::{Agent, AgentBuilder, McpServer, Store};
use forkline_agent::DEFAULT_AGENT;

use crate::cli::ServeOptions;
use crate::config;

const SYSTEM_PROMPT: &str = "You are a helpful assistant.";

/// Without the hint, a model this small forgets what it was told a turn ago.
const LOCAL_SYSTEM_PROMPT: &str = "You are a helpful assistant. Remember what the user tells you \
                                   about themselves, and answer briefly.";

/// An agent that lacks only the store, which is opened last so that a failed start creates no file.
pub struct Planned {
    pub builder: AgentBuilder,
    pub has_store: bool,
}

impl Planned {
    pub fn build(self, store: &Store) -> Result<Agent> {
        let builder = if self.has_store { self.builder.store(store.clone()) } else { self.builder };
        Ok(builder.build()?)
    }
}

/// The agents that `options` ask for, and the servers that were started for their tools.
pub async fn plan(options: &ServeOptions) -> Result<(Vec<Planned>, Vec<McpServer>)> {
    match &options.config {
        Some(path) => config::load(path, options).await,
        None => Ok((vec![assistant(options)?], Vec::new())),
    }
}

fn assistant(options: &ServeOptions) -> Result<Planned> {
    let names = model_names(options);
    let has_local = names.iter().any(|name| forkline::is_local_model(name));
    let prompt = if has_local { LOCAL_SYSTEM_PROMPT } else { SYSTEM_PROMPT };
    let mut builder = Agent::builder(DEFAULT_AGENT).system(prompt);
    for name in &names {
        builder = builder.model(forkline::connect(name).with_context(|| cannot_use(name))?);
    }
    if let Some(length) = options.max_chain_length {
        builder = builder.max_chain_length(length);
    }
    Ok(Planned { builder, has_store: true })
}

/// The models of the command line, each once, or else the local one.
pub fn model_names(options: &ServeOptions) -> Vec<String> {
    let mut names = options.models.clone();
    let mut seen = std::collections::HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    if names.is_empty() { vec!["local".to_owned()] } else { names }
}

pub fn cannot_use(model: &str) -> String {
    format!("cannot use the model '{model}'")
}
