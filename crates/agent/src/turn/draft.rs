//! A turn's working copy of the conversation, and what it adds up to at any moment.

use std::sync::Arc;
use std::time::Instant;

use forkline_protocol::{
    Artifact, Message, Part, PatchOp, Provenance, Role, SharedMessage, SideState, diff,
};
use forkline_store::{Conversation, Input, Output};
use serde_json::Value;

pub(super) struct Draft {
    pub(super) messages: Vec<SharedMessage>,
    pub(super) side: Arc<SideState>,
    pub(super) provenance: Provenance,
    /// The message that is being streamed.
    pub(super) partial: Message,
    /// Tool calls that are running.
    pub(super) calls: Option<OpenCalls>,
    /// The stream's number for the next message.
    pub(super) index: u32,
    /// Whether it has changed since it was last saved.
    pub(super) is_dirty: bool,
    pub(super) began: Instant,
    question: Option<SharedMessage>,
    side_before: Arc<SideState>,
    length_before: usize,
    /// How many of `messages` are still the parent's.
    kept: usize,
    /// How many of `messages` were there after the last rewrite.
    rewritten: usize,
    changed_artifacts: Vec<Artifact>,
    has_streamed_state: bool,
}

pub(super) struct OpenCalls {
    /// The model's message with the calls.
    pub(super) message: Message,
    /// For each of its parts: the result, if it is a call that has one.
    pub(super) results: Vec<Option<Part>>,
}

impl Draft {
    pub(super) fn new(before: Conversation, input: &Input, provenance: Provenance) -> Self {
        let Conversation { mut messages, side } = before;
        let kept = messages.len();
        messages.extend(input.message.clone());
        Self {
            messages,
            side: side.clone(),
            provenance,
            partial: Message::default(),
            calls: None,
            index: 0,
            is_dirty: false,
            began: Instant::now(),
            question: input.message.clone(),
            side_before: side,
            length_before: kept,
            kept,
            rewritten: 0,
            changed_artifacts: Vec::new(),
            has_streamed_state: false,
        }
    }

    pub(super) fn note_output(&mut self) {
        self.is_dirty = true;
        if self.provenance.first_token_ms.is_none() {
            self.provenance.first_token_ms = Some(self.elapsed_ms());
        }
    }

    pub(super) fn elapsed_ms(&self) -> u32 {
        self.began.elapsed().as_millis().try_into().unwrap_or(u32::MAX)
    }

    /// Adds a whole message, in place of what was streamed of it.
    pub(super) fn push(&mut self, message: SharedMessage) {
        self.partial.content.clear();
        self.messages.push(message);
        self.index += 1;
        self.is_dirty = true;
    }

    pub(super) fn rewrite(&mut self, messages: Vec<SharedMessage>) {
        let is_same = |(old, new): &(&SharedMessage, &SharedMessage)| old.json() == new.json();
        self.kept = self.messages[..self.kept].iter().zip(&messages).take_while(is_same).count();
        self.rewritten = messages.len();
        self.messages = messages;
        self.is_dirty = true;
    }

    /// Puts the message of open calls back, without giving it a number in the stream.
    pub(super) fn push_unstreamed(&mut self, message: SharedMessage) {
        self.messages.push(message);
        self.rewritten = self.messages.len();
    }

    pub(super) fn set_custom(&mut self, custom: Value) {
        Arc::make_mut(&mut self.side).custom = custom;
        self.is_dirty = true;
    }

    /// What to stream for the latest `changes` of the custom state: the first time, all of it.
    pub(super) fn patch_to_stream(&mut self, changes: Vec<PatchOp>) -> Vec<PatchOp> {
        match std::mem::replace(&mut self.has_streamed_state, true) {
            true => changes,
            false => vec![PatchOp::replace_all(self.side.custom.clone())],
        }
    }

    pub(super) fn put_artifact(&mut self, artifact: &Artifact) {
        artifact.clone().put_into(&mut self.changed_artifacts);
        artifact.clone().put_into(&mut Arc::make_mut(&mut self.side).artifacts);
        self.is_dirty = true;
    }

    pub(super) fn take_progress(&mut self) -> Output {
        self.is_dirty = false;
        self.output()
    }

    /// What the turn has added so far, less any tool call that has no result.
    pub(super) fn output(&self) -> Output {
        let added = &self.messages[self.kept..];
        let has_question = self.question.is_some() && added.first() == self.question.as_ref();
        let first_reply = self.kept + usize::from(has_question);
        let mut replies = self.messages[first_reply..].to_vec();
        let unfinished = match &self.calls {
            Some(calls) => calls.finished_part(),
            None => vec![OpenCalls::without_results(&self.partial)],
        };
        replies
            .extend(unfinished.iter().filter(|it| !it.content.is_empty()).map(SharedMessage::from));
        Output {
            dropped: (self.length_before - self.kept) as u32,
            without_question: self.question.is_some() && !has_question,
            replies,
            carried: self.rewritten.saturating_sub(first_reply) as u32,
            custom_patch: diff(&self.side_before.custom, &self.side.custom),
            artifacts: self.changed_artifacts.clone(),
            provenance: self.provenance.clone(),
            ..Output::default()
        }
    }
}

impl OpenCalls {
    /// The calls that have run stay in the history, so that nobody is led to make them again.
    fn finished_part(&self) -> Vec<Message> {
        let mut message = self.message.clone();
        let mut results = self.results.iter();
        message.content.retain(|part| {
            results.next().is_some_and(Option::is_some) || part.tool_request.is_none()
        });
        vec![message, Message::new(Role::Tool, self.results.iter().flatten().cloned().collect())]
    }

    fn without_results(message: &Message) -> Message {
        let mut message = message.clone();
        message.content.retain(|part| part.tool_request.is_none());
        message
    }
}
