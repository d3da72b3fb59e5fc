//! A model's settings and prices.

use forkline_protocol::{ApiError, Usage};
use serde::{Deserialize, Serialize};

/// Settings for one call. What is not set is not sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ModelConfig {
    /// How freely tokens are sampled; 0 always takes the likeliest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    /// Sample only from the likeliest tokens that add up to this probability.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_p: Option<f64>,
    /// Sample only from this many of the likeliest tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_k: Option<u32>,
    /// The longest reply, reasoning included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_output_tokens: Option<u32>,
    /// Texts that end the reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_sequences: Option<Vec<String>>,
    /// Makes sampling repeatable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u32>,
    /// Asks the model to think first, and to show its reasoning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<ReasoningEffort>,
}

impl ModelConfig {
    /// Fails with `INVALID_ARGUMENT`, naming the setting, if one is out of its range.
    pub fn check(&self) -> Result<(), ApiError> {
        let is_outside =
            |value: Option<f64>, most: f64| value.is_some_and(|it| !(0.0..=most).contains(&it));
        let problem = if is_outside(self.temperature, 2.0) {
            "'temperature' must be from 0 to 2"
        } else if is_outside(self.top_p, 1.0) {
            "'topP' must be from 0 to 1"
        } else if self.max_output_tokens == Some(0) {
            "'maxOutputTokens' must be at least 1"
        } else {
            return Ok(());
        };
        Err(ApiError::invalid(format!("invalid model settings: {problem}")))
    }

    pub(crate) fn without_sampling(&self) -> Self {
        Self { temperature: None, top_p: None, top_k: None, ..self.clone() }
    }
}

/// How hard a model thinks before it replies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReasoningEffort {
    /// Briefly.
    Low,
    /// Moderately.
    Medium,
    /// At length.
    High,
}

/// What a million tokens cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    /// For input.
    pub input: f64,
    /// For output.
    pub output: f64,
    /// For input read from a prompt cache; as `input` unless set.
    pub cached_input: Option<f64>,
    /// For input written to a prompt cache; as `input` unless set.
    pub cache_write: Option<f64>,
}

impl Prices {
    /// The cost of `usage`.
    pub fn cost(&self, usage: &Usage) -> f64 {
        let cached = usage.cached_tokens.saturating_add(usage.cache_write_tokens);
        let millionths = f64::from(usage.input_tokens.saturating_sub(cached)) * self.input
            + f64::from(usage.cached_tokens) * self.cached_input.unwrap_or(self.input)
            + f64::from(usage.cache_write_tokens) * self.cache_write.unwrap_or(self.input)
            + f64::from(usage.output_tokens) * self.output;
        millionths / 1e6
    }
}
