//! Turns the messages that follow one question into replies in which every call has its result.

use std::collections::{HashMap, VecDeque};

use forkline_protocol::{Message, Part, Role, SharedMessage, ToolRequest, ToolResponse};
use serde_json::Value;

use super::{Node, append, is_words};
use crate::read::Reason;

const NO_RESULT: &str = "The export holds no result of this call.";
const MAX_TOOL_NAME: usize = 64;

struct Call {
    step: usize,
    request: ToolRequest,
    outputs: Vec<Value>,
}

/// The replies so far.
#[derive(Default)]
struct Replies {
    /// The messages, less those of tools.
    steps: Vec<Message>,
    /// Whether a call of the last step has a result, so that what follows is another step.
    is_step_over: bool,
    calls: Vec<Call>,
    by_reference: HashMap<String, usize>,
    /// The calls of the last step that has any.
    waiting: VecDeque<usize>,
    /// The call that was just answered, and the name that its result gave.
    just_answered: Option<(usize, String)>,
}

/// The messages of `nodes`.
pub fn replies(nodes: &[&Node], notes: &mut Vec<Reason>) -> Vec<SharedMessage> {
    let mut replies = Replies::default();
    for node in nodes {
        // An image that a tool made is shown as the model's.
        let role = if node.role == Role::Tool { Role::Model } else { node.role.clone() };
        let last_part = replies.steps.last().and_then(|step| step.content.last());
        replies.is_step_over |= last_part.is_some_and(is_words) && node.has_words();
        for part in &node.parts {
            match (part.tool_request.as_deref(), part.tool_response.as_deref()) {
                (Some(request), _) => replies.call(request.clone()),
                (_, Some(response)) => replies.answer(response),
                _ => append(replies.step(&role), part.clone()),
            }
        }
        replies.just_answered.take_if(|_| node.role != Role::Tool);
    }
    replies.finish(notes)
}

impl Replies {
    fn step(&mut self, role: &Role) -> &mut Message {
        let is_over = std::mem::take(&mut self.is_step_over);
        if is_over || self.steps.last().is_none_or(|step| step.role != *role) {
            self.steps.push(Message::new(role.clone(), Vec::new()));
        }
        let last = self.steps.len() - 1;
        &mut self.steps[last]
    }

    fn call(&mut self, mut request: ToolRequest) {
        let index = self.calls.len();
        request.name = portable_name(&request.name);
        let reference = request.reference.get_or_insert_with(|| format!("call_{}", index + 1));
        self.by_reference.insert(reference.clone(), index);
        self.step(&Role::Model).content.push(request.clone().into());
        let step = self.steps.len() - 1;
        if self.calls.last().is_some_and(|call| call.step != step) {
            self.waiting.clear();
        }
        self.waiting.push_back(index);
        self.calls.push(Call { step, request, outputs: Vec::new() });
    }

    fn answer(&mut self, response: &ToolResponse) {
        let index = self.call_of(response).unwrap_or_else(|| {
            let (name, reference) = (response.name.clone(), response.reference.clone());
            self.call(ToolRequest { name, reference, ..ToolRequest::default() });
            self.calls.len() - 1
        });
        self.calls[index].outputs.extend(response.output.clone());
        self.is_step_over |= self.calls[index].step + 1 == self.steps.len();
        self.just_answered = Some((index, response.name.clone()));
    }

    /// The call with the result's reference, the first that waits, or one that has more to say.
    fn call_of(&mut self, response: &ToolResponse) -> Option<usize> {
        let named = response.reference.as_ref().and_then(|it| self.by_reference.get(it)).copied();
        let mut waiting = std::iter::from_fn(|| self.waiting.pop_front());
        let same_tool = self.just_answered.as_ref().filter(|(_, name)| *name == response.name);
        named
            .or_else(|| waiting.find(|&index| self.calls[index].outputs.is_empty()))
            .or(same_tool.map(|(index, _)| *index))
    }

    fn finish(self, notes: &mut Vec<Reason>) -> Vec<SharedMessage> {
        let (mut messages, mut calls) = (Vec::new(), self.calls.into_iter().peekable());
        for (index, step) in self.steps.into_iter().enumerate() {
            messages.push(step.into());
            let of_step = std::iter::from_fn(|| calls.next_if(|call| call.step == index));
            let results: Vec<Part> = of_step.map(|call| call.into_result(notes)).collect();
            if !results.is_empty() {
                messages.push(Message::new(Role::Tool, results).into());
            }
        }
        messages
    }
}

impl Call {
    fn into_result(mut self, notes: &mut Vec<Reason>) -> Part {
        let output = match self.outputs.len() {
            0 => {
                notes.push("a tool call without a result was given one that says so");
                NO_RESULT.into()
            }
            1 => self.outputs.remove(0),
            _ => self.outputs.into(),
        };
        self.request.response(output).into()
    }
}

/// Providers refuse a history that has a tool such as `dalle.text2im`.
fn portable_name(name: &str) -> String {
    let prefix = match name.chars().next() {
        Some(first) if first.is_ascii_alphabetic() => "",
        Some(_) => "tool_",
        None => "tool",
    };
    let fit =
        |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
    prefix.chars().chain(name.chars().map(fit)).take(MAX_TOOL_NAME).collect()
}
