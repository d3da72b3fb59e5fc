//! What an empty chat shows.

use leptos::prelude::*;

use super::import::import_button;
use super::{Button, Icon};
use crate::format;
use crate::state::App;

#[component]
pub(super) fn Welcome() -> impl IntoView {
    let app = App::get();
    let local_model = Memo::new(move |_| {
        let default = app.models().into_iter().next().map(|model| model.name);
        default.filter(|name| name.split('/').next() == Some("local"))
    });
    let play = Button::primary("Play the Bob and John story")
        .icon(Icon::FORK)
        .on_click(move || app.tell_story());
    view! {
        <div class="welcome">
            <h2>"One conversation, many ways to go"</h2>
            <p>
                "Get replies side by side and keep the best. Go back to any turn and try "
                "something else. Every branch is kept, and has its own link."
            </p>
            <div class="sketch" aria-hidden="true">
                <span>"Hello!"</span>
                <svg viewBox="0 0 200 32" preserveAspectRatio="none">
                    <path d="M100 0c0 24-50 8-50 32M100 0c0 24 50 8 50 32"></path>
                </svg>
                <span>"My name is Bob."</span>
                <span>"My name is John."</span>
                <span class="asks">"What is my name?"</span>
                <span class="asks">"What is my name?"</span>
            </div>
            {play}
            {move || app.is_forkline().then(|| import_button("Import from ChatGPT, Claude and others"))}
            {move || local_model.get().map(|name| view! { <LargerModel name /> })}
        </div>
    }
}

#[component]
fn LargerModel(name: String) -> impl IntoView {
    view! {
        <p class="hint">
            {format::model_name(&name).to_owned()}
            " is a small model that runs on this machine. For a larger one from Google, "
            "OpenAI, Anthropic or Ollama, name it when you start:"
            <code>"GEMINI_API_KEY=… forkline serve --model googleai/gemini-flash-latest"</code>
        </p>
    }
}
