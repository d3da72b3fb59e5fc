//! What the reader can ask for.

use leptos::prelude::*;
use remote_agent::{
    AgentError, Chat, Message, ModelChoice, Replay, Resume, SessionId, SnapshotId, SnapshotStatus,
    Turn,
};
use wasm_bindgen_futures::spawn_local;

use super::{App, Draft, PAGE};
use crate::browser;

impl App {
    /// Sends the draft.
    pub fn send(self) {
        if self.draft.is_empty() {
            return;
        }
        if self.opening.read_untracked().is_some() {
            self.chats.write_value().sends_when_open = true;
            return;
        }
        let (chat, message, choices) = (self.begin_at_end(), self.draft.take(), self.choices());
        let turns = if self.columns.lanes.get_untracked() && choices.len() > 1 {
            chat.lanes(choices).send(message.clone())
        } else {
            chat.variants(message.clone(), choices)
        };
        self.see_through(turns, Some(message));
    }

    /// Asks a snapshot's question again.
    pub fn regenerate(self, id: &SnapshotId) {
        self.see_through(self.begin_at_end().regenerate_variants(id, self.choices()), None);
    }

    /// Asks another question in place of a snapshot's.
    pub fn edit_question(self, id: &SnapshotId, text: &str) {
        let turns = self.begin_at_end().edit_variants(id, text, self.choices());
        self.see_through(turns, Some(Message::user(text)));
    }

    /// Adds a variant whose reply is `text`.
    pub fn edit_reply(self, id: &SnapshotId, text: &str) {
        let (chat, message) = (self.begin_at_end(), Message::user(text));
        let edited = chat.edit_reply(id, text);
        self.run(
            async move { edited.await.inspect_err(|_| self.draft.give_back(&chat, &message)) },
        );
    }

    /// Has a model combine variants.
    pub fn merge(self, ids: &[SnapshotId]) {
        self.see_through(vec![self.begin_at_end().merge(ids, ModelChoice::default())], None);
    }

    /// Answers the paused tool calls of a snapshot. If it is on offer, that picks it.
    pub fn resume(self, id: &SnapshotId, model: Option<String>, answers: Resume) {
        if self.view.read_untracked().turns.len() > 1 {
            self.pick(id);
        }
        // The agent may have lost that model since the call paused.
        let model = model.filter(|name| self.models().iter().any(|it| it.name == *name));
        let choice = ModelChoice { model, config: None };
        self.see_through(self.begin_at_end().variants(answers, [choice]), None);
    }

    /// Chooses a variant or a lane.
    pub fn pick(self, id: &SnapshotId) {
        self.run(self.begin_at_end().pick(id));
    }

    /// Goes back to a snapshot, so that the next message starts a branch there.
    pub fn fork(self, id: &SnapshotId) {
        self.run(self.begin_at_end().checkout(id));
    }

    /// Shows the branch below a snapshot, down to where it was last left.
    pub fn switch_to(self, id: &SnapshotId) {
        self.run(self.begin().checkout_branch(id));
    }

    /// Shows a snapshot of this session.
    pub fn go_to(self, id: &SnapshotId) {
        self.follows_end.set(true);
        self.run(self.begin().restore(id.clone()));
    }

    /// Asks a branch's questions again.
    pub fn replay(self, replay: Replay) {
        let replayed = self.begin_at_end().replay(replay);
        self.run(async move { shown_in_place(replayed.await) });
    }

    /// Stops the replies that are running.
    pub fn stop(self) {
        self.run(self.chat().abort());
    }

    /// Loads another page of the chat.
    pub async fn load_earlier(self) {
        if !self.excerpt.widen(self.chat().branch().snapshots(), false) {
            self.in_background(self.chat().load_earlier(PAGE).await);
        }
    }

    /// Deletes a snapshot and all that follows it.
    pub fn delete_branch(self, id: SnapshotId) {
        self.run(async move {
            self.agent().delete_branch(&id).await?;
            self.siblings.clear();
            *self.deletions.write() += 1;
            Ok(())
        });
    }

    /// Deletes a session.
    pub async fn delete_session(self, id: &SessionId) -> Result<(), AgentError> {
        self.agent().delete_session(id).await?;
        Draft::discard(id);
        *self.deletions.write() += 1;
        Ok(())
    }

    /// Plays the story of one greeting, two names, and one question with two answers.
    pub fn tell_story(self) {
        let chat = self.begin_at_end();
        // The map would hide the story on a narrow screen.
        self.shows_map.set(browser::is_wide());
        let story = async move {
            let ask = "What is my name?";
            let mut greeting = None;
            for text in ["Hello!", "My name is Bob.", ask, "My name is John.", ask] {
                if let Some(greeting) = greeting.as_ref().filter(|_| text != ask) {
                    chat.checkout(greeting).await?;
                }
                let turn = chat.send_stream(text);
                turn.response().await?;
                if turn.status() == SnapshotStatus::Aborted {
                    break;
                }
                greeting.get_or_insert(turn.snapshot_id());
            }
            Ok(())
        };
        self.run(async move { shown_in_place(story.await) });
    }

    /// Runs a call that changes what the server holds, and reports its failure.
    pub fn run<T>(self, call: impl Future<Output = Result<T, AgentError>> + 'static) {
        spawn_local(async move {
            match call.await {
                Ok(_) => self.refresh(),
                Err(error) => self.report(&error),
            }
        });
    }

    fn choices(self) -> Vec<ModelChoice> {
        untrack(|| self.columns.choices(&self.models()))
    }

    fn begin(self) -> Chat {
        self.problem.set(None);
        self.chats.write_value().next_url_is_step = true;
        self.chat()
    }

    /// Like `begin`, for a move whose button is about to go and whose result is at the end.
    fn begin_at_end(self) -> Chat {
        self.follows_end.set(true);
        browser::focus_composer();
        self.begin()
    }

    /// Waits for `turns`. If the server kept none, says why and returns `message` to the composer.
    fn see_through(self, turns: Vec<Turn>, message: Option<Message>) {
        let chat = self.chat();
        if let Some(message) = &message {
            self.draft.guard(chat.clone(), turns.clone(), message.clone());
        }
        spawn_local(async move {
            let mut failure = None;
            for turn in &turns {
                failure = turn.response().await.err().or(failure);
            }
            let is_kept = |turn: &Turn| {
                turn.stored_id().is_some() || turn.status() == SnapshotStatus::Completed
            };
            if turns.iter().any(is_kept) {
                return;
            }
            if let Some(message) = &message {
                self.draft.give_back(&chat, message);
            }
            if let Some(error) = failure.filter(|_| !chat.view().turns.contains(&turns[0])) {
                self.report(&error);
            }
        });
    }
}

/// Drops the error of a turn that ran and failed, which the conversation shows where it happened.
fn shown_in_place<T>(result: Result<T, AgentError>) -> Result<(), AgentError> {
    result.map(drop).or_else(|error| if error.response.is_some() { Ok(()) } else { Err(error) })
}
