//! Replies side by side: variants that wait for a pick, or lanes.

use std::sync::Arc;

use leptos::ev;
use leptos::prelude::*;
use remote_agent::{Snapshot, SnapshotId, SnapshotStatus, Turn};
use web_sys::{Element, KeyboardEvent};

use super::button::copy_button;
use super::content::Bubble;
use super::exchange::LiveQuestion;
use super::reply::{Facts, ReplyBody, watch_reply};
use super::{Button, Comparison, Icon, icon, icon_button};
use crate::format;
use crate::state::{App, Reply};

#[component]
pub(super) fn Offer(turns: Vec<Turn>) -> impl IntoView {
    let app = App::get();
    let has_lanes = app.view.read_untracked().has_lanes;
    let noun = if has_lanes { "lane" } else { "variant" };
    let keys = window_event_listener(ev::keydown, move |event| pick_by_key(app, &event));
    on_cleanup(move || keys.remove());
    let current = app.watch(|view| {
        view.turns.iter().position(|turn| Some(turn) == view.current.as_ref() && may_pick(turn))
    });
    let goes_on_in_lanes =
        move || has_lanes && app.columns.lanes.get() && app.columns.count.get() > 1;
    let column = |(index, turn): (usize, &Turn)| {
        let is_next = Signal::derive(move || current.get() == Some(index) && !goes_on_in_lanes());
        view! { <Column noun number=index + 1 turn=turn.clone() is_next /> }
    };
    let hint = move || match current.get() {
        None => String::new(),
        Some(_) if goes_on_in_lanes() => "Your next message goes to every lane.".to_owned(),
        Some(index) if !app.view.read().queued.is_empty() => {
            format!("Your message will follow {noun} {}.", index + 1)
        }
        Some(index) => {
            format!("Choose one, or write to continue from {noun} {}.", index + 1)
        }
    };
    view! {
        <article class="exchange offer" data-columns=turns.len()>
            <LiveQuestion turn=turns[0].clone() />
            <div class="columns">{turns.iter().enumerate().map(column).collect_view()}</div>
            <div class="offer-bar">
                <p class="hint">{hint}</p>
                <OfferTools may_merge=!has_lanes />
            </div>
        </article>
    }
}

fn may_pick(turn: &Turn) -> bool {
    turn.is_running() || (turn.status() != SnapshotStatus::Failed && turn.snapshot().is_some())
}

/// A digit picks that column: by itself outside a text field, and with Alt anywhere.
fn pick_by_key(app: App, event: &KeyboardEvent) {
    let is_typing = matches!(
        event_target::<Element>(event).closest("textarea, select, input:not([type])"),
        Ok(Some(_))
    );
    // On a Mac, Alt and a digit type a character, which must stay possible.
    if event.ctrl_key() || event.meta_key() || (is_typing && !event.alt_key()) {
        return;
    }
    let index = event.key().parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    let view = app.view.get_untracked();
    let turn = index.and_then(|index| view.turns.get(index)).filter(|_| view.queued.is_empty());
    if let Some(turn) = turn.filter(|turn| may_pick(turn)) {
        event.prevent_default();
        app.pick(&turn.snapshot_id());
    }
}

#[component]
fn Column(noun: &'static str, number: usize, turn: Turn, is_next: Signal<bool>) -> impl IntoView {
    let app = App::get();
    let reply = watch_reply(turn.clone());
    let may_pick = app.watch(move |_| may_pick(&turn));
    let model = Memo::new(move |_| model_of(&reply.read()).unwrap_or(format!("Reply {number}")));
    // A message that is waiting has settled which reply it follows.
    let is_settled = app.watch(|view| !view.queued.is_empty());
    let buttons = move || {
        view! {
            {copy_button("Copy reply", move || reply.read().text())}
            <button
                type="button"
                class="button pick"
                disabled=is_settled
                aria-label=format!("Pick {noun} {number}")
                aria-keyshortcuts=format!("{number} Alt+{number}")
                title=format!("Alt+{number}, or {number} outside a text field")
                on:click=move |_| app.pick(&reply.get().id)
            >
                {icon(Icon::CHECK)}
                "Pick"
            </button>
        }
    };
    let is_found = move || app.excerpt.has_found(&|| reply.read().id.clone(), false);
    view! {
        <div
            class="column"
            class:next=is_next
            class:found=is_found
            role="group"
            aria-label=format!("Reply {number}")
        >
            <div class="column-head">
                <kbd>{number}</kbd>
                <span class="model">{model}</span>
                {move || is_next.get().then(|| view! { <span class="tag">"Default"</span> })}
            </div>
            <ReplyBody reply is_last=Signal::stored(true) />
            <div class="actions">
                <Facts reply names_model=false />
                {move || may_pick.get().then(buttons)}
            </div>
        </div>
    }
}

