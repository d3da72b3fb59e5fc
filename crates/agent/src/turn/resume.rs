//! Checks a client's answers to an interrupt against the history, and carries them out.

use forkline_protocol::{ApiError, Part, Resume, Role, ToolRequest, ToolResponse};
use serde_json::Value;

use super::TurnContext;
use super::calls::{Outcome, PENDING_CONTENT, PENDING_OUTPUT, PlannedCall, REPEAT_KEY};

impl TurnContext {
    /// Replaces the interrupted message with its resolved form, and adds the calls' results.
    pub(super) async fn resume_calls(&self, resume: &Resume) -> Result<Outcome, ApiError> {
        let mut history = self.messages();
        let last = history.pop_if(|last| last.role() == Role::Model);
        let mut message = last.map(|last| last.to_message()).unwrap_or_default();
        check_answers(resume, &message.content)?;
        let mut unused = resume.clone();
        let plans = message.content.iter_mut().map(|part| plan(part, &mut unused));
        let plans = plans.collect::<Result<_, _>>()?;
        self.draft().rewrite(history);
        self.run_calls(message, plans, true).await
    }
}

fn is_call(request: &ToolRequest, name: &str, reference: &Option<String>) -> bool {
    request.name == name && request.reference == *reference
}

/// Fails if an answer is to no call of `parts`, or would restart one with another input.
fn check_answers(resume: &Resume, parts: &[Part]) -> Result<(), ApiError> {
    let calls = || parts.iter().filter_map(|part| part.tool_request.as_deref());
    let unknown = |field: &str, name: &str, reference: &Option<String>| {
        ApiError::invalid(format!(
            "resume.{field} names {}, which was not found in session history as an open call",
            describe(name, reference)
        ))
    };
    for part in &resume.restart {
        let not_a_request = || ApiError::invalid("resume.restart takes 'toolRequest' parts");
        let ToolRequest { name, reference, input, .. } =
            part.tool_request.as_deref().ok_or_else(not_a_request)?;
        let matching = || calls().filter(|call| is_call(call, name, reference));
        matching().next().ok_or_else(|| unknown("restart", name, reference))?;
        if !matching().any(|call| call.input == *input) {
            return Err(ApiError::invalid(format!(
                "resume.restart has modified inputs for {}; they must equal those of the paused call",
                describe(name, reference)
            )));
        }
    }
    for part in &resume.respond {
        let not_a_response = || ApiError::invalid("resume.respond takes 'toolResponse' parts");
        let ToolResponse { name, reference, .. } =
            part.tool_response.as_deref().ok_or_else(not_a_response)?;
        calls()
            .find(|call| is_call(call, name, reference))
            .ok_or_else(|| unknown("respond", name, reference))?;
    }
    Ok(())
}

/// Marks one part as resolved, and takes its answer out of `unused`.
fn plan(part: &mut Part, unused: &mut Resume) -> Result<PlannedCall, ApiError> {
    let Some(request) = part.tool_request.clone() else { return Ok(PlannedCall::NotACall) };
    let mut metadata = part.metadata.take().unwrap_or_default();
    let (output, content) = (metadata.remove(PENDING_OUTPUT), metadata.remove(PENDING_CONTENT));
    let pause = metadata.remove("interrupt");
    metadata.extend(pause.clone().map(|pause| ("resolvedInterrupt".to_owned(), pause)));
    part.metadata = Some(metadata).filter(|metadata| !metadata.is_empty());

    if let Some(output) = output {
        let content = content.and_then(|content| serde_json::from_value(content).ok());
        let result = Part::from(ToolResponse { content, ..request.response(output) });
        return Ok(PlannedCall::Answered(result.with_meta("source", "pending").into()));
    }
    let responds = |part: &Part| {
        part.tool_response.as_ref().is_some_and(|it| is_call(&request, &it.name, &it.reference))
    };
    if let Some(position) = unused.respond.iter().position(responds) {
        return Ok(PlannedCall::Answered(unused.respond.remove(position).into()));
    }
    let restarts = |part: &Part| {
        let restart = part.tool_request.as_deref();
        restart.is_some_and(|it| {
            is_call(&request, &it.name, &it.reference) && it.input == request.input
        })
    };
    match unused.restart.iter().position(restarts).zip(pause) {
        Some((position, pause)) => {
            let resumed = unused.restart.remove(position).meta("resumed").cloned();
            let resumed = resumed.filter(|it| !matches!(it, Value::Null | Value::Bool(false)));
            Ok(PlannedCall::Run { resumed, may_pause: pause.get(REPEAT_KEY).is_some() })
        }
        None => Err(ApiError::invalid(format!(
            "resume leaves {} unanswered; respond to every paused call, or restart it",
            describe(&request.name, &request.reference)
        ))),
    }
}

fn describe(name: &str, reference: &Option<String>) -> String {
    match reference {
        Some(reference) => format!("tool '{name}' (ref '{reference}')"),
        None => format!("tool '{name}'"),
    }
}
