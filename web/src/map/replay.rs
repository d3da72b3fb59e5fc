//! Sets up a replay: from which question, and on which model.

use leptos::prelude::*;
use remote_agent::protocol::TreeNode;
use remote_agent::{Replay, SnapshotId};

use super::model::MapModel;
use super::name_of;
use crate::format;
use crate::state::App;
use crate::ui::{Dialog, model_options};

/// Offers to ask the questions that lead to `to` again, after `onto`.
#[component]
pub(super) fn ReplayDialog(
    model: MapModel,
    to: SnapshotId,
    onto: SnapshotId,
    on_close: Callback<bool>,
) -> impl IntoView {
    let app = App::get();
    let tree = model.tree.read_untracked();
    let (source, target) = (tree.path(&to), tree.path(&onto));
    let last = source.len().saturating_sub(1);
    let shared =
        source.iter().zip(&target).take_while(|(a, b)| a.order == b.order).count().min(last);
    // The likeliest wish is to go on as the other branch did from the same depth.
    let likeliest = target.len().clamp(shared, last);
    let from = RwSignal::new(
        source.get(likeliest).map(|node| node.snapshot_id.clone()).unwrap_or_default(),
    );
    let option = |(index, node): (usize, &&TreeNode)| {
        let name =
            format!("{} ({})", name_of(node), format::count(source.len() - index, "question"));
        let id = node.snapshot_id.to_string();
        view! { <option value=id selected=index == likeliest>{name}</option> }
    };
    let options = source.iter().enumerate().skip(shared).map(option).collect_view();
    let chosen = RwSignal::new(None);
    let models = untrack(|| app.models()).into_iter().map(|model| model.name).collect();
    let summary = format!(
        "The questions are asked again, one by one, after “{}”.",
        target.last().map(|it| name_of(it)).unwrap_or_default()
    );
    let on_close = Callback::new(move |is_confirmed: bool| {
        if is_confirmed {
            let (from, to, onto) = (from.get(), to.clone(), Some(onto.clone()));
            app.replay(Replay { from, to, onto, model: chosen.get(), config: None });
        }
        on_close.run(is_confirmed);
    });
    let choose_start = move |event| from.set(event_target_value(&event).into());
    let choose_model =
        move |event| chosen.set(Some(event_target_value(&event)).filter(|it| !it.is_empty()));
    view! {
        <Dialog title="Replay onto another branch" action="Replay".to_owned() on_close>
            <p>{summary}</p>
            <label class="field">
                "Start from"
                <select on:change=choose_start>{options}</select>
            </label>
            <label class="field">
                "Model"
                <select on:change=choose_model>
                    <option value="">"The same as before"</option>
                    {model_options(models, chosen.into())}
                </select>
            </label>
        </Dialog>
    }
}
