//! Where a model's files come from.

use std::path::{Path, PathBuf};

use crate::LoadError;

/// Where a model's files come from. The default is `HuggingFaceTB/SmolLM2-360M-Instruct`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// A Hugging Face repository.
    Hub {
        /// Its user or organisation.
        owner: String,
        /// Its name.
        repo: String,
    },
    /// A folder with the files of such a repository.
    Folder(PathBuf),
}

const DEFAULT_OWNER: &str = "HuggingFaceTB";
const DEFAULT_REPO: &str = "SmolLM2-360M-Instruct";

impl Default for Source {
    fn default() -> Self {
        Self::Hub { owner: DEFAULT_OWNER.into(), repo: DEFAULT_REPO.into() }
    }
}

impl Source {
    /// Reads `local`, `local/OWNER/REPO` or `local/PATH`. A folder that exists wins over a
    /// repository of the same name. The default model also answers to its own name.
    pub fn parse(name: &str) -> Result<Self, LoadError> {
        let unknown = || LoadError::UnknownSource(name.to_owned());
        if name == "local" {
            return Ok(Self::default());
        }
        let rest = name.strip_prefix("local/").ok_or_else(unknown)?;
        match rest.split_once('/') {
            _ if Path::new(rest).is_dir() => Ok(Self::Folder(rest.into())),
            None if rest == DEFAULT_REPO => Ok(Self::default()),
            Some((owner, repo)) if is_hub_name(owner) && is_hub_name(repo) => {
                Ok(Self::Hub { owner: owner.into(), repo: repo.into() })
            }
            _ => Err(unknown()),
        }
    }

    /// The model's name: `local/`, then the name of the repository or the folder.
    pub fn model_name(&self) -> String {
        match self {
            Self::Hub { repo, .. } => format!("local/{repo}"),
            Self::Folder(path) => {
                // `.` and `..` have no name until they are resolved.
                let path = path.canonicalize().unwrap_or_else(|_| path.clone());
                format!("local/{}", path.file_name().unwrap_or_default().display())
            }
        }
    }
}

fn is_hub_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
        && name.chars().all(|char| char.is_ascii_alphanumeric() || "-_.".contains(char))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_the_default_a_repository_or_a_folder() {
        let default = Source::parse("local").unwrap();
        assert_eq!(default.model_name(), "local/SmolLM2-360M-Instruct");
        assert_eq!(Source::parse(&default.model_name()).unwrap(), default);
        let hub = Source::Hub { owner: "me".into(), repo: "tiny-1.0".into() };
        assert_eq!(Source::parse("local/me/tiny-1.0").unwrap(), hub);
        let folder = Source::parse("local/src/network").unwrap();
        assert_eq!(folder, Source::Folder("src/network".into()));
        assert_eq!(Source::parse("local/.").unwrap().model_name(), "local/local-model");
    }

    #[test]
    fn anything_else_is_refused_by_name() {
        for name in
            ["", "local/", "locals", "local/nope", "local/./nope", "local//a", "local/a/b/c"]
        {
            let error = Source::parse(name).unwrap_err().to_string();
            assert!(error.starts_with(&format!("`{name}` names no local model")), "{error}");
        }
    }
}
