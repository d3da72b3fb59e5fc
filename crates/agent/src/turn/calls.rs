//! Runs the tool calls of one model message, all at once.

use forkline_protocol::{
    ApiError, Message, ModelChunk, Part, Role, Status, ToolRequest, ToolResponse,
};
use futures_util::future::{join_all, ready};
use serde_json::{Value, json};

use super::TurnContext;
use super::context::storable;
use super::draft::OpenCalls;
use crate::tool::PreparedCall;
use crate::{ToolContext, ToolError};

/// In the interrupt of a call that was paused because it could be a repeat.
pub(super) const REPEAT_KEY: &str = "possibleRepeat";

/// On a finished call beside a paused one, until the turn is resumed.
pub(super) const PENDING_OUTPUT: &str = "pendingOutput";
pub(super) const PENDING_CONTENT: &str = "pendingContent";

/// What to do about one part of a model message.
pub(super) enum PlannedCall {
    NotACall,
    Answered(Box<Part>),
    /// `may_pause` is false for a tool that has had its pause already.
    Run {
        resumed: Option<Value>,
        may_pause: bool,
    },
}

impl PlannedCall {
    pub(super) fn first_run(part: &Part) -> Self {
        match part.tool_request {
            Some(_) => Self::Run { resumed: None, may_pause: true },
            None => Self::NotACall,
        }
    }
}

#[derive(PartialEq)]
pub(super) enum Outcome {
    Answered,
    Paused,
}

impl TurnContext {
    /// Runs the calls, and adds `message` and their results to the history. `plans` has an entry
    /// for each part. Nothing runs unless every call names a tool and has a valid input.
    pub(super) async fn run_calls(
        &self,
        message: Message,
        plans: Vec<PlannedCall>,
        is_resumed: bool,
    ) -> Result<Outcome, ApiError> {
        let (mut results, mut runs) = (Vec::new(), Vec::new());
        for (position, (part, plan)) in message.content.iter().zip(plans).enumerate() {
            results.push(None);
            match (plan, &part.tool_request) {
                (PlannedCall::Answered(result), _) => results[position] = Some(*result),
                (PlannedCall::Run { resumed, may_pause }, Some(request)) => {
                    let call = self.prepare(request, resumed, may_pause)?;
                    runs.push(self.run_call(position, request, call));
                }
                _ => {}
            }
        }
        self.draft().calls = Some(OpenCalls { message: message.clone(), results });
        let pauses = join_all(runs).await.into_iter().collect::<Result<Vec<_>, _>>()?;
        let pauses: Vec<(usize, Value)> = pauses.into_iter().flatten().collect();
        let results = self.draft().calls.take().map(|calls| calls.results).unwrap_or_default();
        if pauses.is_empty() {
            self.add_results(message, results, is_resumed);
            Ok(Outcome::Answered)
        } else {
            self.add_pauses(message, results, pauses, is_resumed);
            Ok(Outcome::Paused)
        }
    }

    fn prepare(
        &self,
        request: &ToolRequest,
        resumed: Option<Value>,
        may_pause: bool,
    ) -> Result<PreparedCall, ApiError> {
        let (agent, name) = (&self.0.agent.0, request.name.clone());
        let tool =
            agent.tools.iter().find(|tool| tool.definition.name == name).ok_or_else(|| {
                ApiError::new(
                    Status::NotFound,
                    format!("the model called tool '{name}', which was not found"),
                )
            })?;
        let input = request.input.clone().unwrap_or_else(|| json!({}));
        let call = (tool.prepare)(input, ToolContext { turn: self.clone(), resumed }).map_err(
            |cause| ApiError::invalid(format!("invalid input for tool '{name}': {cause}")),
        )?;
        if self.could_repeat() && !tool.is_read_only && !agent.allows_repeated_side_effects {
            let reason = "This tool has side effects, and another branch may have run it already.";
            let pause = ToolError::Interrupt(json!({ REPEAT_KEY: true, "reason": reason }));
            return Ok(Box::pin(ready(Err(pause))));
        }
        Ok(Box::pin(async move {
            match call.await {
                Err(ToolError::Interrupt(_)) if !may_pause => {
                    let message =
                        format!("tool '{name}' triggered an interrupt again when restarted");
                    Err(ToolError::Failed(ApiError::new(Status::FailedPrecondition, message)))
                }
                result => result,
            }
        }))
    }

    /// Records the call's result as soon as it has one, or returns its place and its pause.
    async fn run_call(
        &self,
        position: usize,
        request: &ToolRequest,
        call: PreparedCall,
    ) -> Result<Option<(usize, Value)>, ApiError> {
        let output = match call.await {
            Ok(output) => output,
            Err(ToolError::Interrupt(reason)) => return Ok(Some((position, reason))),
            Err(ToolError::Failed(error)) => return Err(error),
        };
        let value = storable(&output.value, "a tool's result")?;
        let result = ToolResponse { content: output.content, ..request.response(value) };
        self.spend_on(&result)?;
        let mut draft = self.draft();
        draft.is_dirty = true;
        if let Some(calls) = &mut draft.calls {
            calls.results[position] = Some(result.into());
        }
        Ok(None)
    }

    fn add_calls(&self, message: &Message, is_resumed: bool) {
        let mut draft = self.draft();
        if is_resumed { draft.push_unstreamed(message.into()) } else { draft.push(message.into()) }
    }

    fn add_results(&self, message: Message, results: Vec<Option<Part>>, is_resumed: bool) {
        self.add_calls(&message, is_resumed);
        let mut results = Message::new(Role::Tool, results.into_iter().flatten().collect());
        if is_resumed {
            results.metadata.get_or_insert_default().insert("resumed".into(), true.into());
        }
        let mut draft = self.draft();
        self.0.live.push(&ModelChunk::new(Role::Tool, draft.index, results.content.clone()).into());
        draft.push(results.into());
    }

    fn add_pauses(
        &self,
        mut message: Message,
        results: Vec<Option<Part>>,
        pauses: Vec<(usize, Value)>,
        is_resumed: bool,
    ) {
        for (part, result) in message.content.iter_mut().zip(results) {
            let Some(result) = result.and_then(|result| result.tool_response) else { continue };
            let metadata = part.metadata.get_or_insert_default();
            metadata.insert(PENDING_OUTPUT.into(), result.output.unwrap_or_default());
            metadata.extend(result.content.map(|parts| (PENDING_CONTENT.into(), json!(parts))));
        }
        for (position, reason) in pauses {
            let metadata = message.content[position].metadata.get_or_insert_default();
            metadata.remove("resolvedInterrupt");
            metadata.insert("interrupt".into(), reason);
        }
        self.add_calls(&message, is_resumed);
        self.0.live.push(&announcement(&message).into());
    }
}

/// The chunk that repeats the calls of an interrupted message.
pub(crate) fn announcement(message: &Message) -> ModelChunk {
    let calls = message.content.iter().filter(|part| part.tool_request.is_some());
    ModelChunk { role: Role::Tool, content: calls.cloned().collect(), ..ModelChunk::default() }
}
