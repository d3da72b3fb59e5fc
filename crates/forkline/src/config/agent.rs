//! `[agents.NAME]`: a prompt, the models that may answer, and their tools.

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::{Error, Result};
use forkline::model::{ModelConfig, ReasoningEffort};
use forkline::{Agent, AgentBuilder, TurnResult};
use serde::Deserialize;

use super::file::{Place, read_text};
use super::models::Models;
use crate::agents::{Planned, cannot_use, model_names};
use crate::cli::ServeOptions;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    system: Option<String>,
    system_file: Option<PathBuf>,
    models: Option<Vec<String>>,
    #[serde(default)]
    mcp: Vec<String>,
    max_tool_rounds: Option<NonZeroU32>,
    #[serde(default)]
    allow_repeated_side_effects: bool,
    store: Option<bool>,
    max_chain_length: Option<NonZeroU32>,
}

/// [`ModelConfig`] in the file's snake case.
#[derive(Deserialize)]
#[serde(remote = "ModelConfig", deny_unknown_fields)]
struct SettingsTable {
    temperature: Option<f64>,
    top_p: Option<f64>,
    top_k: Option<u32>,
    max_output_tokens: Option<u32>,
    stop_sequences: Option<Vec<String>>,
    seed: Option<u32>,
    reasoning: Option<ReasoningEffort>,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Settings(#[serde(with = "SettingsTable")] ModelConfig);

/// An agent whose table has been checked, and that has no models or tools yet.
pub struct AgentTable<'a> {
    place: Place<'a>,
    table: Table,
    builder: AgentBuilder,
}

impl<'a> AgentTable<'a> {
    pub fn read(name: &str, place: Place<'a>) -> Result<Self> {
        check_name(name, &place)?;
        let table: Table = place.read_table(&["settings"])?;
        let mut builder = Agent::builder(name).config(read_settings(&place.at("settings"))?);
        if let Some(prompt) = read_prompt(&table, &place)? {
            builder = builder.system(prompt);
        }
        if let Some(rounds) = table.max_tool_rounds {
            builder = builder.max_tool_rounds(rounds.get());
        }
        if table.allow_repeated_side_effects {
            builder = builder.allow_repeated_side_effects();
        }
        if table.models.as_ref().is_some_and(Vec::is_empty) {
            return Err(place.at("models").mistake("needs at least one model"));
        }
        refuse_repeats(table.models.as_deref().unwrap_or_default(), &place.at("models"))?;
        refuse_repeats(&table.mcp, &place.at("mcp"))?;
        if table.store == Some(false) && table.max_chain_length.is_some() {
            return Err(place.at("max_chain_length").mistake("has no effect with `store = false`"));
        }
        Ok(Self { place, table, builder })
    }

    /// Whether `--model` applies to it.
    pub fn lacks_models(&self) -> bool {
        self.table.models.is_none()
    }

    /// Whether `--max-chain-length` applies to it.
    pub fn lacks_chain_length(&self) -> bool {
        self.has_store() && self.table.max_chain_length.is_none()
    }

    pub fn has_store(&self) -> bool {
        self.table.store != Some(false)
    }

    pub fn model_names(&self, options: &ServeOptions) -> Vec<String> {
        self.table.models.clone().unwrap_or_else(|| model_names(options))
    }

    /// The MCP servers that it names, each with the place where it does.
    pub fn servers(&self) -> Vec<(String, Place<'a>)> {
        self.table.mcp.iter().cloned().zip(self.place.at("mcp").items()).collect()
    }

    /// Adds its models, and takes from the command line what its table leaves out.
    pub fn plan(self, models: &mut Models<'_>, options: &ServeOptions) -> Result<Planned> {
        let (names, has_store) = (self.model_names(options), self.has_store());
        let Self { place, table, mut builder } = self;
        let (listed, mut calls_tools) = (place.at("models").items(), false);
        for (index, name) in names.iter().enumerate() {
            let blame = |error: Error| match listed.get(index) {
                Some(item) => item.mistake(error),
                None if options.models.is_empty() => place.at("models").mistake(error),
                None => error.context(cannot_use(name)),
            };
            let priced = models.get(name, blame)?;
            calls_tools |= priced.model.capabilities().tools;
            builder = match priced.prices {
                Some(prices) => builder.priced_model(priced.model, prices),
                None => builder.model(priced.model),
            };
        }
        if !table.mcp.is_empty() && !calls_tools {
            return Err(place.at("mcp").mistake("none of this agent's models calls tools"));
        }
        if let Some(length) = table.max_chain_length.or(options.max_chain_length) {
            builder = builder.max_chain_length(length);
        }
        Ok(Planned { builder, has_store })
    }
}

/// Has the builder judge a name, before anything is started or created for it.
pub fn check_name(name: &str, place: &Place<'_>) -> Result<()> {
    let agent = Agent::builder(name).custom(|_| async { Ok(TurnResult::default()) });
    agent.build().map(drop).map_err(|error| place.mistake(error))
}

fn read_settings(place: &Place<'_>) -> Result<ModelConfig> {
    let Settings(settings) = place.read_table(&[])?;
    let Err(error) = settings.check() else { return Ok(settings) };
    // The message quotes the setting as clients spell it, such as 'topP'.
    let message = error.to_string();
    let located = place.entries().into_iter().find_map(|(key, place)| {
        let (_, problem) = message.rsplit_once("' ")?;
        let quoted = format!("'{}'", key.replace('_', ""));
        message.to_lowercase().contains(&quoted).then(|| place.mistake(problem))
    });
    Err(located.unwrap_or_else(|| place.mistake(error)))
}

fn read_prompt(table: &Table, place: &Place<'_>) -> Result<Option<String>> {
    let file = place.at("system_file");
    match (&table.system, &table.system_file) {
        (Some(_), Some(_)) => Err(file.mistake("set this or `system`, not both")),
        (None, Some(path)) => {
            read_text(&place.folder().join(path)).map(Some).map_err(|error| file.mistake(error))
        }
        (prompt, None) => Ok(prompt.clone()),
    }
}

fn refuse_repeats(names: &[String], list: &Place<'_>) -> Result<()> {
    match (0..names.len()).find(|&index| names[..index].contains(&names[index])) {
        Some(index) => Err(list.items()[index].mistake("is in the list twice")),
        None => Ok(()),
    }
}
