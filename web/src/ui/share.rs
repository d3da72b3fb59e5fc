//! Making, listing and revoking links to a history.

use leptos::prelude::*;
use remote_agent::SnapshotStatus;
use remote_agent::protocol::Share;
use wasm_bindgen_futures::spawn_local;

use super::button::copy_button;
use super::notices::error_notice;
use super::{Button, Dialog, Icon, icon_button};
use crate::state::App;
use crate::{browser, format};

#[component]
pub(super) fn ShareButton() -> impl IntoView {
    let is_open = RwSignal::new(false);
    let on_close = Callback::new(move |_| is_open.set(false));
    view! {
        {icon_button(Icon::SHARE, "Share", move || is_open.set(true))}
        {move || is_open.get().then(|| view! { <ShareDialog on_close /> })}
    }
}

#[component]
fn ShareDialog(on_close: Callback<bool>) -> impl IntoView {
    let app = App::get();
    let shares = RwSignal::new(Vec::<Share>::new());
    let problem = RwSignal::new(None::<String>);
    // The dialog may have closed by the time that the server answers.
    let change = move |revoked: Option<String>, creates: bool| {
        let (agent, here) = (app.agent(), app.activity.get_untracked().here);
        spawn_local(async move {
            let changed = async {
                if let Some(token) = revoked {
                    agent.unshare(&token).await?;
                }
                if let Some(id) = here.filter(|_| creates) {
                    agent.share(&id).await?;
                }
                agent.shares().await
            };
            match changed.await {
                Ok(all) => drop((shares.try_set(all), problem.try_set(None))),
                Err(error) => drop(problem.try_set(Some(error.message))),
            }
        });
    };
    change(None, false);
    let is_running = app.watch(|view| {
        view.current.as_ref().is_some_and(|turn| turn.status() == SnapshotStatus::Pending)
    });
    let revoke = Callback::new(move |token| {
        browser::focus("dialog .primary");
        change(Some(token), false);
    });
    let create = Button::primary("Create link").disabled(is_running);
    view! {
        <Dialog title="Share" on_close>
            <p>
                "Anyone with a link can read this branch as it is now. They see nothing that you "
                "add later, and no other branch."
            </p>
            <div class="buttons">{create.on_click(move || change(None, true))}</div>
            {move || problem.get().as_deref().map(error_notice)}
            <ul class="shares" aria-label="Your links">
                <For each=move || shares.get() key=|share| share.token.clone() let:share>
                    <ShareRow share revoke />
                </For>
            </ul>
        </Dialog>
    }
}

#[component]
fn ShareRow(share: Share, revoke: Callback<String>) -> impl IntoView {
    let Share { token, title, created_at, .. } = share;
    let (link, copied) = (browser::link_to_share(&token), browser::link_to_share(&token));
    let day = created_at.split('T').next().unwrap_or_default().to_owned();
    let title = format::title(&title);
    view! {
        <li>
            <a href=link target="_blank" rel="noopener">{title}</a>
            <span class="facts">{day}</span>
            {copy_button("Copy link", move || copied.clone())}
            {icon_button(Icon::TRASH, "Revoke link", move || revoke.run(token.clone()))}
        </li>
    }
}
