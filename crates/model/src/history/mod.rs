//! Rewrites a stored history into one that any provider accepts, whichever models made it.
//!
//! The same messages always give the same result, or caches and signatures would stop matching.

mod fit;
mod item;
mod media;
mod results;
mod rewrite;

use std::borrow::Cow;

use forkline_protocol::{Role, SharedMessage};

pub use fit::Fit;
pub use item::*;
pub use media::MediaSupport;

/// What the model that is being asked can be sent.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    /// The model whose reasoning and signatures are kept.
    pub model: Option<&'a str>,
    pub media: Option<MediaSupport>,
    pub tools: bool,
}

/// A history that starts with the user, does not end with the model, and has an outcome straight
/// after every call.
pub struct History<'a> {
    pub items: Vec<Item<'a>>,
    /// Whether it holds reasoning or signatures of the model that is being asked.
    pub has_own_parts: bool,
    /// The index of the last text from the user.
    current_turn: usize,
}

/// Neighbours of one side, which make one message.
pub struct Group<'h, 'a> {
    pub side: Side,
    pub items: &'h [Item<'a>],
    /// Whether no text from the user follows it.
    pub is_in_current_turn: bool,
}

impl<'a> History<'a> {
    /// Rewrites `messages`, less the first `omitted`.
    pub fn new(messages: &'a [SharedMessage], omitted: usize, reader: Reader<'a>) -> Self {
        let items = rewrite::rewrite(messages, omitted, reader);
        let is_user_text = |item: &Item| item.side == Side::User && item.as_text().is_some();
        Self {
            has_own_parts: items.iter().any(|item| item.own.is_some()),
            current_turn: items.iter().rposition(is_user_text).unwrap_or(0),
            items,
        }
    }

    pub fn groups(&self) -> impl Iterator<Item = Group<'_, 'a>> {
        let mut end = 0;
        self.items.chunk_by(|a, b| a.side == b.side).map(move |items| {
            end += items.len();
            Group { side: items[0].side, items, is_in_current_turn: end > self.current_turn }
        })
    }
}

/// The agent's instructions, followed by any system messages: providers take them only up front.
pub fn system_prompt<'a>(
    instructions: Option<&'a str>,
    messages: &[SharedMessage],
) -> Option<Cow<'a, str>> {
    let in_history = messages.iter().filter(|message| message.role() == Role::System);
    let texts =
        instructions.map(Cow::from).into_iter().chain(in_history.map(|it| it.text().into()));
    texts
        .filter(|text| !text.trim().is_empty())
        .reduce(|all, more| format!("{all}\n\n{more}").into())
}
