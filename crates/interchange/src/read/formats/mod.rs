//! One reader for each product that keeps a tree or a list of messages.

mod ant_tags;
mod chatgpt;
mod citations;
mod claude;
mod details;
mod librechat;
mod open_webui;
mod openai;

use super::Reason;
use super::chat::Chat;
use super::input::{Files, Json};

/// Another product's format.
#[derive(Clone, Copy)]
pub enum Format {
    ChatGpt,
    Claude,
    OpenWebUi,
    LibreChat,
    OpenAi,
}

impl Format {
    /// The format of one conversation, by its keys.
    pub fn of(item: Json) -> Option<Self> {
        let has_messages = item.has("messages");
        Some(if item.has("mapping") {
            Self::ChatGpt
        } else if item.has("chat_messages") {
            Self::Claude
        } else if open_webui::is_chat(item) {
            Self::OpenWebUi
        } else if item.has("messagesTree") || (has_messages && item.has("conversationId")) {
            Self::LibreChat
        } else if has_messages && !item.has("uuid") {
            // With a `uuid`, it is one of the design chats in Claude's export.
            Self::OpenAi
        } else {
            return None;
        })
    }

    /// The product's name. Ids are derived from it.
    pub fn name(self) -> &'static str {
        match self {
            Self::ChatGpt => "ChatGPT",
            Self::Claude => "Claude",
            Self::OpenWebUi => "Open WebUI",
            Self::LibreChat => "LibreChat",
            Self::OpenAi => "OpenAI messages",
        }
    }

    /// Reads one conversation. The images that it takes from `files` may have `image_bytes`.
    pub fn read(self, item: Json, files: &Files, image_bytes: u64) -> Result<Chat, Reason> {
        match self {
            Self::ChatGpt => chatgpt::read(item, files, image_bytes),
            Self::Claude => claude::read(item),
            Self::OpenWebUi => open_webui::read(item),
            Self::LibreChat => librechat::read(item),
            Self::OpenAi => openai::read(item),
        }
    }
}

/// Whether it is a conversation of Claude's or ChatGPT's that lacks the key for its messages.
pub fn is_shell(item: Json) -> bool {
    (item.has("uuid") && item.has("name"))
        || (item.has("title")
            && ["id", "conversation_id", "create_time"].iter().any(|it| item.has(it)))
}

/// What a person would know a conversation by, in any format.
pub fn label(item: Json) -> Option<String> {
    let keys = ["title", "name", "conversation_id", "conversationId", "uuid", "sessionId", "id"];
    keys.into_iter().find_map(|key| item.get(key).name())
}
