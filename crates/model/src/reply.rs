//! Builds the reply from what a decoder finds, and passes it on as it grows.

use forkline_protocol::{FinishReason, Message, Part, Role, ToolRequest, Usage};
use serde_json::Value;

use crate::failure::{Cause, Failure};
use crate::{ModelResponse, Sink};

/// The key in a part's metadata that names the model to which the rest of it may be sent.
pub const MADE_BY: &str = "model";

/// What a part counts towards a reply's size, besides its content.
const PART_BYTES: usize = 1024;

/// A reply in the making.
pub struct Reply<'a> {
    /// Set once the stream is whole: why it ended, and the provider's word for that.
    pub ending: Option<(FinishReason, Option<String>)>,
    /// Whether the stream has said that nothing more follows.
    pub is_closed: bool,
    pub usage: Option<Usage>,
    sink: &'a mut dyn Sink,
    model: &'a str,
    /// The place of this message in its history.
    place: usize,
    parts: Vec<Part>,
    calls: Vec<Call>,
    bytes: usize,
    has_output: bool,
}

/// A tool call whose arguments may be unfinished.
#[derive(Default)]
pub struct Call {
    pub id: String,
    pub name: String,
    pub arguments: String,
    /// The index of the part that it will become.
    pub part: usize,
}

impl<'a> Reply<'a> {
    pub fn new(sink: &'a mut dyn Sink, model: &'a str, place: usize) -> Self {
        Self {
            ending: None,
            is_closed: false,
            usage: None,
            sink,
            model,
            place,
            parts: Vec::new(),
            calls: Vec::new(),
            bytes: 0,
            has_output: false,
        }
    }

    /// Whether the sink has been given anything, after which the call cannot be tried again.
    pub fn has_output(&self) -> bool {
        self.has_output
    }

    /// About how much memory the reply takes.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Counts what a decoder keeps for later.
    pub fn count(&mut self, bytes: usize) {
        self.bytes += bytes;
    }

    /// Adds text, to the text before it unless that is signed.
    pub fn text(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        match self.parts.last_mut() {
            Some(Part { text: Some(so_far), metadata: None, .. }) => so_far.push_str(text),
            _ => _ = self.start(Part::text(text)),
        }
        self.sink.text(text);
        self.passed_on(text.len());
    }

    /// Adds reasoning, to the reasoning before it unless that is signed.
    pub fn reasoning(&mut self, reasoning: &str) {
        if reasoning.is_empty() {
            return;
        }
        match self.parts.last_mut() {
            Some(Part { reasoning: Some(so_far), metadata: Some(tag), .. }) if tag.len() == 1 => {
                so_far.push_str(reasoning);
            }
            _ => _ = self.start(Part::reasoning(reasoning)),
        }
        self.sink.reasoning(reasoning);
        self.passed_on(reasoning.len());
    }

    /// Adds a generated file, and returns its index.
    pub fn media(&mut self, content_type: &str, base64: &str) -> usize {
        let part = Part::media(format!("data:{content_type};base64,{base64}"), content_type);
        self.sink.parts(vec![part.clone()]);
        self.passed_on(base64.len());
        self.start(part)
    }

    /// Starts a part that does not join the one before it, and returns its index.
    pub fn start(&mut self, part: Part) -> usize {
        let is_reasoning = part.reasoning.is_some();
        self.parts.push(if is_reasoning { part.with_meta(MADE_BY, self.model) } else { part });
        self.count(PART_BYTES);
        self.parts.len() - 1
    }

    /// The index of the first reasoning part, which is made if there is none.
    pub fn reasoning_part(&mut self) -> usize {
        let found = self.parts.iter().position(|part| part.reasoning.is_some());
        found.unwrap_or_else(|| self.start(Part::reasoning("")))
    }

    /// Attaches to a part something that only this model may be sent.
    pub fn sign(&mut self, part: usize, key: &str, value: impl Into<Value>) {
        let value = value.into();
        self.count(value.as_str().map_or(0, str::len));
        let metadata = self.parts[part].metadata.get_or_insert_default();
        metadata.insert(MADE_BY.to_owned(), self.model.into());
        metadata.insert(key.to_owned(), value);
    }

    pub fn is_signed(&self, part: usize) -> bool {
        self.parts[part].metadata.is_some()
    }

    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// Starts a call, and returns its index among the calls.
    pub fn start_call(&mut self) -> usize {
        let part = self.start(Part::default());
        self.calls.push(Call { part, ..Call::default() });
        self.calls.len() - 1
    }

    /// Adds to a call's arguments. The first id and the first name that are given stay.
    pub fn extend_call(&mut self, call: usize, id: &str, name: &str, arguments: &str) {
        self.count(id.len() + name.len() + arguments.len());
        let call = &mut self.calls[call];
        for (kept, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if kept.is_empty() {
                kept.push_str(given);
            }
        }
        call.arguments.push_str(arguments);
    }

    /// Records why the stream ended. A block stands, whatever follows it.
    pub fn end(&mut self, reason: FinishReason, word: &str) {
        if !matches!(self.ending, Some((FinishReason::Blocked, _))) {
            let is_unusual = matches!(reason, FinishReason::Blocked | FinishReason::Other);
            self.ending = Some((reason, is_unusual.then(|| word.to_owned())));
        }
    }

    /// The whole reply. Its calls reach the sink only now.
    pub fn finish(&mut self) -> Result<ModelResponse, Failure> {
        let (mut finish_reason, mut finish_message) = self.ending.take().unwrap_or_default();
        let mut ids = std::collections::HashSet::new();
        let mut requests = Vec::new();
        for (index, call) in self.calls.iter().enumerate() {
            let may_be_cut = finish_reason != FinishReason::Stop && index + 1 == self.calls.len();
            let input = match call.input(may_be_cut) {
                _ if finish_reason == FinishReason::Blocked => None,
                None if finish_reason == FinishReason::Stop => {
                    return Err(Failure::new(Cause::BadCall, &call.name));
                }
                input => input,
            };
            let part = &mut self.parts[call.part];
            if input.is_none() {
                *part = Part::default();
                continue;
            }
            let is_usable = !call.id.is_empty() && ids.insert(&call.id);
            let id = if is_usable { call.id.clone() } else { call_id(self.place, call.part) };
            let name = call.name.clone();
            let request = ToolRequest { name, reference: Some(id), input, partial: None };
            part.tool_request = Some(Box::new(request));
            requests.push(part.clone());
        }
        if !requests.is_empty() {
            (finish_reason, finish_message) = (FinishReason::Stop, None);
            self.sink.parts(requests);
        }
        let mut parts = std::mem::take(&mut self.parts);
        parts.retain(|part| *part != Part::default());
        let (message, usage) = (Message::new(Role::Model, parts), self.usage);
        Ok(ModelResponse { message, finish_reason, finish_message, usage, omitted_messages: 0 })
    }

    fn passed_on(&mut self, bytes: usize) {
        self.has_output = true;
        self.count(bytes);
    }
}

impl Call {
    /// The arguments, if the call is whole. None at all mean `{}`, unless they `may_be_cut`.
    fn input(&self, may_be_cut: bool) -> Option<Value> {
        match self.arguments.trim() {
            _ if self.name.is_empty() => None,
            "" if !may_be_cut => Some(Value::Object(Default::default())),
            arguments => serde_json::from_str(arguments).ok(),
        }
    }
}

/// An id for a call that has no usable one, from its place in the full history.
pub fn call_id(message: usize, part: usize) -> String {
    format!("call_{message}_{part}")
}
