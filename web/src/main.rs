//! The forkline app. `state` talks to the agent through `remote-agent`; the rest draws that state.

mod browser;
mod format;
mod map;
mod markdown;
mod state;
mod ui;

fn main() {
    std::panic::set_hook(Box::new(|panic| web_sys::console::error_1(&panic.to_string().into())));
    leptos::mount::mount_to_body(ui::Shell);
}
