//! "‹ 2/3 ›": moves between the edits of a question, or the variants of a reply.

use leptos::html::Span;
use leptos::prelude::*;
use remote_agent::SnapshotId;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::{Icon, icon_button};
use crate::state::{App, Axis};

#[component]
pub(super) fn Switch(id: Signal<SnapshotId>, axis: Axis) -> impl IntoView {
    let app = App::get();
    let all = Memo::new(move |_| app.siblings.along(&id.read(), axis));
    let group = NodeRef::<Span>::new();
    // A switch replaces the turn that it is in, so the keyboard is handed to the new turn's.
    Effect::new(move |_| {
        let group = group.get()?;
        let is_meant =
            |(to, along, _): &mut (SnapshotId, Axis, bool)| (&*to, *along) == (&id.get(), axis);
        let (.., is_next) = app.siblings.takes_focus.write_value().take_if(is_meant)?;
        let arrow = if is_next { group.last_element_child() } else { group.first_element_child() };
        arrow?.unchecked_into::<HtmlElement>().focus().ok()
    });
    let (name, previous, next) = match axis {
        Axis::Edit => ("Edits", "Previous edit", "Next edit"),
        Axis::Variant => ("Replies", "Previous reply", "Next reply"),
    };
    move || {
        let all = all.get();
        let index = all.iter().position(|other| *other == *id.read()).filter(|_| all.len() > 1)?;
        let step = |is_next: bool| {
            let to = all[(index + if is_next { 1 } else { all.len() - 1 }) % all.len()].clone();
            move || {
                app.siblings.takes_focus.set_value(Some((to.clone(), axis, is_next)));
                app.switch_to(&to);
            }
        };
        Some(view! {
            <span class="switch" role="group" aria-label=name node_ref=group>
                {icon_button(Icon::LEFT, previous, step(false))}
                {format!("{}/{}", index + 1, all.len())}
                {icon_button(Icon::RIGHT, next, step(true))}
            </span>
        })
    }
}
