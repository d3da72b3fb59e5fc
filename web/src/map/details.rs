//! Under the map: a preview of one turn, and what can be done with it.

use leptos::prelude::*;
use remote_agent::SnapshotId;
use remote_agent::protocol::Origin;

use super::model::{MapModel, Purpose, Task};
use super::name_of;
use super::replay::ReplayDialog;
use crate::markdown::plain_text;
use crate::state::App;
use crate::ui::{Button, Comparison, ConfirmDelete, Icon};
use crate::{browser, format};

#[component]
pub(super) fn Details(model: MapModel) -> impl IntoView {
    let node = Memo::new(move |_| {
        [model.hovered.get(), model.cursor.get()].iter().flatten().find_map(|id| model.node(id))
    });
    let preview = move || {
        node.get().map(|node| {
            let imported = (node.origin == Origin::Import).then_some("imported");
            let facts = node.model.as_deref().map(format::model_name).into_iter().chain(imported);
            let facts = facts.collect::<Vec<_>>().join(" · ");
            view! {
                <b dir="auto">{name_of(&node)}</b>
                <p dir="auto">{plain_text(&node.preview)}</p>
                <span class="facts">{facts}</span>
            }
        })
    };
    let purpose = Memo::new(move |_| model.task.get().map(|task| task.purpose));
    let tools = move || match purpose.get() {
        None => view! { <Tools model /> }.into_any(),
        Some(purpose) => view! {
            <p role="status">{match purpose {
                Purpose::Compare => "Choose the turn to compare it with.",
                Purpose::Replay => "Choose the turn to replay it onto.",
            }}</p>
            {Button::new("Cancel").on_click(move || model.task.set(None))}
        }
        .into_any(),
    };
    let dialog = move || {
        let Task { purpose, first, second } = model.task.get()?;
        let second = second?;
        Some(untrack(|| task_dialog(model, purpose, first, second)))
    };
    view! {
        <div class="details">
            <div class="peek">{preview}</div>
            <div class="buttons">{tools}</div>
            {dialog}
        </div>
    }
}

fn task_dialog(
    model: MapModel,
    purpose: Purpose,
    first: SnapshotId,
    second: SnapshotId,
) -> AnyView {
    let on_close = Callback::new(move |_| model.task.set(None));
    let named = |id: SnapshotId| {
        let name = model.node(&id).as_ref().map(name_of).unwrap_or_default();
        (id, name)
    };
    match purpose {
        Purpose::Compare => {
            view! { <Comparison choices=vec![named(first), named(second)] on_close /> }.into_any()
        }
        Purpose::Replay => {
            view! { <ReplayDialog model to=first onto=second on_close /> }.into_any()
        }
    }
}

#[component]
fn Tools(model: MapModel) -> impl IntoView {
    let app = App::get();
    let has_no_turn = Memo::new(move |_| {
        model.cursor_index().is_none_or(|index| model.cells.read()[index].count > 1)
    });
    let begin = move |purpose| {
        model.task.set(model.cursor.get().map(|first| Task { purpose, first, second: None }));
        browser::focus(".canvas");
    };
    let doomed = RwSignal::new(None);
    let confirmation = move || {
        let id: SnapshotId = doomed.get()?;
        let tree = model.tree.read_untracked();
        let (name, turns) = (name_of(tree.get(&id)?), tree.subtree(&id).len());
        let loss = match turns - 1 {
            0 => format!("“{name}” and its reply will be deleted."),
            after => format!(
                "“{name}” will be deleted, with the {} after it.",
                format::count(after, "turn")
            ),
        };
        let on_answer = Callback::new(move |is_confirmed: bool| {
            doomed.set(None);
            if is_confirmed {
                app.delete_branch(id.clone());
            }
        });
        Some(view! { <ConfirmDelete title="Delete this branch?" loss turns on_answer /> })
    };
    let tool = |icon, label| Button::quiet(icon, label).disabled(has_no_turn);
    view! {
        {tool(Icon::COMPARE, "Compare…").on_click(move || begin(Purpose::Compare))}
        {tool(Icon::REPEAT, "Replay…").on_click(move || begin(Purpose::Replay))}
        {tool(Icon::TRASH, "Delete…").on_click(move || doomed.set(model.cursor.get()))}
        {confirmation}
    }
}
