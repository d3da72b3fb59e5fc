//! The loop of a prompt agent: call the model, run the tools that it asks for, and call it again.

use forkline_model::{ModelRequest, ModelResponse};
use forkline_protocol::{ApiError, FinishReason, Part, Parts, SharedMessage, Status};

use super::calls::{Outcome, PlannedCall};
use super::context::TurnSink;
use super::{Task, TurnContext, TurnResult};
use crate::models::Chosen;

impl TurnContext {
    /// Has the model reply, with the agent's system prompt and tools, and adds its messages to the
    /// history. A prompt agent does only this; a custom agent may do more around it.
    pub async fn generate(&self) -> Result<TurnResult, ApiError> {
        let no_model = || ApiError::new(Status::FailedPrecondition, "this agent has no model");
        let chosen = self.0.job.chosen.as_ref().ok_or_else(no_model)?;
        let ended =
            |reason| Ok(TurnResult { finish_reason: Some(reason), ..TurnResult::default() });
        let is_first_call = {
            let mut draft = self.draft();
            chosen.record_in(&mut draft.provenance);
            draft.index == 0
        };
        if let Some(resume) = self.resume().filter(|_| is_first_call)
            && self.resume_calls(resume).await? == Outcome::Paused
        {
            return ended(FinishReason::Interrupted);
        }
        let max_rounds = self.0.agent.0.max_tool_rounds;
        let mut rounds = 0;
        loop {
            let ModelResponse { message, finish_reason, .. } = self.call_model(chosen).await?;
            // A model may pass the limit and end before the stop is noticed.
            self.spend(0)?;
            if message.content.tool_requests().is_empty() {
                self.draft().push(message.into());
                return ended(finish_reason);
            }
            // If the calls are refused, the text beside them is what the failed snapshot shows.
            self.draft().partial = message.clone();
            if rounds == max_rounds {
                let message =
                    format!("the model was still calling tools after {max_rounds} rounds");
                return Err(ApiError::new(Status::Aborted, message));
            }
            rounds += 1;
            let calls = message.content.iter().map(PlannedCall::first_run).collect();
            if self.run_calls(message, calls, false).await? == Outcome::Paused {
                return ended(FinishReason::Interrupted);
            }
        }
    }

    async fn call_model(&self, chosen: &Chosen) -> Result<ModelResponse, ApiError> {
        let agent = &self.0.agent.0;
        let model = &chosen.priced.model;
        let mut messages = self.messages();
        if let Task::Merge(replies) = &self.0.job.task {
            self.show_for_merge(replies, &mut messages);
        }
        let request = ModelRequest {
            owner: self.owner().id(),
            system: agent.system.as_deref(),
            messages: &messages,
            tools: if model.capabilities().tools { &agent.tool_definitions } else { &[] },
            config: &chosen.config,
        };
        let response = self.0.live.announcing(model.generate(request, &mut TurnSink(self))).await?;
        let provenance = &mut self.draft().provenance;
        provenance.omitted_messages = provenance.omitted_messages.max(response.omitted_messages);
        if let Some(usage) = response.usage {
            let total = provenance.usage.get_or_insert_default();
            *total += usage;
            provenance.cost = chosen.priced.prices.map(|prices| prices.cost(total));
        }
        if response.finish_reason == FinishReason::Blocked {
            let reason = response.finish_message.as_deref().unwrap_or("no reason was given");
            let message = format!("the provider blocked the reply: {reason}");
            return Err(ApiError::new(Status::FailedPrecondition, message));
        }
        Ok(response)
    }

    /// Adds the variants to the question, for this request only.
    fn show_for_merge(&self, replies: &[String], messages: &mut [SharedMessage]) {
        let is_question = |message: &&mut SharedMessage| Some(&**message) == self.question();
        let Some(question) = messages.iter_mut().rev().find(is_question) else { return };
        let mut text = String::from(
            "\n\nBelow are several draft replies to the message above. Write the one best reply \
             to that message: combine what is right and useful in the drafts, drop what is wrong, \
             and do not mention the drafts.",
        );
        for reply in replies {
            text.extend(["\n\n<draft>\n", reply, "\n</draft>"]);
        }
        let mut extended = question.to_message();
        extended.append(Part::text(text));
        *question = extended.into();
    }
}
