//! The format of a spec.

use anyhow::{Result, ensure};
use forkline::protocol::{AgentInit, AgentInput, JsonObject, ModelChunk};
use forkline::{FinishReason, Message, SessionId, SnapshotId};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Reads `json`, and refuses a field that nothing would look at.
pub(super) fn strictly<T: DeserializeOwned>(json: Value) -> Result<T> {
    let mut unknown = Vec::new();
    let read = serde_ignored::deserialize(json, |path| unknown.push(path.to_string()))?;
    ensure!(unknown.is_empty(), "unknown field '{}'", unknown.join("', '").replace("?.", ""));
    Ok(read)
}

#[derive(Deserialize)]
#[serde(expecting = "a mapping with the key 'tests'")]
pub(super) struct Spec {
    pub(super) tests: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(expecting = "a case")]
pub(super) struct Case {
    #[serde(rename = "name")]
    _name: String,
    #[serde(rename = "description")]
    _description: Option<String>,
    pub(super) agent: String,
    /// Read one at a time, once their captured values are known.
    pub(super) steps: Vec<JsonObject>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Send {
    pub(super) init: Option<AgentInit>,
    pub(super) inputs: Vec<AgentInput>,
    #[serde(default)]
    pub(super) model_responses: Vec<ScriptedResponse>,
    #[serde(default)]
    pub(super) stream_chunks: Vec<Option<Vec<ModelChunk>>>,
    pub(super) expect_chunks: Option<Vec<JsonObject>>,
    pub(super) expect_output: Option<ExpectedOutput>,
    pub(super) expect_error: Option<ExpectedError>,
    pub(super) capture_snapshot_id: Option<String>,
    pub(super) capture_state: Option<String>,
    pub(super) capture_session_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ScriptedResponse {
    #[serde(default)]
    pub(super) message: Message,
    #[serde(default)]
    pub(super) finish_reason: FinishReason,
    pub(super) finish_message: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct GetSnapshot {
    pub(super) snapshot_id: Option<SnapshotId>,
    pub(super) session_id: Option<SessionId>,
    pub(super) expect_snapshot: Option<ExpectedSnapshot>,
    pub(super) expect_error: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Abort {
    pub(super) snapshot_id: SnapshotId,
    #[serde(default, deserialize_with = "even_null")]
    pub(super) expect_previous_status: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Wait {
    pub(super) snapshot_id: SnapshotId,
    pub(super) timeout_ms: Option<u64>,
    pub(super) expect_snapshot: Option<ExpectedSnapshot>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ExpectedOutput {
    pub(super) message: Option<Value>,
    #[serde(default, deserialize_with = "even_null")]
    pub(super) finish_reason: Option<Value>,
    pub(super) has_snapshot_id: Option<bool>,
    pub(super) has_session_id: Option<bool>,
    pub(super) state_contains: Option<Value>,
    #[serde(default)]
    pub(super) artifacts_contain: Vec<Value>,
    pub(super) error_contains: Option<ExpectedError>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ExpectedSnapshot {
    #[serde(default, deserialize_with = "even_null")]
    pub(super) parent_id: Option<Value>,
    #[serde(default, deserialize_with = "even_null")]
    pub(super) status: Option<Value>,
    #[serde(default, deserialize_with = "even_null")]
    pub(super) finish_reason: Option<Value>,
    pub(super) has_session_id: Option<bool>,
    pub(super) state_contains: Option<Value>,
    pub(super) error_contains: Option<Value>,
}

#[derive(Deserialize)]
pub(super) struct ExpectedError {
    pub(super) status: Option<Value>,
    pub(super) message: Option<String>,
}

/// Tells a null, which expects that there is no value, from a key that was left out.
fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}
