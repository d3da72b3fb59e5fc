//! The rules that turn stored messages into items.

use std::borrow::Cow;
use std::collections::HashSet;

use forkline_protocol::{JsonObject, Part, Role, SharedMessage, ToolRequest, ToolResponse};
use serde_json::{Value, json};

use super::media::file_or_note;
use super::results::Results;
use super::{Call, Content, File, Item, Outcome, Reader, Side, Text};
use crate::reply::{MADE_BY, call_id};

const NOT_RUN: &str = "This call was not answered, and the tool did not run.";
const OPENING: &str = "[The conversation starts here.]";
const GO_ON: &str = "Continue.";
const MAX_ID_BYTES: usize = 40;

pub fn rewrite<'a>(
    messages: &'a [SharedMessage],
    omitted: usize,
    reader: Reader<'a>,
) -> Vec<Item<'a>> {
    let items = Vec::with_capacity(messages.len() - omitted + 2);
    let mut rewriter = Rewriter { reader, items, ids: HashSet::new() };
    let mut place = omitted;
    while let Some(message) = messages.get(place) {
        if let Some((role, literal)) = message.plain_text() {
            let side = if role == Role::Model { Side::Model } else { Side::User };
            rewriter.text(side, Text::Encoded(literal));
        } else if message.role() == Role::Model {
            let results = Results::new(&messages[place + 1..]);
            let result_messages = results.messages;
            rewriter.reply(place, &message.content, results);
            place += result_messages;
        } else if message.role() != Role::System {
            message.content.iter().for_each(|part| rewriter.part(Side::User, part));
        }
        place += 1;
    }
    if rewriter.items.last().is_none_or(|item| item.side == Side::Model) {
        rewriter.note(Side::User, GO_ON);
    }
    let mut items = rewriter.items;
    if items[0].side == Side::Model {
        let content = Content::Text(Text::Plain(OPENING.into()));
        items.insert(0, Item { side: Side::User, content, own: None });
    }
    items
}

struct Rewriter<'a> {
    reader: Reader<'a>,
    items: Vec<Item<'a>>,
    ids: HashSet<String>,
}

impl<'a> Rewriter<'a> {
    /// Adds a model message, and then what came of its calls.
    fn reply(&mut self, place: usize, parts: &'a [Part], mut results: Results<'a>) {
        let start = self.items.len();
        let (mut outcomes, mut moved_files) = (Vec::new(), Vec::new());
        // A provider may split one sentence into parts, around signatures that are dropped here.
        let mut text = Cow::Borrowed("");
        for (index, part) in parts.iter().enumerate() {
            if let (Some(more), None) = (&part.text, self.own(part)) {
                text += more.as_str();
                continue;
            }
            self.note(Side::Model, std::mem::take(&mut text));
            match part.tool_request.as_deref() {
                Some(request) if request.partial == Some(true) => {}
                Some(request) => {
                    let id = self.unique_id(request, || call_id(place, index));
                    self.call(id.clone(), request, part);
                    let result = results.take(request);
                    outcomes.push(self.outcome(id, request, part, result, &mut moved_files));
                }
                None => self.part(Side::Model, part),
            }
        }
        self.note(Side::Model, text);
        if self.items[start..].iter().all(says_nothing) {
            self.items.truncate(start);
        }
        for outcome in outcomes {
            if self.reader.tools {
                self.push(Side::Tools, Content::Outcome(Box::new(outcome)), None);
            } else {
                self.note(Side::User, result_note(outcome.name, &outcome.output));
            }
        }
        moved_files.into_iter().for_each(|file| self.push(Side::User, Content::File(file), None));
        results.rest().for_each(|part| self.part(Side::User, part));
    }

