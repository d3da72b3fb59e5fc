//! The agent that the examples talk to.

use forkline::model::ModelConfig;
use forkline::{Agent, Store};

/// An assistant on the model that the first argument names, or else on the local one.
pub fn assistant(store: Store) -> anyhow::Result<Agent> {
    let model = std::env::args().nth(1).unwrap_or("local".into());
    let agent = Agent::builder("assistant")
        .system(
            "You are a helpful assistant. Remember what the user tells you about themselves, \
             and answer briefly.",
        )
        .model(forkline::connect(&model)?)
        .config(ModelConfig { max_output_tokens: Some(48), ..ModelConfig::default() })
        .store(store);
    Ok(agent.build()?)
}
