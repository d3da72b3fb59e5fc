//! Two replies, with the words in which they differ marked.

use leptos::prelude::*;
use remote_agent::SnapshotId;
use remote_agent::protocol::{self, DiffKind, DiffSpan};
use wasm_bindgen_futures::spawn_local;

use super::Dialog;
use crate::format;
use crate::state::App;

/// Compares any two of `choices`, which are at least two snapshots with their names.
#[component]
pub fn Comparison(choices: Vec<(SnapshotId, String)>, on_close: Callback<bool>) -> impl IntoView {
    let app = App::get();
    let choices = StoredValue::new(choices);
    let pair = RwSignal::new([0, 1]);
    let result = RwSignal::new(None);
    Effect::new(move || {
        let asked = pair.get();
        let [a, b] = asked.map(|index| choices.read_value()[index].0.clone());
        spawn_local(async move {
            let answer = app.agent().compare(&a, &b).await;
            if pair.try_get_untracked() == Some(asked) {
                result.set(Some(answer.map_err(|error| format::sentence(&error.message))));
            }
        });
    });
    let side = move |side: usize| {
        let option = |(index, (_, name))| {
            view! { <option value=index selected=index == side>{name}</option> }
        };
        let choose =
            move |event| pair.write()[side] = event_target_value(&event).parse().unwrap_or(side);
        view! {
            <div>
                <select aria-label=["First reply", "Second reply"][side] on:change=choose>
                    {choices.get_value().into_iter().enumerate().map(option).collect_view()}
                </select>
                {move || Some(half(result.read().as_ref()?.as_ref().ok()?, side))}
            </div>
        }
    };
    let alert = |reason| view! { <p class="notice error" role="alert">{reason}</p> };
    view! {
        <Dialog title="Compare" class="wide" on_close>
            {move || result.get()?.err().map(alert)}
            <div class="halves">{side(0)} {side(1)}</div>
        </Dialog>
    }
}

fn half(comparison: &protocol::Comparison, side: usize) -> AnyView {
    let branch = [&comparison.a, &comparison.b][side];
    let span = |DiffSpan { kind, text }: DiffSpan| match (kind, side) {
        (DiffKind::Same, _) => text.into_any(),
        (DiffKind::Removed, 0) => view! { <del>{text}</del> }.into_any(),
        (DiffKind::Added, 1) => view! { <ins>{text}</ins> }.into_any(),
        _ => ().into_any(),
    };
    let words = comparison.diff.iter().cloned().map(span).collect_view();
    let facts = [
        branch.model.as_deref().map(|model| format::model_name(model).to_owned()),
        Some(format!("{} since they parted", format::count(branch.turns as usize, "turn"))),
        (branch.usage.output_tokens > 0).then(|| format::tokens(branch.usage)),
        branch.cost.map(format::cost),
    ];
    let state = branch.state.as_ref().filter(|_| !comparison.state_patch.is_empty());
    view! {
        <p class="difference" dir="auto">{words}</p>
        {state.map(|state| view! { <pre>{format::json(state)}</pre> })}
        <p class="facts">{facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")}</p>
    }
    .into_any()
}
