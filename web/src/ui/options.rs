//! The controls under the composer: how many replies, of which models, as variants or lanes.

use leptos::prelude::*;

use crate::format;
use crate::state::{App, MAX_COLUMNS};

#[component]
pub(super) fn Options() -> impl IntoView {
    let app = App::get();
    let columns = app.columns;
    let choice = move |count: usize| {
        view! {
            <label>
                <input
                    type="radio"
                    name="variants"
                    aria-label=format::count(count, "variant")
                    prop:checked=move || columns.count.get() == count
                    on:change=move |_| columns.count.set(count)
                />
                {count}
            </label>
        }
    };
    let may_have_lanes = Memo::new(move |_| app.models().len() > 1 && columns.count.get() > 1);
    let set_lanes = move |event| columns.set_lanes(event_target_checked(&event), &app.models());
    let lanes = move || {
        view! {
            <label class="toggle" title="Each model continues its own history">
                <input
                    type="checkbox"
                    prop:checked=move || columns.lanes.get()
                    on:change=set_lanes
                />
                "Lanes"
            </label>
        }
    };
    view! {
        <div class="count" role="radiogroup" aria-label="Variants">
            <span aria-hidden="true">"Variants"</span>
            <div class="segments">{(1..=MAX_COLUMNS).map(choice).collect_view()}</div>
        </div>
        {move || may_have_lanes.get().then(lanes)}
    }
}

/// A model for each column, if there is a choice.
#[component]
pub(super) fn ModelRow() -> impl IntoView {
    let app = App::get();
    let names = Memo::new(move |_| app.models().into_iter().map(|it| it.name).collect::<Vec<_>>());
    let select = move |column: usize| {
        let chosen = move || app.columns.model(column, &app.models()).map(|it| it.name.clone());
        view! {
            <select
                aria-label=format!("Model {}", column + 1)
                on:change=move |event| app.columns.set_model(column, event_target_value(&event))
            >
                {model_options(names.get(), Signal::derive(chosen))}
            </select>
        }
    };
    move || {
        let selects = || (0..app.columns.count.get()).map(select).collect_view();
        (names.read().len() > 1).then(|| view! { <div class="models">{selects()}</div> })
    }
}

/// The options of a list of models. Providers are named only where models would look alike.
pub fn model_options(names: Vec<String>, chosen: Signal<Option<String>>) -> impl IntoView {
    let option = |name: &String| {
        let (short, value) = (format::model_name(name), name.clone());
        let is_unique = names.iter().filter(|it| format::model_name(it) == short).count() == 1;
        view! {
            <option value=name.clone() prop:selected=move || chosen.read().as_ref() == Some(&value)>
                {if is_unique { short } else { name }.to_owned()}
            </option>
        }
    };
    names.iter().map(option).collect_view()
}