fn model_of(reply: &Reply) -> Option<String> {
    reply.provenance.model.as_deref().map(|model| format::model_name(model).to_owned())
}

/// What can be done with the replies together.
#[component]
fn OfferTools(may_merge: bool) -> impl IntoView {
    let app = App::get();
    let ended: Memo<Vec<(SnapshotId, String)>> = app.watch(move |view| {
        let ended =
            view.turns.iter().zip(1..).filter(|(turn, _)| !turn.is_running() && may_pick(turn));
        ended.map(|(turn, number)| (turn.snapshot_id(), format!("Reply {number}"))).collect()
    });
    let is_comparing = RwSignal::new(false);
    let too_few = Signal::derive(move || ended.read().len() < 2);
    let tool = move |icon, label| Button::quiet(icon, label).disabled(too_few);
    let compare = move || tool(Icon::COMPARE, "Compare").on_click(move || is_comparing.set(true));
    let ids = move || ended.get().into_iter().map(|(id, _)| id).collect::<Vec<_>>();
    let merge = move || tool(Icon::MERGE, "Merge").on_click(move || app.merge(&ids()));
    let regenerate =
        move || app.chat().view().snapshot_id().iter().for_each(|id| app.regenerate(id));
    let is_forkline = Memo::new(move |_| app.is_forkline());
    let comparison = move || {
        let on_close = Callback::new(move |_| is_comparing.set(false));
        view! { <Comparison choices=ended.get_untracked() on_close /> }
    };
    view! {
        {move || is_forkline.get().then(compare)}
        {move || (is_forkline.get() && may_merge).then(merge)}
        {may_merge.then(|| icon_button(Icon::REPEAT, "Regenerate", regenerate))}
        {move || is_comparing.get().then(comparison)}
    }
}

/// The earlier rounds of lanes, each lane in its column.
#[component]
pub(super) fn LaneRounds(rounds: Memo<Vec<Vec<Option<Arc<Snapshot>>>>>) -> impl IntoView {
    let excerpt = App::get().excerpt;
    let column = move |snapshot: Option<Arc<Snapshot>>| {
        let Some(snapshot) = snapshot else { return view! { <div></div> }.into_any() };
        let reply = Signal::stored(Reply::of_snapshot(&snapshot));
        let is_found = move || {
            let id = || snapshot.snapshot_id.clone();
            excerpt.has_found(&id, false) || excerpt.has_found(&id, true)
        };
        view! {
            <div class="column past" class:found=is_found>
                <ReplyBody reply is_last=Signal::stored(false) />
                <div class="actions">
                    <Facts reply names_model=true />
                    {copy_button("Copy reply", move || reply.read().text())}
                </div>
            </div>
        }
        .into_any()
    };
    let round = move |round: Vec<Option<Arc<Snapshot>>>| {
        let question = round.iter().flatten().find_map(|snapshot| snapshot.question.clone());
        let count = round.len();
        view! {
            <article class="exchange offer" data-columns=count>
                {question.map(|message| view! { <div class="question"><Bubble message /></div> })}
                <div class="columns">{round.into_iter().map(column).collect_view()}</div>
            </article>
        }
    };
    let ids = |round: &Vec<Option<Arc<Snapshot>>>| -> Vec<_> {
        round.iter().map(|lane| lane.as_ref().map(|it| it.snapshot_id.clone())).collect()
    };
    view! { <For each=move || rounds.get() key=ids children=round /> }
}
