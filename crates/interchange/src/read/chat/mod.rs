//! A conversation as other products keep it: a tree of single messages.

mod parts;
mod replies;
mod tree;

use std::collections::HashMap;

use forkline_protocol::{Part, Role, Usage};

use super::Reason;
use super::input::Json;
pub use parts::*;

/// What a format's reader makes of one conversation.
#[derive(Default)]
pub struct Chat {
    /// Its id in its product. Without one, its content stands for it.
    pub id: Option<String>,
    pub title: Option<String>,
    pub created_at: Option<i64>,
    pub updated_at: Option<i64>,
    /// A system prompt that comes before every root.
    pub system: Option<String>,
    /// The id of the message that it was left open at.
    pub open: Option<String>,
    pub nodes: Vec<Node>,
    /// The place of a message's id in its parent's list of children.
    pub ranks: HashMap<String, usize>,
    pub notes: Vec<Reason>,
}

/// What a message follows.
#[derive(Default)]
pub enum Parent {
    #[default]
    Nothing,
    Id(String),
    /// An index of [`Chat::nodes`].
    Node(usize),
}

/// How a reply ended.
#[derive(Default, PartialEq)]
pub enum Ending {
    #[default]
    Whole,
    TokenLimit,
    Stopped,
    Error(String),
}

/// One message. One without parts that neither stopped nor failed only links others.
#[derive(Default)]
pub struct Node {
    pub id: Option<String>,
    pub parent: Parent,
    pub role: Role,
    /// Tool calls and their results may be in one node or in several.
    pub parts: Vec<Part>,
    pub time: Option<i64>,
    pub model: Option<String>,
    pub usage: Option<Usage>,
    pub ending: Ending,
}

impl Chat {
    /// The parent of a message that follows the last one added.
    pub fn previous(&self) -> Parent {
        self.nodes.len().checked_sub(1).map_or(Parent::Nothing, Parent::Node)
    }

    /// Notes the order of a list of children's ids.
    pub fn rank(&mut self, children: Json) {
        self.ranks.extend(children.items().filter_map(Json::name).zip(0..));
    }

    /// The role that a product calls `name`.
    pub fn role(&mut self, name: Json) -> Role {
        match name.text().trim().to_lowercase().as_str() {
            "user" | "human" => Role::User,
            "assistant" | "model" => Role::Model,
            "system" | "developer" => Role::System,
            "tool" | "function" => Role::Tool,
            _ => {
                self.notes.push("a message of an unknown role was read as a reply");
                Role::Model
            }
        }
    }
}

impl Parent {
    /// The parent that a field names. Claude and LibreChat give a root a UUID of zeros.
    pub fn named(id: Json) -> Self {
        const NONE: [&str; 2] =
            ["00000000-0000-4000-8000-000000000000", "00000000-0000-0000-0000-000000000000"];
        id.name().filter(|id| !NONE.contains(&id.as_str())).map_or(Self::Nothing, Self::Id)
    }
}

impl Node {
    /// Whether it has text of its own, which is more than a stand-in.
    pub fn has_words(&self) -> bool {
        self.parts.iter().any(is_words)
    }

    fn carries_nothing(&self) -> bool {
        let ends_early = matches!(self.ending, Ending::Stopped | Ending::Error(_));
        self.parts.is_empty() && !(ends_early && self.role == Role::Model)
    }
}

/// The messages of a list, which may be absent.
pub fn message_list<'a>(list: Json<'a>) -> Result<Vec<Json<'a>>, Reason> {
    if !list.is_list() && !list.is_null() {
        return Err("its messages are not a list");
    }
    list.items().filter(|it| !it.is_null()).map(message).collect()
}

/// The ids and messages of an object, which may be absent.
pub fn message_map<'a>(map: Json<'a>) -> Result<Vec<(String, Json<'a>)>, Reason> {
    if !map.is_object() && !map.is_null() {
        return Err("its messages are not an object");
    }
    map.fields().map(|(id, value)| Ok((id.into_owned(), message(value)?))).collect()
}

/// `value`, if it can be a message or is absent.
pub fn message(value: Json) -> Result<Json, Reason> {
    let is_fit = value.is_object() || value.is_null();
    is_fit.then_some(value).ok_or("one of its messages is not an object")
}
