//! Separates reasoning that a server left inline, as `<think>…</think>` before the answer.

use crate::reply::Reply;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

/// Splits streamed content. It holds back only what may be the start of a tag.
#[derive(Default)]
pub struct ThinkTags {
    state: State,
    held: String,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    Start,
    Thinking,
    AfterThinking,
    #[default]
    Answer,
}

impl ThinkTags {
    /// A splitter that looks for the tags. The default one passes everything on as text.
    pub fn expected() -> Self {
        Self { state: State::Start, held: String::new() }
    }

    pub fn feed(&mut self, content: &str, reply: &mut Reply<'_>) {
        if self.state == State::Answer {
            return reply.text(content);
        }
        let content = std::mem::take(&mut self.held) + content;
        let mut rest = content.as_str();
        if self.state == State::Start {
            match rest.strip_prefix(OPEN) {
                Some(inside) => (self.state, rest) = (State::Thinking, inside),
                None if OPEN.starts_with(rest) => return self.held.push_str(rest),
                None => self.state = State::Answer,
            }
        }
        if self.state == State::Thinking {
            let Some((reasoning, after)) = rest.split_once(CLOSE) else {
                let tag = rest.rfind('<').filter(|start| CLOSE.starts_with(&rest[*start..]));
                let (reasoning, held) = rest.split_at(tag.unwrap_or(rest.len()));
                self.held.push_str(held);
                return reply.reasoning(reasoning);
            };
            reply.reasoning(reasoning);
            (self.state, rest) = (State::AfterThinking, after);
        }
        if self.state == State::AfterThinking {
            rest = rest.trim_start_matches('\n');
            if !rest.is_empty() {
                self.state = State::Answer;
            }
        }
        reply.text(rest);
    }

    /// Passes on what turned out to be no tag.
    pub fn end(&mut self, reply: &mut Reply<'_>) {
        match self.state {
            State::Thinking => reply.reasoning(&self.held),
            _ => reply.text(&self.held),
        }
    }
}
