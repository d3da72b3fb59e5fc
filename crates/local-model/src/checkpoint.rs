//! Opens a model's files, and refuses what cannot be run.

use std::fs;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use serde_json::Value;
use tokenizers::Tokenizer;

use crate::error::reading;
use crate::network::{Architecture, Weights};
use crate::prompt::{ChatFormat, MESSAGE_START};
use crate::{LoadError, Source, download};

/// A model whose files are at hand and checked. Its weights are still on disk.
pub(crate) struct Checkpoint {
    pub architecture: Architecture,
    pub format: ChatFormat,
    pub weights: Weights,
}

impl Checkpoint {
    /// Small files come first, so that a model is refused before its weights are downloaded.
    pub fn open(source: &Source, bar: &ProgressBar) -> Result<Self, LoadError> {
        let file = |name: &str| -> Result<PathBuf, LoadError> {
            match source {
                Source::Hub { owner, repo } => download::fetch(owner, repo, name, bar),
                Source::Folder(folder) => Ok(folder.join(name)),
            }
        };
        let path = file("config.json")?;
        let config = read_json(&path)?;
        Architecture::check_kind(&config)?;
        let architecture = reading(&path, || Architecture::read(&config))?;

        let template = match read_json(&file("tokenizer_config.json")?)?.get("chat_template") {
            Some(template) => template.to_string(),
            None => fs::read_to_string(file("chat_template.jinja")?).unwrap_or_default(),
        };
        if !template.contains(MESSAGE_START) {
            return Err(LoadError::Unsupported("no chat template in ChatML".into()));
        }
        let first_token = architecture.bos_token_id.filter(|_| template.contains("bos_token"));

        let path = file("tokenizer.json")?;
        let tokenizer = reading(&path, || Tokenizer::from_file(&path))?;
        let format = ChatFormat::new(tokenizer, first_token)?;

        let weights = Weights::open(file("model.safetensors")?, &architecture)?;
        Ok(Self { architecture, format, weights })
    }
}

fn read_json(path: &Path) -> Result<Value, LoadError> {
    reading(path, || Ok(serde_json::from_slice(&fs::read(path)?)?))
}
