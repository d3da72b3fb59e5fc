//! The forkline app. `state` talks to the agent through `remote-agent`; the rest draws that state.

mod browser;
mod files;
mod format;
mod map;
mod markdown;
mod state;
mod ui;

use leptos::prelude::*;

fn main() {
    std::panic::set_hook(Box::new(|panic| web_sys::console::error_1(&panic.to_string().into())));
    mount_to_body(|| match browser::in_url("share") {
        Some(token) => view! { <ui::SharedPage token /> }.into_any(),
        None => view! { <ui::Shell /> }.into_any(),
    });
}
