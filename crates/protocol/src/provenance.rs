//! How a snapshot was made.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::tolerant::{is_default, open_enum};
use crate::{JsonObject, SnapshotId};

open_enum! {
    /// The operation that made a snapshot.
    Origin {
        /// A plain turn.
        #[default]
        Turn = "turn",
        /// One of several replies to a question.
        Variant = "variant",
        /// One of several models that each continue their own history.
        Lane = "lane",
        /// Another reply to the question of its source.
        Regenerate = "regenerate",
        /// Another question in place of its source's.
        Edit = "edit",
        /// A reply that a person wrote in place of its source's.
        EditReply = "editReply",
        /// The question of its source, asked on another base or model.
        Replay = "replay",
        /// One reply made from its sources.
        Merge = "merge",
        /// A turn of a shared history, copied for its reader to continue.
        Copy = "copy",
        /// A turn that another product ran.
        Import = "import",
    }
}

/// Tokens that a model read and wrote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Usage {
    /// All input tokens, cached or not.
    pub input_tokens: u32,
    /// All output tokens, reasoning included.
    pub output_tokens: u32,
    /// The input tokens that were read from a prompt cache.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "ts", ts(as = "Option<_>", optional))]
    pub cached_tokens: u32,
    /// The input tokens that were written to a prompt cache, where that has its own price.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "ts", ts(as = "Option<_>", optional))]
    pub cache_write_tokens: u32,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(more.cached_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(more.cache_write_tokens);
    }
}

/// How a snapshot was made, and what that took.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Provenance {
    /// The operation that made it.
    #[serde(default)]
    pub origin: Origin,
    /// The snapshots that it was made from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "ts", ts(as = "Option<_>", optional))]
    pub sources: Vec<SnapshotId>,
    /// The model, as `provider/name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The settings that were sent to the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<JsonObject>,
    /// Tokens over all of the turn's model calls, if the provider counted them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The cost, in the currency of the configured prices.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// Milliseconds until the first output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_token_ms: Option<u32>,
    /// Milliseconds until the turn ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u32>,
    /// How many of the oldest messages were left out to fit the model's window.
    #[serde(default, skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "ts", ts(as = "Option<_>", optional))]
    pub omitted_messages: u32,
}
