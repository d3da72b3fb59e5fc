//! Which chat is on screen, and the URL that names it.

use leptos::ev;
use leptos::prelude::*;
use remote_agent::{Chat, ChatView, Lookup, SnapshotId, Status, Subscription, Turn};
use wasm_bindgen_futures::spawn_local;

use super::{App, PAGE, Problem};
use crate::{browser, format};

pub(super) struct Chats {
    pub(super) shown: Chat,
    subscription: Option<Subscription>,
    /// Chats that were left in mid-reply. Coming back to one finds its streams and its queue.
    left_busy: Vec<Chat>,
    /// The reader has asked for a move, so the next URL is a step that Back can undo.
    pub(super) next_url_is_step: bool,
    /// Enter was pressed before the chat had loaded.
    pub(super) sends_when_open: bool,
    awaits_frame: bool,
}

impl Chats {
    pub(super) fn new(shown: Chat) -> Self {
        Self {
            shown,
            subscription: None,
            left_busy: Vec::new(),
            next_url_is_step: false,
            sends_when_open: false,
            awaits_frame: false,
        }
    }

    /// Stops listening to the chat on screen, and returns the busy chat that `lookup` names.
    fn leave_for(&mut self, lookup: &Lookup) -> Option<Chat> {
        if self.subscription.take().is_some() {
            self.left_busy.push(self.shown.clone());
        }
        self.sends_when_open = false;
        self.left_busy.retain(|chat| chat.view().is_running());
        let is_named = |chat: &Chat| match lookup {
            Lookup { snapshot_id: id @ Some(_), .. } => stored_id(&chat.view()) == *id,
            Lookup { session_id: id, .. } => id.is_some() && chat.session_id() == *id,
        };
        let index = self.left_busy.iter().rposition(is_named)?;
        Some(self.left_busy.remove(index))
    }
}

/// The latest snapshot on screen that the server has.
pub(super) fn stored_id(view: &ChatView) -> Option<SnapshotId> {
    view.current.as_ref().and_then(Turn::stored_id).or_else(|| view.branch.snapshot_id().cloned())
}

impl App {
    pub(super) fn follow_url(self) {
        let open_url = move || self.load(browser::snapshot_in_url().map(Lookup::from), false);
        open_url();
        window_event_listener(ev::popstate, move |_| open_url());
    }

    /// Shows a snapshot or a session, or else a new chat.
    pub fn open(self, lookup: Option<Lookup>) {
        self.load(lookup, true);
    }

    fn load(self, lookup: Option<Lookup>, is_step: bool) {
        self.chats.write_value().next_url_is_step = is_step;
        let busy = self.chats.write_value().leave_for(&lookup.clone().unwrap_or_default());
        self.problem.set(None);
        self.excerpt.clear();
        self.draft.set_aside();
        match (busy, lookup) {
            (Some(chat), _) => self.show(chat),
            (None, None) => self.show(self.agent().chat()),
            (None, lookup) => {
                self.opening.set(lookup);
                self.finish_opening();
            }
        }
    }

    /// Loads the chat that is being opened, if there is one.
    pub(super) fn finish_opening(self) {
        let Some(lookup) = self.opening.get_untracked() else { return };
        spawn_local(async move {
            let loaded = self.agent().load_chat_end(lookup.clone(), PAGE).await;
            if self.opening.get_untracked() != Some(lookup) {
                return;
            }
            match loaded {
                Ok(chat) => {
                    self.show(chat);
                    if std::mem::take(&mut self.chats.write_value().sends_when_open) {
                        self.send();
                    }
                }
                Err(error) if error.status == Status::Unavailable => self.lose_connection(),
                Err(error) => {
                    self.excerpt.clear();
                    self.must_sign_in.set(error.status == Status::Unauthenticated);
                    self.problem.set(Some(Problem::DeadLink(format::sentence(&error.message))));
                    self.show(self.agent().chat());
                }
            }
        });
    }

    fn show(self, chat: Chat) {
        let subscription = Some(chat.subscribe(move || self.draw_next_frame()));
        self.chats.update_value(|chats| (chats.shown, chats.subscription) = (chat, subscription));
        self.opening.set(None);
        self.follows_end.set(true);
        self.excerpt.draw_all();
        self.draw();
        self.go_to_found();
    }

    fn draw_next_frame(self) {
        if !std::mem::replace(&mut self.chats.write_value().awaits_frame, true) {
            request_animation_frame(move || {
                self.chats.write_value().awaits_frame = false;
                if self.opening.read_untracked().is_none() {
                    self.draw();
                }
            });
        }
    }

    pub(super) fn draw(self) {
        let view = self.chat().view();
        self.draft.belongs_to(view.session_id.as_ref());
        self.name_in_url(&view);
        self.view.set(view);
    }

    fn name_in_url(self, view: &ChatView) {
        let is_on_its_way = |turn: &Turn| turn.is_running() && turn.stored_id().is_none();
        // A dead link stays in the address bar, where a slip in it can be corrected.
        let is_dead_link = matches!(*self.problem.read_untracked(), Some(Problem::DeadLink(_)));
        if is_dead_link || view.current.as_ref().is_some_and(is_on_its_way) {
            return;
        }
        let id = stored_id(view);
        if id != browser::snapshot_in_url() {
            let is_step = std::mem::take(&mut self.chats.write_value().next_url_is_step);
            browser::set_url(id.as_ref(), is_step);
        }
    }
}
