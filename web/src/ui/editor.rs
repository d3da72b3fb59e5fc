//! Rewrites a question or a reply in place.

use leptos::html::Textarea;
use leptos::prelude::*;
use remote_agent::SnapshotId;
use web_sys::KeyboardEvent;

use super::Button;
use crate::browser;

/// What is typed is kept until it is saved or cancelled, and is there when the editor next opens.
#[component]
pub(super) fn Editor(
    label: &'static str,
    action: &'static str,
    id: SnapshotId,
    original: String,
    is_open: RwSignal<bool>,
    save: Callback<String>,
) -> impl IntoView {
    let key = StoredValue::new(format!("edit:{label}:{id}"));
    let kept = Some(browser::load(&key.read_value())).filter(|kept| !kept.is_empty());
    let text = RwSignal::new(kept.unwrap_or(original));
    let is_blank = Signal::derive(move || text.read().trim().is_empty());
    let field = NodeRef::<Textarea>::new();
    Effect::new(move |_| field.get().map(|field| field.focus().is_ok()));
    let close = move || {
        browser::save(&key.read_value(), "");
        is_open.set(false);
        browser::focus_composer();
    };
    let submit = move || {
        if !is_blank.get() {
            save.run(text.get());
            close();
        }
    };
    let on_key = move |event: KeyboardEvent| {
        if browser::is_submit(&event) {
            event.prevent_default();
            submit();
        } else if browser::is_escape(&event) {
            close();
        }
    };
    let on_input = move |event| {
        text.set(event_target_value(&event));
        browser::save(&key.read_value(), &text.read());
    };
    view! {
        <div class="editor">
            <textarea
                aria-label=label
                rows="3"
                dir="auto"
                node_ref=field
                prop:value=text.get_untracked()
                on:input=on_input
                on:keydown=on_key
            ></textarea>
            <div class="buttons">
                <p class="hint">"The original stays, as another branch."</p>
                {Button::new("Cancel").on_click(close)}
                {Button::primary(action).disabled(is_blank).on_click(submit)}
            </div>
        </div>
    }
}
