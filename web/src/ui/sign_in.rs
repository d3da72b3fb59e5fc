//! Asks for a bearer token, on a server that wants one.

use leptos::prelude::*;

use super::{Button, Dialog};
use crate::browser;
use crate::state::TOKEN_KEY;

#[component]
pub(super) fn SignIn(is_open: RwSignal<bool>) -> impl IntoView {
    let token = RwSignal::new(String::new());
    let sign_in = move || {
        // Tokens are often copied with the name of their scheme.
        browser::save(TOKEN_KEY, token.read().trim().trim_start_matches("Bearer ").trim());
        browser::reload();
    };
    let on_close = Callback::new(
        move |is_confirmed| if is_confirmed { sign_in() } else { is_open.set(false) },
    );
    let reason = match browser::load(TOKEN_KEY).is_empty() {
        true => "This server needs an access token. It is kept in this browser.",
        false => "The server no longer accepts your access token. Enter another.",
    };
    let dialog = move || {
        view! {
            <Dialog title="Sign in" action="Sign in".to_owned() on_close>
                <p>{reason}</p>
                <label class="field">
                    "Access token"
                    <input
                        autocomplete="off"
                        spellcheck="false"
                        autofocus
                        on:input=move |event| token.set(event_target_value(&event))
                        on:keydown=move |event| browser::is_submit(&event).then(sign_in).unwrap_or(())
                    />
                </label>
            </Dialog>
        }
    };
    move || is_open.get().then(dialog)
}

/// Nothing, unless a token is kept.
pub(super) fn sign_out_button() -> Option<AnyView> {
    let sign_out = || {
        browser::save(TOKEN_KEY, "");
        browser::go_to(None);
    };
    (!browser::load(TOKEN_KEY).is_empty()).then(|| Button::new("Sign out").on_click(sign_out))
}
