//! Checks what a client sends, before anything is written.

use std::sync::Arc;

use forkline_protocol::{
    AgentInput, ApiError, Message, Part, Resume, Role, SessionState, SharedMessage, SideState,
};
use forkline_store::{Conversation, Input};

use crate::Agent;

impl Agent {
    pub(super) fn checked_input(&self, input: AgentInput) -> Result<Input, ApiError> {
        let resume = input.resume.filter(|resume| *resume != Resume::default());
        let message = input.message.filter(|message| !is_empty(message) || resume.is_none());
        if let Some(message) = &message {
            check_content(message, "message")?;
            let is_from_user = message.role == Role::User && !has_tool_parts(message);
            if !is_from_user && !self.0.allows_any_role {
                return Err(ApiError::invalid(
                    "this agent takes only messages with role 'user', and no tool parts in them",
                ));
            }
        } else if resume.is_none() && !input.detach {
            return Err(ApiError::invalid("a turn needs a 'message' or a 'resume'"));
        }
        Ok(Input { message: message.map(SharedMessage::from), resume })
    }

    /// Encodes the messages anew, since a client's JSON may hold line breaks and unknown keys.
    pub(super) fn checked_state(&self, state: SessionState) -> Result<Conversation, ApiError> {
        let check = |(position, message): (usize, &SharedMessage)| {
            let refuse = |cause: &dyn std::fmt::Display| {
                ApiError::invalid(format!(
                    "invalid request: init.state.messages[{position}]: {cause}"
                ))
            };
            let message: Message =
                serde_json::from_str(message.json()).map_err(|it| refuse(&it))?;
            match message.role {
                Role::System if !self.0.allows_any_role => {
                    Err(refuse(&"this agent takes no system messages"))
                }
                Role::Unrecognized(role) => Err(refuse(&format_args!("unknown role '{role}'"))),
                _ => Ok(SharedMessage::from(message)),
            }
        };
        let messages = state.messages.iter().enumerate().map(check).collect::<Result<_, _>>()?;
        let side =
            SideState { custom: state.custom.unwrap_or_default(), artifacts: state.artifacts };
        Ok(Conversation { messages, side: Arc::new(side) })
    }
}

/// Checks a reply that is given instead of generated.
pub(super) fn check_reply(reply: &Message) -> Result<(), ApiError> {
    if reply.role != Role::Model || has_tool_parts(reply) {
        return Err(ApiError::invalid("a reply has role 'model', and no tool parts"));
    }
    check_content(reply, "reply")
}

fn check_content(message: &Message, name: &str) -> Result<(), ApiError> {
    let lacks_url = |part: &Part| part.media.as_ref().is_some_and(|media| media.url.is_empty());
    let problem = match &message.role {
        Role::Unrecognized(role) => format!("has the unknown role '{role}'"),
        _ if is_empty(message) => "has no content".to_owned(),
        _ if message.content.iter().any(lacks_url) => "has a media part without a 'url'".to_owned(),
        _ => return Ok(()),
    };
    Err(ApiError::invalid(format!("the {name} {problem}")))
}

fn is_empty(message: &Message) -> bool {
    message.content.iter().all(|part| *part == Part::default() || *part == Part::text(""))
}

fn has_tool_parts(message: &Message) -> bool {
    message.content.iter().any(|part| part.tool_request.is_some() || part.tool_response.is_some())
}
