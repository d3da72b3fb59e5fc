//! Compares what happened with what a step expects. What is absent reads as null.

use anyhow::{Context, Result, ensure};
use forkline::protocol::JsonObject;
use serde_json::Value;

use super::spec::{ExpectedError, ExpectedOutput, ExpectedSnapshot};

pub(super) fn chunks(actual: &[Value], expected: Vec<JsonObject>) -> Result<()> {
    let (count, wanted) = (actual.len(), expected.len());
    ensure!(count == wanted, "expected {wanted} chunks, got {count}: {}", Value::from(actual));
    for ((chunk, mut expected), number) in actual.iter().zip(expected).zip(1..) {
        let what = format!("chunk {number}");
        if let Some(end) = expected.remove("turnEnd") {
            ensure!(chunk.get("turnEnd").is_some(), "{what}: expected a turnEnd, got {chunk}");
            equal(&what, &chunk["turnEnd"]["finishReason"], end.get("finishReason"))?;
        }
        containing(&what, chunk, Some(&expected.into()))?;
    }
    Ok(())
}

pub(super) fn output(actual: &Value, expected: &ExpectedOutput) -> Result<()> {
    let state = &actual["state"];
    equal("finishReason", &actual["finishReason"], expected.finish_reason.as_ref())?;
    containing("message", &actual["message"], expected.message.as_ref())?;
    has_id("snapshotId", &actual["snapshotId"], expected.has_snapshot_id)?;
    has_id("state.sessionId", &state["sessionId"], expected.has_session_id)?;
    containing("state", state, expected.state_contains.as_ref())?;
    for artifact in &expected.artifacts_contain {
        let name = &artifact["name"];
        let mut artifacts = actual["artifacts"].as_array().into_iter().flatten();
        let found = artifacts.find(|found| found["name"] == *name);
        let found = found.with_context(|| format!("no artifact is named {name}"))?;
        containing("artifact", found, Some(artifact))?;
    }
    expected.error_contains.as_ref().map_or(Ok(()), |expected| error(&actual["error"], expected))
}

pub(super) fn snapshot(actual: &Value, expected: Option<ExpectedSnapshot>) -> Result<()> {
    let Some(expected) = expected else { return Ok(()) };
    equal("status", &actual["status"], expected.status.as_ref())?;
    equal("parentId", &actual["parentId"], expected.parent_id.as_ref())?;
    equal("finishReason", &actual["finishReason"], expected.finish_reason.as_ref())?;
    has_id("state.sessionId", &actual["state"]["sessionId"], expected.has_session_id)?;
    containing("state", &actual["state"], expected.state_contains.as_ref())?;
    containing("error", &actual["error"], expected.error_contains.as_ref())
}

pub(super) fn error(actual: &Value, expected: &ExpectedError) -> Result<()> {
    let message = actual["message"].as_str().context("expected an error, got none")?;
    equal("error status", &actual["status"], expected.status.as_ref())?;
    expected.message.as_ref().map_or(Ok(()), |part| mentions(message, part))
}

pub(super) fn mentions(message: &str, part: &str) -> Result<()> {
    ensure!(message.contains(part), "expected an error with {part:?}, got {message:?}");
    Ok(())
}

pub(super) fn equal(what: &str, actual: &Value, expected: Option<&Value>) -> Result<()> {
    let expected = expected.unwrap_or(actual);
    ensure!(actual == expected, "{what}: expected {expected}, got {actual}");
    Ok(())
}

fn has_id(what: &str, id: &Value, expected: Option<bool>) -> Result<()> {
    let has_id = id.as_str().is_some_and(|id| !id.is_empty());
    equal(&format!("has {what}"), &has_id.into(), expected.map(Value::from).as_ref())
}

fn containing(what: &str, actual: &Value, expected: Option<&Value>) -> Result<()> {
    let expected = expected.unwrap_or_default();
    ensure!(contains(actual, expected), "{what}: expected to contain {expected}, got {actual}");
    Ok(())
}

/// An object may have more keys, and an array more items between those that are expected.
fn contains(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (_, Value::Null) => true,
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(key, field)| contains(&actual[key], field))
        }
        (Value::Array(actual), Value::Array(items)) => {
            let mut rest = actual.iter();
            items.iter().all(|item| rest.any(|actual| contains(actual, item)))
        }
        (Value::Number(actual), Value::Number(number)) => actual.as_f64() == number.as_f64(),
        _ => actual == expected,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::contains;

    #[test]
    fn an_expected_array_is_a_subsequence_in_order() {
        let actual = json!([{ "a": 1, "b": 2 }, "x", 3]);
        assert!(contains(&actual, &json!([{ "a": 1.0, "c": null }, 3])));
        for expected in [json!([3, "x"]), json!([3, 3]), json!(["3"]), json!({}), json!([[]])] {
            assert!(!contains(&actual, &expected), "{expected}");
        }
    }
}
