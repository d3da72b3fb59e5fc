//! `--config FILE`: agents defined in TOML.

mod agent;
mod file;
mod models;
mod servers;
mod wording;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, bail};
use forkline::McpServer;
use futures_util::future::try_join_all;
use serde::Deserialize;
use serde::de::IgnoredAny;

use self::agent::AgentTable;
use self::file::{File, Place};
use self::models::Models;
use self::servers::Server;
use crate::agents::Planned;
use crate::cli::ServeOptions;

/// Only the shape. Each table is read by itself, so that its mistakes keep their places.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sections {
    agents: HashMap<String, IgnoredAny>,
    #[serde(rename = "models")]
    _models: HashMap<String, IgnoredAny>,
    mcp: HashMap<String, IgnoredAny>,
}

/// The file's agents in its order, and the MCP servers that were started for them.
pub async fn load(path: &Path, options: &ServeOptions) -> Result<(Vec<Planned>, Vec<McpServer>)> {
    let text = file::read_text(path)?;
    let file = File::parse(path, &text)?;
    let root = file.root();
    let sections: Sections = root.read_table(&[])?;
    if sections.agents.is_empty() {
        return Err(root.at("agents").mistake("there is no agent; start with [agents.assistant]"));
    }
    let agents = root.at("agents").entries().into_iter();
    let agents = agents.map(|(name, place)| AgentTable::read(name, place));
    let agents = agents.collect::<Result<Vec<_>>>()?;
    refuse_idle_flags(&agents, options, path)?;

    let wanted: Vec<_> = agents.iter().map(AgentTable::servers).collect();
    if let Some((name, place)) =
        wanted.iter().flatten().find(|it| !sections.mcp.contains_key(&it.0))
    {
        return Err(place.mistake(format!("there is no [mcp.{name}]")));
    }
    let used_models = agents.iter().flat_map(|agent| agent.model_names(options));
    refuse_unused(&root, "models", used_models)?;
    refuse_unused(&root, "mcp", wanted.iter().flatten().map(|it| it.0.clone()))?;
    let (names, places): (Vec<_>, Vec<_>) = root.at("mcp").entries().into_iter().unzip();
    let servers = names.iter().zip(places).map(|(name, place)| Server::read(name, place));
    let servers = servers.collect::<Result<Vec<_>>>()?;

    let mut models = Models::new(root.at("models"));
    let planned = agents.into_iter().map(|agent| agent.plan(&mut models, options));
    let planned = planned.collect::<Result<Vec<_>>>()?;

    // Last, so that no program is run for a file with a mistake that can be seen without it.
    let servers = try_join_all(servers.into_iter().map(Server::start)).await?;
    let by_name: HashMap<_, _> = names.into_iter().zip(&servers).collect();
    let equip = |(agent, wanted): (Planned, Vec<(String, Place<'_>)>)| {
        let tools = wanted.iter().flat_map(|(name, _)| by_name[name.as_str()].tools());
        Planned { builder: agent.builder.tools(tools), ..agent }
    };
    let planned = planned.into_iter().zip(wanted).map(equip).collect();
    Ok((planned, servers))
}

fn refuse_idle_flags(agents: &[AgentTable<'_>], options: &ServeOptions, path: &Path) -> Result<()> {
    let (flag, reason) =
        if !options.models.is_empty() && !agents.iter().any(AgentTable::lacks_models) {
            ("--model", "its own `models`")
        } else if options.max_chain_length.is_some()
            && !agents.iter().any(AgentTable::lacks_chain_length)
        {
            ("--max-chain-length", "its own `max_chain_length`, or no store")
        } else if options.store.is_some() && !agents.iter().any(AgentTable::has_store) {
            ("--store", "`store = false`")
        } else {
            return Ok(());
        };
    bail!("{flag} would have no effect: every agent in {} has {reason}", path.display())
}

/// A table that nothing uses is most likely misspelt, and its settings would be missed.
fn refuse_unused(
    root: &Place<'_>,
    section: &str,
    used: impl Iterator<Item = String>,
) -> Result<()> {
    let used: HashSet<String> = used.collect();
    match root.at(section).entries().into_iter().find(|(name, _)| !used.contains(*name)) {
        Some((_, place)) => Err(place.mistake(format!("no agent has this in its `{section}`"))),
        None => Ok(()),
    }
}
