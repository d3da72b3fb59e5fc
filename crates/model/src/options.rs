//! What a caller may set about a provider, and why connecting can fail.

use std::fmt;

use serde::Deserialize;

/// Overrides for one model. What is not set comes from the environment or the model's name.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderOptions {
    /// Where the provider's API is.
    pub base_url: Option<String>,
    /// The key itself. It wins over `api_key_env`.
    pub api_key: Option<ApiKey>,
    /// The environment variable that holds the key.
    pub api_key_env: Option<String>,
    /// Azure's `api-version`. Without one, its `/openai/v1` API is used.
    pub api_version: Option<String>,
    /// How many tokens the prompt and the reply may have together.
    pub window: Option<u32>,
    /// Whether the model reads images.
    pub images: Option<bool>,
    /// Whether the model calls tools.
    pub tools: Option<bool>,
    /// How long to wait in silence for a reply to start.
    pub start_timeout_ms: Option<u32>,
    /// How long a reply may be silent after that.
    pub silence_timeout_ms: Option<u32>,
    /// How often a call that failed before any output is tried again.
    pub retries: Option<u32>,
}

/// A provider's key, which `Debug` does not show.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct ApiKey(pub(crate) String);

impl<T: Into<String>> From<T> for ApiKey {
    fn from(key: T) -> Self {
        Self(key.into())
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("ApiKey(..)")
    }
}

/// Why a model could not be set up.
#[derive(Debug, thiserror::Error)]
pub enum ProviderError {
    /// The model is not named as `provider/name`, or the provider is unknown.
    #[error(
        "`{0}` is not a model: write provider/name, where the provider is googleai, openai, \
         anthropic, ollama, openrouter, azure, llamacpp or vllm"
    )]
    UnknownModel(String),
    /// A key or an address is needed and is not set.
    #[error("{model} needs {what}: set {variable}")]
    Missing {
        /// The model, as `provider/name`.
        model: String,
        /// What is missing.
        what: &'static str,
        /// The environment variable that would supply it.
        variable: String,
    },
    /// An option or an environment variable has a value that cannot be used.
    #[error("{setting} of {model} {problem}")]
    Invalid {
        /// The model, as `provider/name`.
        model: String,
        /// The option or variable.
        setting: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The HTTP client could not be made, as when the system has no CA certificates.
    #[error("the HTTP client could not be set up: {0}")]
    Client(String),
}
