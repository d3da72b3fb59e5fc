//! The agents that the command serves.

use anyhow::{Context, Result};
use forkline::{Agent, Store};

use crate::cli::ServeOptions;

const SYSTEM_PROMPT: &str = "You are a helpful assistant.";

/// Without the hint, a model this small forgets what it was told a turn ago.
const LOCAL_SYSTEM_PROMPT: &str = "You are a helpful assistant. Remember what the user tells you \
                                   about themselves, and answer briefly.";

/// The agents that `options` ask for.
pub fn agents(options: &ServeOptions, store: &Store) -> Result<Vec<Agent>> {
    let names = if options.models.is_empty() { &["local".to_owned()][..] } else { &options.models };
    let has_local = names.iter().any(|name| name.split('/').next() == Some("local"));
    let mut agent = Agent::builder("assistant")
        .system(if has_local { LOCAL_SYSTEM_PROMPT } else { SYSTEM_PROMPT })
        .store(store.clone());
    for name in names {
        agent = agent.model(
            forkline::connect(name).with_context(|| format!("cannot use the model '{name}'"))?,
        );
    }
    if let Some(length) = options.max_chain_length {
        agent = agent.max_chain_length(length);
    }
    Ok(vec![agent.build()?])
}
