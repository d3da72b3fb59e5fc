//! Carries one invocation of a spec, with all its inputs, over HTTP.

use forkline::protocol::{
    AgentInit, AgentInput, AgentOutput, Endpoint, ResponseBody, TurnRequest, parse_json,
};
use forkline::{ApiError, FinishReason, RemoteAgent};
use futures_util::StreamExt;
use remote_agent::{Http, Transport};
use serde_json::{Value, json};

/// What an invocation that was not rejected streamed and returned. Its turn may have failed.
#[derive(Default)]
pub(super) struct Invocation {
    pub(super) chunks: Vec<Value>,
    pub(super) output: AgentOutput,
}

/// Sends each input as a turn after the one before, until one fails. The error is a rejection.
pub(super) async fn invoke(
    http: &Http,
    mut init: AgentInit,
    inputs: Vec<AgentInput>,
) -> Result<Invocation, ApiError> {
    let mut invocation = Invocation::default();
    for data in fold_detach(inputs) {
        let request = TurnRequest { data, init };
        let output = turn(http, request, &mut invocation.chunks).await?;
        let (snapshot_id, state) = (output.snapshot_id.clone(), output.state.clone());
        init = AgentInit { snapshot_id, state, session_id: None };
        invocation.output = output;
        if invocation.output.finish_reason == Some(FinishReason::Failed) {
            break;
        }
    }
    Ok(invocation)
}

/// A request carries one input, so a bare `detach` joins the input before it.
fn fold_detach(mut inputs: Vec<AgentInput>) -> Vec<AgentInput> {
    let bare = AgentInput { detach: true, ..AgentInput::default() };
    inputs.dedup_by(|input, before| {
        before.detach |= *input == bare;
        *input == bare
    });
    inputs
}

async fn turn(
    http: &Http,
    request: TurnRequest,
    chunks: &mut Vec<Value>,
) -> Result<AgentOutput, ApiError> {
    let AgentInit { snapshot_id, session_id, state } = &request.init;
    if state.is_some() && (snapshot_id.is_some() || session_id.is_some()) {
        return send_as_written(http, &request).await;
    }
    // A client that has not met the server yet uses Genkit's endpoint, which is the one under test.
    let chat = RemoteAgent::over(http.clone()).chat_from(request.init);
    let turn = chat.send_stream(request.data);
    let mut stream = turn.stream();
    while let Some(Ok(chunk)) = stream.next().await {
        chunks.push(json!(chunk.raw()));
    }
    let response = turn.response().await.or_else(|error| error.response.clone().ok_or(error))?;
    Ok(response.raw().clone())
}

/// A chat sends a state or an id, never both, so only its transport can show the server that mix.
async fn send_as_written(http: &Http, request: &TurnRequest) -> Result<AgentOutput, ApiError> {
    let reply = http.call(Endpoint::Turn.into(), json!(request).to_string()).await?;
    let (code, body) = (reply.code, reply.bytes().await?);
    let body = String::from_utf8_lossy(&body);
    let result = parse_json::<ResponseBody<AgentOutput>>(&body).map(|body| body.result);
    result.map_err(|_| ApiError::from_http(code, &body))
}