    /// Adds a part that is neither a call nor the result of one.
    fn part(&mut self, side: Side, part: &'a Part) {
        let own = self.own(part).filter(|_| side == Side::Model);
        if let Some(text) = &part.text {
            match own {
                Some(_) => self.push(side, Content::Text(Text::Plain(text.into())), own),
                None => self.note(side, text),
            }
        } else if let Some(reasoning) = &part.reasoning {
            if own.is_some() {
                self.push(side, Content::Reasoning(reasoning), own);
            }
        } else if let Some(media) = &part.media {
            let support = self.reader.media.filter(|it| side == Side::User || it.in_replies);
            match file_or_note(media, support) {
                Ok(file) => self.push(side, Content::File(file), own),
                Err(note) => self.note(side, note),
            }
        } else if let Some(result) = &part.tool_response {
            self.note(side, result_note(&result.name, result.output.as_ref().unwrap_or_default()));
        } else if let Some(resource) = &part.resource {
            self.note(side, format!("[Resource: {}]", resource.uri));
        } else if let Some(data) = &part.data {
            self.note(side, data.to_string());
        }
    }

    fn call(&mut self, id: String, request: &'a ToolRequest, part: &'a Part) {
        let input = match &request.input {
            Some(object @ Value::Object(_)) => Cow::Borrowed(object),
            None | Some(Value::Null) => Cow::Owned(json!({})),
            Some(bare) => Cow::Owned(json!({ "input": bare })),
        };
        let name = &request.name;
        if self.reader.tools {
            self.push(
                Side::Model,
                Content::Call(Box::new(Call { id, name, input })),
                self.own(part),
            );
        } else {
            self.note(Side::Model, format!("[Called the tool {name} with {input}]"));
        }
    }

    /// What came of a call. Files that the provider does not take in a result go to `moved_files`.
    fn outcome(
        &self,
        id: String,
        request: &'a ToolRequest,
        part: &'a Part,
        result: Option<&'a ToolResponse>,
        moved_files: &mut Vec<File<'a>>,
    ) -> Outcome<'a> {
        let given = match result {
            Some(result) => Some(result.output.as_ref().unwrap_or_default()),
            // A call that ran beside an interrupted one keeps its result here.
            None => part.meta("pendingOutput"),
        };
        let mut output = given.map_or_else(|| Cow::Owned(NOT_RUN.into()), Cow::Borrowed);
        let (mut files, mut texts) = (Vec::new(), Vec::new());
        for part in result.into_iter().flat_map(|result| &result.content).flatten() {
            match part.media.as_ref().map(|media| file_or_note(media, self.reader.media)) {
                Some(Ok(file)) => files.push(file),
                Some(Err(note)) => texts.push(Value::from(note)),
                None => texts.extend(part.text.as_deref().map(Value::from).or(part.data.clone())),
            }
        }
        if !texts.is_empty() {
            output = Cow::Owned(json!({ "output": output, "content": texts }));
        }
        if !(self.reader.tools && self.reader.media.is_some_and(|support| support.in_results)) {
            moved_files.append(&mut files);
        }
        Outcome { id, name: &request.name, output, has_run: given.is_some(), files }
    }

    /// The call's own id if every provider takes it and no earlier call has it.
    fn unique_id(&mut self, request: &ToolRequest, derived: impl FnOnce() -> String) -> String {
        let is_fit = |id: &String| {
            (1..=MAX_ID_BYTES).contains(&id.len())
                && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
                && !self.ids.contains(id)
        };
        let mut id = request.reference.clone().filter(is_fit).unwrap_or_else(derived);
        while !self.ids.insert(id.clone()) {
            id.push('_');
        }
        id
    }

    fn own(&self, part: &'a Part) -> Option<&'a JsonObject> {
        let made_by = part.meta(MADE_BY)?.as_str()?;
        part.metadata.as_ref().filter(|_| self.reader.model == Some(made_by))
    }

    fn note(&mut self, side: Side, text: impl Into<Cow<'a, str>>) {
        self.text(side, Text::Plain(text.into()));
    }

    fn text(&mut self, side: Side, text: Text<'a>) {
        if !text.is_blank() {
            self.push(side, Content::Text(text), None);
        }
    }

    fn push(&mut self, side: Side, content: Content<'a>, own: Option<&'a JsonObject>) {
        self.items.push(Item { side, content, own });
    }
}

fn says_nothing(item: &Item) -> bool {
    matches!(item.content, Content::Reasoning(_)) || item.as_text().is_some_and(Text::is_blank)
}

fn result_note(tool: &str, output: &Value) -> String {
    format!("[The tool {tool} returned {output}]")
}
