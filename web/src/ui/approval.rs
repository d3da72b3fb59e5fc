//! Asks the reader about tool calls that have paused.

use leptos::prelude::*;
use remote_agent::{Interrupt, Part};
use serde_json::{Value, json};

use super::Button;
use crate::state::{App, Reply};
use crate::{browser, format};

/// The turn resumes once every call has an answer.
#[component]
pub(super) fn Approval(reply: Reply) -> impl IntoView {
    let app = App::get();
    let interrupts = reply.interrupts();
    let answers = RwSignal::new(vec![None; interrupts.len()]);
    let reply = StoredValue::new(reply);
    let card = move |(index, interrupt): (usize, Interrupt)| {
        let answer = Callback::new(move |part: Part| {
            answers.write()[index] = Some(part);
            if let Some(all) = answers.get().into_iter().collect::<Option<Vec<Part>>>() {
                let Reply { id, provenance, .. } = reply.get_value();
                answers.write().fill(None);
                app.resume(&id, provenance.model, Interrupt::resume(all));
            }
        });
        let is_answered = Signal::derive(move || answers.read()[index].is_some());
        view! { <PausedCall interrupt is_answered answer /> }
    };
    interrupts.into_iter().enumerate().map(card).collect_view()
}

#[component]
fn PausedCall(
    interrupt: Interrupt,
    is_answered: Signal<bool>,
    answer: Callback<Part>,
) -> impl IntoView {
    let name = interrupt.name.clone();
    // A tool that explains its pause in words needs no JSON for it.
    let words =
        interrupt.reason["reason"].as_str().map(|words| view! { <p>{words.to_owned()}</p> });
    let reason = Some(&interrupt.reason).filter(|it| !it.is_boolean() && words.is_none());
    let details = [interrupt.input.as_ref(), reason].into_iter().flatten();
    let details = details.map(|value| view! { <pre>{format::json(value)}</pre> }).collect_view();
    let interrupt = StoredValue::new(interrupt);
    let respond = move |output: Value| answer.run(interrupt.read_value().respond(output));
    let typed = RwSignal::new(String::new());
    let respond_as_typed =
        move || respond(serde_json::from_str(&typed.get()).unwrap_or(typed.get().into()));
    let approve = move || answer.run(interrupt.read_value().restart_with(true));
    let decline = move || respond(json!({ "error": "The user declined this call." }));
    let is_blank = Signal::derive(move || typed.read().is_empty());
    let on_key = move |event| {
        if browser::is_submit(&event) && !is_blank.get() {
            respond_as_typed();
        }
    };
    let state = move || if is_answered.get() { " has your answer" } else { " is waiting for you" };
    view! {
        <fieldset class="approval" disabled=is_answered>
            <legend><code>{name}</code> {state}</legend>
            {words}
            {details}
            <div class="buttons">
                {Button::primary("Approve").on_click(approve)}
                {Button::new("Decline").on_click(decline)}
            </div>
            <div class="buttons">
                <input
                    aria-label="Result"
                    placeholder="Or give its result"
                    on:input=move |event| typed.set(event_target_value(&event))
                    on:keydown=on_key
                />
                {Button::new("Answer").disabled(is_blank).on_click(respond_as_typed)}
            </div>
        </fieldset>
    }
}
