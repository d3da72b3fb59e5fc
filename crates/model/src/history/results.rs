//! Pairs tool calls with their results.

use std::collections::{HashMap, VecDeque};

use forkline_protocol::{Part, Role, SharedMessage, ToolRequest, ToolResponse};

/// The parts of the tool messages that follow one model message.
pub struct Results<'a> {
    parts: Vec<Option<&'a Part>>,
    by_call: HashMap<(&'a str, Option<&'a str>), VecDeque<usize>>,
    /// How many messages they came from.
    pub messages: usize,
}

impl<'a> Results<'a> {
    /// Reads the tool messages that `following` starts with.
    pub fn new(following: &'a [SharedMessage]) -> Self {
        let messages = following.iter().take_while(|it| it.role() == Role::Tool).count();
        let parts: Vec<_> = following[..messages].iter().flat_map(|it| &it.content).collect();
        let mut by_call: HashMap<_, VecDeque<_>> = HashMap::new();
        for (index, part) in parts.iter().enumerate() {
            if let Some(result) = &part.tool_response {
                let call = (result.name.as_str(), result.reference.as_deref());
                by_call.entry(call).or_default().push_back(index);
            }
        }
        Self { parts: parts.into_iter().map(Some).collect(), by_call, messages }
    }

    /// The first unused result with the name and the reference of `call`, or with no reference.
    pub fn take(&mut self, call: &'a ToolRequest) -> Option<&'a ToolResponse> {
        let index = [call.reference.as_deref(), None].into_iter().find_map(|reference| {
            self.by_call.get_mut(&(call.name.as_str(), reference))?.pop_front()
        })?;
        self.parts[index].take()?.tool_response.as_deref()
    }

    /// The parts that answered no call.
    pub fn rest(self) -> impl Iterator<Item = &'a Part> {
        self.parts.into_iter().flatten()
    }
}
