//! The page of a shared history, which anyone may read.

use leptos::prelude::*;
use remote_agent::protocol::SharedHistory;
use remote_agent::{AgentError, Status};
use wasm_bindgen_futures::spawn_local;

use super::content::artifact_view;
use super::exchange::earlier_message;
use super::sign_in::SignIn;
use super::{Button, Icon, icon};
use crate::{browser, format, state};

/// What `token` shows, and a way to go on from there in a copy.
#[component]
pub fn SharedPage(token: String) -> impl IntoView {
    let (agent, token) = (StoredValue::new(state::connect()), StoredValue::new(token));
    let history = RwSignal::new(None::<SharedHistory>);
    let problem = RwSignal::new(None::<String>);
    let (is_copying, must_sign_in) = (RwSignal::new(false), RwSignal::new(false));
    let report = move |error: AgentError| match error.status {
        Status::Unauthenticated => must_sign_in.set(true),
        _ => problem.set(Some(format::sentence(&error.message))),
    };
    spawn_local(async move {
        let shared = agent.get_value().get_shared(&token.get_value()).await;
        shared.map_or_else(report, |shared| history.set(Some(shared)));
    });
    let copy = move || {
        is_copying.set(true);
        spawn_local(async move {
            let copy = agent.get_value().continue_shared(&token.get_value()).await;
            is_copying.set(copy.is_ok());
            copy.map_or_else(report, |chat| browser::go_to(chat.snapshot_id().as_ref()));
        });
    };
    let thread = |SharedHistory { messages, artifacts }| {
        view! {
            <article class="exchange shared">{messages.into_iter().map(earlier_message).collect_view()}</article>
            <div class="artifacts">{artifacts.into_iter().map(artifact_view).collect_view()}</div>
        }
    };
    let invitation = move || {
        view! {
            <div class="notice">
                <p>"This chat was shared with you. Continuing makes a copy of your own."</p>
                {Button::primary("Continue from here").disabled(is_copying).on_click(copy)}
            </div>
        }
    };
    let alert = |text| {
        view! {
            <div class="notice error" role="alert">
                {icon(Icon::ALERT)}
                <p>{text}</p>
                {Button::new("Start a new chat").on_click(|| browser::go_to(None))}
            </div>
        }
    };
    view! {
        <div class="shell">
            <div class="chat">
                <header class="bar"><h1>"Shared chat"</h1></header>
                <main aria-label="Conversation" tabindex="0">
                    <div class="thread">{move || history.get().map(thread)}</div>
                </main>
                <footer class="dock">
                    {move || problem.get().map(alert)}
                    {move || history.read().is_some().then(invitation)}
                </footer>
            </div>
            <SignIn is_open=must_sign_in />
        </div>
    }
}
