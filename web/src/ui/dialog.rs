//! Modal dialogs.

use leptos::html;
use leptos::prelude::*;

use super::{Button, Icon, icon_button};
use crate::format;

/// A modal dialog. `on_close` runs once it has closed and given the keyboard back, and is told
/// whether that was by the button named `action`.
#[component]
pub fn Dialog(
    title: &'static str,
    on_close: Callback<bool>,
    #[prop(optional)] class: &'static str,
    #[prop(optional)] action: Option<String>,
    children: Children,
) -> impl IntoView {
    let dialog = NodeRef::<html::Dialog>::new();
    let is_confirmed = StoredValue::new(false);
    Effect::new(move |_| dialog.get().map(|dialog| dialog.show_modal().is_ok()));
    let close = move |confirms| {
        is_confirmed.set_value(confirms);
        dialog.get().inspect(|dialog| dialog.close());
    };
    let buttons = action.map(|action| {
        view! {
            <div class="buttons">
                {Button::new("Cancel").on_click(move || close(false))}
                {Button::primary(action).on_click(move || close(true))}
            </div>
        }
    });
    view! {
        <dialog
            class=class
            aria-label=title
            node_ref=dialog
            on:close=move |_: web_sys::Event| on_close.run(is_confirmed.get_value())
            on:keydown=|event| event.stop_propagation()
        >
            <div class="dialog-bar">
                <h2>{title}</h2>
                {icon_button(Icon::CLOSE, "Close", move || close(false))}
            </div>
            {children()}
            {buttons}
        </dialog>
    }
}

/// Asks before `turns` turns are deleted; `loss` says which.
#[component]
pub fn ConfirmDelete(
    title: &'static str,
    loss: String,
    turns: usize,
    on_answer: Callback<bool>,
) -> impl IntoView {
    let action = format!("Delete {}", format::count(turns, "turn"));
    view! {
        <Dialog title class="danger" action on_close=on_answer>
            <p>{loss} " This cannot be undone."</p>
        </Dialog>
    }
}
