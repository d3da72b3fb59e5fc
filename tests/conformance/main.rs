//! The runner of agent specs, on specs of our own.

use std::path::{Path, PathBuf};
use std::process::Command;

use forkline_tests::conformance::{read_cases, run_case};
use serde_json::{Value, json};

fn spec(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("conformance").join(name)
}

/// Whether the command succeeded, and all that it printed.
fn run_command(file: &Path) -> (bool, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_conformance")).arg(file).output().unwrap();
    (output.status.success(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

fn run_text(yaml: &str) -> (bool, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, yaml).unwrap();
    run_command(file.path())
}

/// The JSON pointer of every scalar under a key that starts with `expect`.
fn expectations(json: &Value, pointer: String) -> Vec<String> {
    let below = |key: &dyn std::fmt::Display, json| expectations(json, format!("{pointer}/{key}"));
    match json {
        Value::Object(fields) => fields.iter().flat_map(|(key, it)| below(key, it)).collect(),
        Value::Array(items) => items.iter().zip(0..).flat_map(|(it, n)| below(&n, it)).collect(),
        _ if pointer.contains("/expect") => vec![pointer],
        _ => Vec::new(),
    }
}

async fn failure_of(agent: &str, steps: Value) -> String {
    let case = json!({ "name": "a case", "agent": agent, "steps": steps });
    format!("{:#}", run_case(&case).await.expect_err(&case.to_string()))
}

/// A `send` of one message, with `fields` added.
fn send(mut fields: Value) -> Value {
    fields["type"] = json!("send");
    fields["inputs"][0]["message"] = json!({ "role": "user", "content": [{ "text": "Hi" }] });
    fields
}

fn send_with(key: &str, value: Value) -> Value {
    send(json!({ "inputs": [{}], key: value }))
}

#[test]
fn our_specs_pass() {
    for name in ["format.yaml", "turns.yaml", "tools.yaml", "differences.yaml"] {
        let (passed, output) = run_command(&spec(name));
        let count = read_cases(&spec(name)).unwrap().len();
        assert!(passed && output.ends_with(&format!("\n{count} passed, 0 failed\n")), "{output}");
    }
}

#[tokio::test]
async fn spoiling_any_one_expectation_fails_its_step() {
    for case in read_cases(&spec("format.yaml")).unwrap() {
        let pointers = expectations(&case, String::new());
        assert!(!pointers.is_empty());
        for pointer in pointers {
            let mut spoiled = case.clone();
            let value = spoiled.pointer_mut(&pointer).unwrap();
            *value = value.as_bool().map_or(json!("spoiled"), |it| json!(!it));
            let error = run_case(&spoiled).await.expect_err(&pointer);
            let step: usize = pointer.split('/').nth(2).unwrap().parse().unwrap();
            assert_eq!(error.to_string(), format!("step {}", step + 1), "{pointer}: {error:#}");
        }
    }
}

#[tokio::test]
async fn a_step_that_cannot_be_checked_or_goes_another_way_fails_with_its_cause() {
    let end = json!({ "turnEnd": {} });
    let steps = [
        (json!({ "type": "sned" }), "unknown step type \"sned\""),
        (send_with("expectOutptu", json!({})), "unknown field 'expectOutptu'"),
        (send_with("expectOutput", json!({ "text": "x" })), "unknown field 'expectOutput.text'"),
        (send_with("inputs", json!([{ "detatch": true }])), "unknown field 'inputs.0.detatch'"),
        (send_with("init", json!({ "snapshotId": "{{nope}}" })), "'nope' was not captured"),
        (send_with("captureState", json!("state")), "nothing to capture as 'state'"),
        (send_with("expectChunks", json!([])), "expected 0 chunks, got 1"),
        (send_with("expectChunks", json!([end, end])), "expected 2 chunks, got 1"),
        (send_with("expectError", json!({ "status": "INTERNAL" })), "expected a rejection"),
        (send_with("init", json!({ "state": {} })), "the request was rejected"),
        (json!({ "type": "getSnapshotData", "snapshotId": "nope" }), "not found"),
    ];
    for (step, cause) in steps {
        let failure = failure_of("customAgentFailing", json!([step])).await;
        assert!(failure.contains(cause), "{failure}");
    }
    assert_eq!(
        failure_of("nobody", json!([send_with("init", json!({}))])).await,
        "unknown agent 'nobody'"
    );
    assert_eq!(failure_of("promptAgent", json!([])).await, "the case has no steps");
}

#[tokio::test]
async fn waiting_for_a_turn_that_never_ends_fails() {
    let detach = send(json!({ "inputs": [{ "detach": true }], "captureSnapshotId": "id" }));
    let wait = json!({ "type": "waitUntilCompleted", "snapshotId": "{{id}}", "timeoutMs": 1 });
    let failure = failure_of("customAgentBlocking", json!([detach, wait])).await;
    assert_eq!(failure, "step 2: the snapshot is still \"pending\" after 1ms");
}

#[test]
fn the_command_fails_if_a_case_fails_or_none_ran() {
    let case = |status| {
        let step = format!("{{ type: abort, snapshotId: x, expectPreviousStatus: {status} }}");
        format!("{{ name: n, agent: promptAgentWithStore, steps: [{step}] }}")
    };
    let files = [
        (format!("tests: [{}, {}]", case("pending"), case("~")), "1 passed, 1 failed\n"),
        ("tests: []".to_owned(), "it has no cases\n0 passed, 0 failed\n"),
        ("tests: [".to_owned(), "\n0 passed, 0 failed\n"),
    ];
    for (yaml, ending) in files {
        let (passed, output) = run_text(&yaml);
        assert!(!passed && output.ends_with(ending), "{output}");
    }
}
