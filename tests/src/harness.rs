//! The agents and tools that Genkit's agent specs name.

use std::future::{pending, ready};
use std::sync::Arc;

use forkline::model::Model;
use forkline::{
    Agent, AgentBuilder, ApiError, Artifact, BuildError, Message, Status, Store, Tool, ToolContext,
    ToolError, TurnContext, TurnResult,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

/// Every agent of the harness. The prompt agents use `model`.
pub fn agents(model: &Arc<dyn Model>, store: &Store) -> Result<Vec<Agent>, BuildError> {
    let prompt = |name: &str| Agent::builder(name).model(model.clone());
    let stateless = [
        prompt("promptAgent"),
        prompt("promptAgentWithTools").tool(test_tool()),
        custom("customAgentWithArtifacts", add_and_update_artifacts),
        custom("customAgentWithCustomState", count),
        custom("customAgentWithMultiCustomState", update_three_times),
    ];
    let stored = [
        prompt("promptAgentWithStore"),
        prompt("promptAgentWithInterrupt").tool(interrupt_tool()),
        prompt("promptAgentWithRestartTool").tool(restart_tool()),
        Agent::builder("customAgentBlocking").custom(|_| pending()),
        custom("customAgentFailing", |_| {
            Err(ApiError::new(Status::Internal, "intentional failure"))
        }),
        custom("customAgentWithArtifactsStore", add_next_artifact),
        custom("customAgentWithCustomStateStore", count),
    ];
    let stored = stored.map(|agent| agent.store(store.clone()));
    stateless.into_iter().chain(stored).map(AgentBuilder::build).collect()
}

#[derive(Deserialize, JsonSchema)]
struct NoInput {}

#[derive(Deserialize, JsonSchema)]
struct Query {
    #[serde(rename = "query")]
    _query: String,
}

#[derive(Deserialize, JsonSchema)]
struct Action {
    action: String,
}

fn test_tool() -> Tool {
    Tool::new("testTool", "Returns a fixed text", |_: NoInput, _| ready(Ok("tool called")))
        .read_only()
}

/// `interruptTool` takes `{query}`, and always pauses.
pub fn interrupt_tool() -> Tool {
    Tool::interrupt::<Query>("interruptTool", "Asks the user")
}

/// `restartTool` takes `{action}`, and pauses unless it was resumed.
pub fn restart_tool() -> Tool {
    let confirm = |Action { action }, call: ToolContext| {
        ready(match call.resumed() {
            Some(_) => Ok(json!({ "result": format!("confirmed: {action}") })),
            None => Err(ToolError::interrupt(json!({ "requiresConfirmation": true }))),
        })
    };
    Tool::new("restartTool", "Acts once the user has confirmed", confirm).read_only()
}

/// An agent that runs `work`, and answers `done` without adding that to the history.
fn custom(name: &str, work: fn(&TurnContext) -> Result<(), ApiError>) -> AgentBuilder {
    let done = |()| TurnResult { message: Some(Message::model("done")), ..TurnResult::default() };
    Agent::builder(name).custom(move |turn| ready(work(&turn).map(done)))
}

fn add_and_update_artifacts(turn: &TurnContext) -> Result<(), ApiError> {
    [("doc1", "v1"), ("doc1", "v2"), ("doc2", "other")]
        .into_iter()
        .try_for_each(|(name, text)| turn.add_artifact(Artifact::text(name, text)))
}

fn add_next_artifact(turn: &TurnContext) -> Result<(), ApiError> {
    let number = turn.artifacts().len() + 1;
    turn.add_artifact(Artifact::text(format!("doc{number}"), format!("content{number}")))
}

fn count(turn: &TurnContext) -> Result<(), ApiError> {
    turn.update_state(|state: &mut Value| {
        *state = json!({ "counter": state["counter"].as_i64().unwrap_or(0) + 1 });
    })
}

fn update_three_times(turn: &TurnContext) -> Result<(), ApiError> {
    turn.update_state(|state: &mut Value| *state = json!({ "counter": 1, "status": "working" }))?;
    turn.update_state(|state: &mut Value| state["counter"] = json!(2))?;
    turn.update_state(|state: &mut Value| state["status"] = json!("done"))
}
