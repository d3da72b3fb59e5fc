//! The result of a turn.

use std::ops::Deref;
use std::sync::Arc;

use forkline_protocol::{
    AgentOutput, ApiError, Artifact, FinishReason, Part, Parts, Provenance, Resume, SessionId,
    SharedMessage, SnapshotId, Status, ToolRequest,
};
use serde_json::Value;

use crate::{AgentError, Branch};

/// The result of a turn. [`Parts`] gives its last message's `reasoning`, `media`, `data` and tool
/// calls. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Response(Arc<(AgentOutput, Branch)>);

impl Response {
    pub(super) fn new(output: AgentOutput, branch: Branch) -> Self {
        Self(Arc::new((output, branch)))
    }

    /// The failed result of a call that was rejected with `error` while it stood at `branch`.
    pub fn rejected(error: &AgentError, branch: &Branch) -> Self {
        let output = AgentOutput {
            snapshot_id: branch.snapshot_id().cloned(),
            finish_reason: Some(FinishReason::Failed),
            error: Some(error.clone().into()),
            ..AgentOutput::default()
        };
        Self::new(output, branch.clone())
    }

    pub(super) fn into_outcome(self) -> Result<Self, AgentError> {
        if self.finish_reason() != FinishReason::Failed {
            return Ok(self);
        }
        let cause = self.raw().error.clone();
        let cause = cause.unwrap_or_else(|| ApiError::new(Status::Unknown, "the turn failed"));
        Err(AgentError { response: Some(self), ..cause.into() })
    }

    /// The result as it was on the wire.
    pub fn raw(&self) -> &AgentOutput {
        &self.0.0
    }

    /// The branch that ends in this turn; after a failure, the last good one.
    pub fn branch(&self) -> &Branch {
        &self.0.1
    }

    /// The turn's last message.
    pub fn message(&self) -> Option<&SharedMessage> {
        self.raw().message.as_ref()
    }

    /// The text of the turn's last message.
    pub fn text(&self) -> String {
        self.parts().text()
    }

    /// The history, this turn included.
    pub fn messages(&self) -> Vec<SharedMessage> {
        self.branch().messages()
    }

    /// Why the turn ended.
    pub fn finish_reason(&self) -> FinishReason {
        self.raw().finish_reason.clone().unwrap_or_default()
    }

    /// The new snapshot; after a failure, the last good one.
    pub fn snapshot_id(&self) -> Option<&SnapshotId> {
        self.raw().snapshot_id.as_ref()
    }

    /// The session.
    pub fn session_id(&self) -> Option<&SessionId> {
        self.raw().session_id.as_ref().or(self.branch().session_id())
    }

    /// The custom state after the turn.
    pub fn state(&self) -> Option<&Value> {
        self.branch().state()
    }

    /// The artifacts that the turn returned, or else those of its branch.
    pub fn artifacts(&self) -> &[Artifact] {
        let returned = &self.raw().artifacts;
        if returned.is_empty() { self.branch().artifacts() } else { returned }
    }

    /// The model, settings, tokens, timings and cost of the branch's last turn.
    pub fn provenance(&self) -> Option<&Provenance> {
        self.branch().last().map(|snapshot| &snapshot.provenance)
    }

    /// The tool calls that wait for an answer.
    pub fn interrupts(&self) -> Vec<Interrupt> {
        Interrupt::all_in(self.parts())
    }

    /// Fails if the reply was blocked or there is none.
    pub fn assert_valid(&self) -> Result<(), AgentError> {
        let problem = match self.message() {
            _ if self.finish_reason() == FinishReason::Blocked => "the reply was blocked",
            None => "the turn ended without a message",
            Some(_) => return Ok(()),
        };
        let error = AgentError::new(Status::FailedPrecondition, problem);
        Err(AgentError { response: Some(self.clone()), ..error })
    }
}

impl Parts for Response {
    fn parts(&self) -> &[Part] {
        self.message().map_or(&[], |message| &message.content)
    }
}

/// A tool call that waits for an answer. It dereferences to the call. Its methods build answers
/// for [`Chat::resume`](crate::Chat::resume), and send nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Interrupt {
    request: ToolRequest,
    /// What the tool said about its pause: `true` or an object.
    pub reason: Value,
}

impl Interrupt {
    /// The paused calls among `parts`.
    pub fn all_in(parts: &[Part]) -> Vec<Self> {
        let paused = |part: &Part| {
            let reason = part.interrupt()?.clone();
            Some(Self { request: *part.tool_request.clone()?, reason })
        };
        parts.iter().filter_map(paused).collect()
    }

    /// A part for [`Resume::respond`] that stands in for the tool's result.
    pub fn respond(&self, output: Value) -> Part {
        self.request.response(output).into()
    }

    /// A part for [`Resume::restart`] that runs the tool again.
    pub fn restart(&self) -> Part {
        self.request.clone().into()
    }

    /// A part for [`Resume::restart`] that runs the tool again and hands it `resumed`.
    pub fn restart_with(&self, resumed: impl Into<Value>) -> Part {
        self.restart().with_meta("resumed", resumed)
    }

    /// Sorts answers built by the methods above into a [`Resume`].
    pub fn resume(answers: impl IntoIterator<Item = Part>) -> Resume {
        let (restart, respond) = answers.into_iter().partition(|part| part.tool_request.is_some());
        Resume { respond, restart }
    }
}

impl Deref for Interrupt {
    type Target = ToolRequest;

    fn deref(&self) -> &ToolRequest {
        &self.request
    }
}
