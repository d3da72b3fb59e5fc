//! Requests that start, follow and choose among turns.

use serde::{Deserialize, Serialize};

use crate::tolerant::is_default;
use crate::{AgentInput, JsonObject, Message, SessionId, SnapshotId};

/// The most turns that one fan may have.
pub const MAX_FAN: usize = 16;

/// One input, run as one or more turns. Sending it again follows those turns and starts none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FanRequest {
    /// The input. Without one, the entries take that of the snapshot which the first is beside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<AgentInput>,
    /// The session. Without one it is that of the bases, or else a new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
    /// Whether the entries are lanes, not variants to pick from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lanes: bool,
    /// The turns. The first becomes the head.
    pub entries: Vec<FanEntry>,
}

/// One turn of a fan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct FanEntry {
    /// The id of the snapshot that it will write.
    pub snapshot_id: SnapshotId,
    /// Where in the tree it goes.
    pub base: Base,
    /// One of the agent's models.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Settings for the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<JsonObject>,
    /// The reply, given instead of generated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<Message>,
    /// Variants that the model is shown and asked to combine.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merge: Vec<SnapshotId>,
}

/// Where a new snapshot goes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Base {
    /// At the start of the session.
    #[default]
    Root,
    /// After the session's head, or its nearest ancestor that can be continued.
    Head,
    /// After this snapshot.
    After(SnapshotId),
    /// After this snapshot's parent.
    Beside(SnapshotId),
}

/// A model and its settings. What is left out is the agent's default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct ModelChoice {
    /// One of the agent's models, as `provider/name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Settings such as `temperature` and `maxOutputTokens`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<JsonObject>,
}

impl From<&str> for ModelChoice {
    fn from(model: &str) -> Self {
        Self { model: Some(model.to_owned()), config: None }
    }
}

/// Asks the questions from one snapshot to another again, one after another.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct ReplayRequest {
    /// The first snapshot whose question is asked.
    pub from: SnapshotId,
    /// The last one: `from` itself or a descendant of it.
    pub to: SnapshotId,
    /// The snapshot that the new branch follows. Without one, it starts beside `from`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub onto: Option<SnapshotId>,
    /// One of the agent's models. Without one, each question goes to the model that had it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Settings for the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<JsonObject>,
    /// Ids for the new snapshots, at least one for each question.
    #[serde(default)]
    pub snapshot_ids: Vec<SnapshotId>,
}

/// The input of `attach` and `siblings`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SnapshotIds {
    /// The snapshots.
    pub snapshot_ids: Vec<SnapshotId>,
}

/// Records that a variant was chosen, and makes it the head.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PickRequest {
    /// The chosen variant.
    pub snapshot_id: SnapshotId,
    /// The variants that were shown beside it. Without them, all of its other variants.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub over: Option<Vec<SnapshotId>>,
}

/// What an agent offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct AgentInfo {
    /// Its name.
    pub name: String,
    /// The models that a client may choose; the first is the default.
    pub models: Vec<ModelInfo>,
}

/// One of an agent's models.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct ModelInfo {
    /// Its name, as `provider/name`.
    pub name: String,
    /// Whether it reads images.
    pub images: bool,
    /// Set while it is being downloaded or loaded. Turns wait for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loading: Option<Loading>,
}

/// How far the download of a model has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct Loading {
    /// Bytes that have arrived.
    pub done_bytes: u64,
    /// Bytes in all; 0 while that is not known.
    pub total_bytes: u64,
}
