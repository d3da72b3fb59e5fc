//! A reply: its content, how it ended, and what it took.

use leptos::prelude::*;
use remote_agent::{FinishReason, SnapshotStatus, Turn};

use super::approval::Approval;
use super::content::Content;
use super::{Button, Icon, icon};
use crate::format;
use crate::state::{App, Reply};

/// A turn's reply as it grows.
pub(super) fn watch_reply(turn: Turn) -> Signal<Reply> {
    App::get().watch(move |_| Reply::of_turn(&turn)).into()
}

/// Only a reply that `is_last` asks for anything: a retry, or an answer to its tool calls.
#[component]
pub(super) fn ReplyBody(reply: Signal<Reply>, is_last: Signal<bool>) -> impl IntoView {
    let is_growing = Memo::new(move |_| reply.read().is_running());
    let messages = Signal::derive(move || reply.read().messages.clone());
    let ending = move || {
        if is_growing.get() {
            return view! { <span class="typing" role="img" aria-label="Writing"></span> }
                .into_any();
        }
        let reply = reply.get();
        let note = match (&reply.status, &reply.finish_reason) {
            _ if reply.has_failed() => return failure(reply, is_last.get()),
            _ if reply.is_imported() && reply.messages.is_empty() => "No reply",
            (SnapshotStatus::Aborted, _) => "Stopped",
            (_, Some(FinishReason::Length)) => "Cut off at the length limit",
            (_, Some(FinishReason::Blocked)) => "Blocked by the provider",
            // A file must not be able to offer a call of this agent's tools.
            _ if reply.is_imported() && !reply.interrupts().is_empty() => "Paused at a tool call",
            _ if is_last.get() && !reply.interrupts().is_empty() => {
                return view! { <Approval reply /> }.into_any();
            }
            _ => return ().into_any(),
        };
        let cause = reply.error.as_ref().filter(|_| reply.is_imported());
        let note = cause.map_or(note.to_owned(), |cause| format!("{note}: {cause}"));
        view! { <p class="ending">{note}</p> }.into_any()
    };
    view! {
        <div class="reply">
            <Content messages is_growing=is_growing.into() />
            {ending}
        </div>
    }
}

fn failure(reply: Reply, is_last: bool) -> AnyView {
    let app = App::get();
    let reason = reply.error.as_deref().map(format::sentence);
    // Of several replies that fail together, one interrupts a screen reader.
    let id = reply.id.clone();
    let is_first_failure = app.watch(move |view| {
        let mut failed = view.turns.iter().filter(|turn| turn.status() == SnapshotStatus::Failed);
        failed.next().is_none_or(|first| first.snapshot_id() == id)
    });
    let retry = Button::new("Try again").on_click(move || app.regenerate(&reply.id));
    let role = move || (is_last && is_first_failure.get()).then_some("alert");
    view! {
        <div class="notice error" role=role>
            {icon(Icon::ALERT)}
            <p><strong>"This reply failed. "</strong> {reason}</p>
            {is_last.then_some(retry)}
        </div>
    }
    .into_any()
}

/// The model, tokens, time and cost of a reply.
#[component]
pub(super) fn Facts(reply: Signal<Reply>, names_model: bool) -> impl IntoView {
    let facts = Memo::new(move |_| {
        let Reply { provenance, imported_time, .. } = &*reply.read();
        let model = provenance.model.as_deref().filter(|_| names_model).map(format::model_name);
        let facts = model.map(str::to_owned).into_iter().chain(format::facts(provenance));
        facts.chain(imported_time.as_deref().map(format::time)).collect::<Vec<_>>().join(" · ")
    });
    view! { <span class="facts">{facts}</span> }
}
