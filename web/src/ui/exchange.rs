//! A question and its one reply, with all that can be done to them.

use std::sync::Arc;

use leptos::prelude::*;
use remote_agent::{Role, SharedMessage, Snapshot, SnapshotId, Turn};

use super::button::copy_button;
use super::content::{Bubble, Content};
use super::editor::Editor;
use super::reply::{Facts, ReplyBody, watch_reply};
use super::switch::Switch;
use super::{Icon, icon_button};
use crate::state::{App, Axis, Reply};

/// A turn that has ended. `end` names the snapshot that nothing on screen follows, if one does.
#[component]
pub(super) fn StoredExchange(
    snapshot: Arc<Snapshot>,
    end: Memo<Option<SnapshotId>>,
) -> impl IntoView {
    // A Genkit server gives a whole history as one snapshot; only its last question can change.
    let mut earlier: Vec<SharedMessage> = snapshot.messages().cloned().collect();
    let asked = earlier.iter().rposition(|message| message.role() == Role::User);
    earlier.truncate(asked.map_or(0, |index| index + 1));
    let question = earlier.pop();
    let reply = Signal::stored(Reply::of_snapshot(&snapshot));
    // An imported reply without a question would ask the model nothing.
    let may_regenerate = question.is_some() || !reply.read_untracked().is_imported();
    let id = Signal::stored(snapshot.snapshot_id.clone());
    let is_last = Memo::new(move |_| end.get() == Some(id.get()));
    view! {
        {earlier.into_iter().map(earlier_message).collect_view()}
        <article class="exchange">
            {question.map(|message| view! { <Question message id /> })}
            <Answer reply is_last=is_last.into() may_fork=!snapshot.hidden may_regenerate />
        </article>
    }
}

pub(super) fn earlier_message(message: SharedMessage) -> AnyView {
    match message.role() {
        Role::System => ().into_any(),
        Role::User => view! { <div class="question"><Bubble message /></div> }.into_any(),
        _ => view! { <Content messages=Signal::stored(vec![message]) /> }.into_any(),
    }
}

/// A turn that is running, or has failed.
#[component]
pub(super) fn LiveExchange(turn: Turn) -> impl IntoView {
    let reply = watch_reply(turn.clone());
    view! {
        <article class="exchange">
            <LiveQuestion turn />
            <Answer reply is_last=Signal::stored(true) may_fork=false may_regenerate=true />
        </article>
    }
}

/// The question of a turn, which in a replay is known only once the turn has started.
#[component]
pub(super) fn LiveQuestion(turn: Turn) -> impl IntoView {
    let (app, asked) = (App::get(), turn.clone());
    let question = app.watch(move |_| asked.question());
    let id = app.watch(move |view| view.current.as_ref().unwrap_or(&turn).snapshot_id());
    move || question.get().map(|message| view! { <Question message id=id.into() /> })
}

/// A message that will be sent when the reply before it has ended.
#[component]
pub(super) fn QueuedQuestion(turn: Turn) -> impl IntoView {
    turn.question().map(|message| {
        view! {
            <div class="question queued">
                <Bubble message />
                <p class="hint">"Waiting for the reply above"</p>
            </div>
        }
    })
}

#[component]
fn Question(message: SharedMessage, id: Signal<SnapshotId>) -> impl IntoView {
    let app = App::get();
    let message = StoredValue::new(message);
    let text = move || message.read_value().text();
    let is_editing = RwSignal::new(false);
    let save = Callback::new(move |text: String| app.edit_question(&id.get(), &text));
    let body = move || {
        if !is_editing.get() {
            return view! { <Bubble message=message.get_value() /> }.into_any();
        }
        let (id, original) = untrack(|| (id.get(), text()));
        view! { <Editor label="Question" action="Ask again" id original is_open=is_editing save /> }
            .into_any()
    };
    let is_found = move || app.excerpt.has_found(&|| id.get(), true);
    view! {
        <div class="question" class:editing=is_editing class:found=is_found>
            {body}
            <div class="actions">
                {copy_button("Copy question", text)}
                {icon_button(Icon::EDIT, "Edit question", move || is_editing.set(true))}
                <Switch id axis=Axis::Edit />
            </div>
        </div>
    }
}

#[component]
fn Answer(
    reply: Signal<Reply>,
    is_last: Signal<bool>,
    may_fork: bool,
    may_regenerate: bool,
) -> impl IntoView {
    let app = App::get();
    let id = Memo::new(move |_| reply.read().id.clone());
    let is_editing = RwSignal::new(false);
    let is_usable = Memo::new(move |_| reply.read().status.can_continue());
    let save = Callback::new(move |text: String| app.edit_reply(&id.get(), &text));
    let edit = move || icon_button(Icon::EDIT, "Edit reply", move || is_editing.set(true));
    let fork = move || icon_button(Icon::FORK, "Fork from here", move || app.fork(&id.get()));
    let buttons = move || {
        let is_reply = !reply.read_untracked().is_system();
        let copy = || copy_button("Copy reply", move || reply.read().text());
        let regenerate =
            || icon_button(Icon::REPEAT, "Regenerate", move || app.regenerate(&id.get()));
        view! {
            {is_reply.then(copy)}
            {may_regenerate.then(regenerate)}
            {move || (is_reply && app.is_forkline()).then(edit)}
            {move || (may_fork && !is_last.get()).then(fork)}
        }
    };
    let body = move || {
        if !is_editing.get() {
            return view! { <ReplyBody reply is_last /> }.into_any();
        }
        let (id, original) = untrack(|| (id.get(), reply.read().text()));
        view! { <Editor label="Reply" action="Save" id original is_open=is_editing save /> }
            .into_any()
    };
    let is_found = move || app.excerpt.has_found(&|| id.get(), false);
    view! {
        <div class="answer" class:editing=is_editing class:found=is_found>
            {body}
            <div class="actions">
                <Switch id=id.into() axis=Axis::Variant />
                {move || is_usable.get().then(buttons)}
                <Facts reply names_model=true />
            </div>
        </div>
    }
}
