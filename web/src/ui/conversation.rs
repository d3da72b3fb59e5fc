//! The `main` landmark: stored turns, then those that run, wait or are on offer.

use std::sync::Arc;

use leptos::prelude::*;
use remote_agent::{ChatView, Snapshot, Turn};

use super::content::Artifacts;
use super::exchange::{LiveExchange, QueuedQuestion, StoredExchange};
use super::offer::{LaneRounds, Offer};
use super::scroll::Scroller;
use super::welcome::Welcome;
use super::{Button, Icon, icon_button};
use crate::state::App;

/// Whether there is no turn of any kind to draw.
pub(super) fn is_empty(view: &ChatView) -> bool {
    view.snapshots().is_empty() && view.turns.is_empty() && view.queued.is_empty()
}

/// The stored turns that all columns share.
fn shared(view: &ChatView, rounds: &[Vec<Option<Arc<Snapshot>>>]) -> Vec<Arc<Snapshot>> {
    let own = rounds.iter().flatten().flatten();
    let first_own =
        |snapshot: &Arc<Snapshot>| own.clone().any(|it| it.snapshot_id == snapshot.snapshot_id);
    view.snapshots().iter().take_while(|snapshot| !first_own(snapshot)).cloned().collect()
}

#[component]
pub(super) fn Conversation() -> impl IntoView {
    let app = App::get();
    let scroller = Scroller::new(app);
    let turns = app.watch(|view| view.turns.clone());
    let queued = app.watch(|view| view.queued.clone());
    // A path is known by its end and its length, so a chunk costs the same in a chat of any length.
    let path = app.watch(|view| {
        (view.snapshots().len(), view.snapshots().last().map(|last| last.snapshot_id.clone()))
    });
    let rounds = Memo::new_with_compare(
        move |_| {
            turns.with(|_| ());
            let view = app.view.read_untracked();
            if view.has_lanes { view.lane_rounds() } else { Vec::new() }
        },
        |before, now| [before, now].iter().flatten().any(|rounds| !rounds.is_empty()),
    );
    let drawn = Memo::new(move |_| {
        path.with(|_| ());
        app.excerpt.of(app.view.read_untracked().snapshots())
    });
    let rows = move || {
        path.with(|_| ());
        let all = shared(&app.view.read_untracked(), &rounds.read());
        all.into_iter().take(drawn.read().end).skip(drawn.read().start).collect::<Vec<_>>()
    };
    let running_ids = app.watch(|view| view.current.as_ref().and_then(Turn::stored_id));
    let shown = Memo::new(move |_| {
        rows().iter().map(|row| row.snapshot_id.clone()).chain(running_ids.get()).collect()
    });
    app.siblings.keep_up_with(app, shown);
    let is_empty = app.watch(move |view| is_empty(view) && app.opening.read().is_none());
    let end = Memo::new(move |_| path.get().1.filter(|_| turns.read().is_empty()));
    let has_earlier = app.watch(move |view| app.excerpt.has_earlier(&view.branch));
    let has_later = Memo::new(move |_| drawn.read().end < path.read().0);
    let is_busy = app.watch(ChatView::is_running);
    let latest = move || match &turns.read()[..] {
        [] => ().into_any(),
        [turn] => view! { <LiveExchange turn=turn.clone() /> }.into_any(),
        turns => view! { <Offer turns=turns.to_vec() /> }.into_any(),
    };
    let earlier =
        move || Button::new("Show earlier turns").on_click(move || scroller.load_earlier());
    let waiting = |turn| view! { <QueuedQuestion turn /> };
    let rest = move || {
        if has_later.get() {
            return Button::new("Show later turns").on_click(move || _ = scroller.draw_later());
        }
        view! {
            <LaneRounds rounds />
            {latest}
            <Artifacts />
            {move || queued.get().into_iter().map(waiting).collect_view()}
        }
        .into_any()
    };
    view! {
        <main
            aria-label="Conversation"
            aria-busy=move || (is_busy.get() || app.opening.read().is_some()).to_string()
            tabindex="0"
            node_ref=scroller.frame
            on:scroll=move |_| scroller.on_scroll()
        >
            <div class="thread" node_ref=scroller.content>
                {move || is_empty.get().then(|| view! { <Welcome /> })}
                {move || has_earlier.get().then(earlier)}
                <For each=rows key=|row| row.snapshot_id.clone() let:snapshot>
                    <StoredExchange snapshot end />
                </For>
                {rest}
            </div>
            <div class="to-end">
                {move || (!app.follows_end.get()).then(|| {
                    icon_button(Icon::DOWN, "Go to the end", move || app.follows_end.set(true))
                })}
            </div>
        </main>
    }
}
