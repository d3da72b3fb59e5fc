//! What has been written and not yet stored by the server. Each chat has its own, kept on disk.

use leptos::ev;
use leptos::prelude::*;
use remote_agent::{Chat, Message, Part, Role, SessionId, Turn};

use crate::browser;

const NEW_CHAT: &str = "new";

/// Holds what is typed while a chat loads, before its session is known.
const NO_CHAT: &str = "opening";

/// A message that has left the composer, and the turns that carry it.
struct Sent {
    chat: Chat,
    turns: Vec<Turn>,
    message: Message,
}

/// The content of the composer.
#[derive(Clone, Copy)]
pub struct Draft {
    owner: StoredValue<String>,
    sent: StoredValue<Vec<Sent>>,
    text: RwSignal<String>,
    images: RwSignal<Vec<Part>>,
}

impl Draft {
    pub(super) fn new() -> Self {
        let draft = Self {
            owner: StoredValue::new(NO_CHAT.to_owned()),
            sent: StoredValue::new(Vec::new()),
            text: RwSignal::new(String::new()),
            images: RwSignal::new(Vec::new()),
        };
        window_event_listener(ev::pagehide, move |_| {
            let sent = std::mem::take(&mut *draft.sent.write_value());
            for sent in sent.iter().rev().filter(|sent| is_in_flight(&sent.turns)) {
                draft.give_back(&sent.chat, &sent.message);
            }
        });
        draft
    }

    /// Its text.
    pub fn text(self) -> String {
        self.text.get()
    }

    /// Its attachments.
    pub fn images(self) -> Vec<Part> {
        self.images.get()
    }

    /// Whether there is nothing to send.
    pub fn is_empty(self) -> bool {
        self.text.read().trim().is_empty() && self.images.read().is_empty()
    }

    /// Replaces its text.
    pub fn set_text(self, text: String) {
        save_text(&self.owner.read_value(), &text);
        self.text.set(text);
    }

    /// Changes its attachments. Returns whether the browser had room to keep them.
    pub fn edit_images(self, edit: impl FnOnce(&mut Vec<Part>)) -> bool {
        self.images.update(edit);
        save_images(&self.owner.read_value(), &self.images.read_untracked())
    }

    /// Empties the composer into a message.
    pub(super) fn take(self) -> Message {
        let (text, mut content) = (self.text.get_untracked(), self.images.get_untracked());
        content.extend((!text.trim().is_empty()).then(|| Part::text(text.trim_end())));
        self.set_text(String::new());
        self.edit_images(Vec::clear);
        Message::new(Role::User, content)
    }

    /// Keeps `message` in case the page closes before the server has one of `turns`.
    pub(super) fn guard(self, chat: Chat, turns: Vec<Turn>, message: Message) {
        let mut sent = self.sent.write_value();
        sent.retain(|sent| is_in_flight(&sent.turns));
        sent.push(Sent { chat, turns, message });
    }

    /// Puts a message that was never stored in front of its chat's draft.
    pub(super) fn give_back(self, chat: &Chat, message: &Message) {
        let images = message.content.iter().filter(|part| part.media.is_some()).cloned();
        self.prepend(&owner_of(chat.session_id().as_ref()), &message.text(), images.collect());
    }

    /// Leaves the draft with its chat, since another is about to be shown.
    pub(super) fn set_aside(self) {
        self.owner.set_value(NO_CHAT.to_owned());
        self.read_saved();
    }

    /// Joins what is in the composer to the draft of the session that is now on screen.
    pub(super) fn belongs_to(self, session: Option<&SessionId>) {
        let owner = owner_of(session);
        if *self.owner.read_value() != owner {
            let (text, images) = (self.text.get_untracked(), self.images.get_untracked());
            self.take();
            self.owner.set_value(owner.clone());
            self.read_saved();
            self.prepend(&owner, &text, images);
        }
    }

    fn prepend(self, owner: &str, text: &str, mut images: Vec<Part>) {
        let join = |rest: String| match text.is_empty() || rest.is_empty() {
            true => [text, &rest].concat(),
            false => [text, "\n\n", &rest].concat(),
        };
        if *self.owner.read_value() == owner {
            self.set_text(join(self.text.get_untracked()));
            self.edit_images(|rest| drop(rest.splice(..0, images)));
        } else {
            save_text(owner, &join(load_text(owner)));
            images.extend(load_images(owner));
            save_images(owner, &images);
        }
    }

    fn read_saved(self) {
        self.text.set(load_text(&self.owner.read_value()));
        self.images.set(load_images(&self.owner.read_value()));
    }

    /// Forgets the draft of a session that has been deleted.
    pub fn discard(session: &SessionId) {
        save_text(&owner_of(Some(session)), "");
        save_images(&owner_of(Some(session)), &[]);
    }
}

fn is_in_flight(turns: &[Turn]) -> bool {
    turns.iter().all(|turn| turn.is_running() && turn.stored_id().is_none())
}

fn owner_of(session: Option<&SessionId>) -> String {
    session.map_or(NEW_CHAT.to_owned(), |id| format!("session:{id}"))
}

// Text and images are saved apart, so that images which do not fit cannot cost the text.
fn save_text(owner: &str, text: &str) {
    browser::save(&format!("draft:{owner}"), text);
}

fn load_text(owner: &str) -> String {
    browser::load(&format!("draft:{owner}"))
}

fn save_images(owner: &str, images: &[Part]) -> bool {
    let json = serde_json::to_string(images).ok().filter(|_| !images.is_empty());
    browser::save(&format!("images:{owner}"), &json.unwrap_or_default())
}

fn load_images(owner: &str) -> Vec<Part> {
    serde_json::from_str(&browser::load(&format!("images:{owner}"))).unwrap_or_default()
}
