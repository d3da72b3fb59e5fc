//! Asks the reader about tool calls that have paused.

use leptos::prelude::*;
use remote_agent::{Interrupt, Part};
use serde_json::{Value, json};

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
    let reason = Some(&interrupt.reason).filter(|reason| !reason.is_boolean());
    let details = [interrupt.input.as_ref(), reason].into_iter().flatten();
    let details = details.map(|value| view! { <pre>{format::json(value)}</pre> }).collect_view();
    let interrupt = StoredValue::new(interrupt);
    let respond = move |output: Value| answer.run(interrupt.read_value().respond(output));
    let typed = RwSignal::new(String::new());
    let respond_as_typed =
        move || respond(serde_json::from_str(&typed.get()).unwrap_or(typed.get().into()));
    view! {
        <fieldset class="approval" disabled=is_answered>
            <legend><code>{name}</code> {move || if is_answered.get() { " has your answer" } else { " is waiting for you" }}</legend>
            {details}
            <div class="buttons">
                <button type="button" class="button primary" on:click=move |_| answer.run(interrupt.read_value().restart_with(true))>"Approve"</button>
                <button type="button" class="button" on:click=move |_| respond(json!({ "error": "The user declined this call." }))>"Decline"</button>
                <input
                    aria-label="Result"
                    placeholder="Or give its result"
                    on:input=move |event| typed.set(event_target_value(&event))
                    on:keydown=move |event| if browser::is_submit(&event) && !typed.read().is_empty() { respond_as_typed() }
                />
                <button type="button" class="button" disabled=move || typed.read().is_empty() on:click=move |_| respond_as_typed()>"Answer"</button>
            </div>
        </fieldset>
    }
}
