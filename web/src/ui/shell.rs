//! The page: sidebar, header, conversation, composer and map.

use leptos::prelude::*;

use super::composer::Composer;
use super::conversation::Conversation;
use super::drop::drop_zone;
use super::export::export_chat_button;
use super::import::Importer;
use super::notices::{Announcer, Notices};
use super::search::Search;
use super::share::ShareButton;
use super::sidebar::{Sessions, Sidebar};
use super::sign_in::SignIn;
use super::{Icon, icon, icon_button};
use crate::browser;
use crate::map::Map;
use crate::state::App;

/// The whole app.
#[component]
pub fn Shell() -> impl IntoView {
    let app = App::start();
    let sessions = Sessions::new(app);
    let wants_sidebar = RwSignal::new(browser::is_wide());
    let search = Search::new(app, wants_sidebar);
    let was_wide = StoredValue::new(browser::is_wide());
    window_event_listener(leptos::ev::resize, move |_| {
        let is_wide = browser::is_wide();
        if std::mem::replace(&mut *was_wide.write_value(), is_wide) != is_wide {
            wants_sidebar.set(is_wide);
        }
    });
    let has_tree = Memo::new(move |_| app.is_forkline() && app.activity.read().session.is_some());
    let shows_sidebar = Memo::new(move |_| wants_sidebar.get() && app.is_forkline());
    let shows_map = Memo::new(move |_| app.shows_map.get() && has_tree.get());
    let title = sessions.title_on_screen(app);
    Effect::new(move || {
        document().set_title(&title.get().map_or("forkline".into(), |it| it + " · forkline"));
    });
    let importer = Importer::new(app, sessions);
    let uncover = Callback::new(move |()| {
        if !browser::is_wide() {
            wants_sidebar.set(false);
        }
    });
    let sidebar = move || view! { <Sidebar sessions search is_open=wants_sidebar uncover /> };
    view! {
        <div class="shell">
            {move || shows_sidebar.get().then(sidebar)}
            <div class="chat">
                <Header title wants_sidebar has_tree />
                <Conversation />
                <footer class="dock">
                    <Notices />
                    <Composer />
                    <Announcer />
                </footer>
            </div>
            {move || shows_map.get().then(|| view! { <Map /> })}
            {importer.view(uncover)}
            {drop_zone(app, importer)}
            <SignIn is_open=app.must_sign_in />
        </div>
    }
}

#[component]
fn Header(
    title: Memo<Option<String>>,
    wants_sidebar: RwSignal<bool>,
    has_tree: Memo<bool>,
) -> impl IntoView {
    let app = App::get();
    let sidebar_toggle = move || {
        view! {
            <button
                type="button"
                id="sidebar-toggle"
                class="icon-button"
                aria-label="Sidebar"
                title="Sidebar"
                aria-expanded=move || wants_sidebar.get().to_string()
                on:click=move |_| wants_sidebar.update(|is_open| *is_open = !*is_open)
            >
                {icon(Icon::SIDEBAR)}
            </button>
        }
    };
    let map_toggle = move || {
        view! {
            <button
                type="button"
                id="map-toggle"
                class="button quiet"
                aria-expanded=move || app.shows_map.get().to_string()
                on:click=move |_| app.shows_map.update(|is_open| *is_open = !*is_open)
            >
                {icon(Icon::MAP)}
                "Map"
            </button>
        }
    };
    let untitled = move || {
        let is_new = app.is_forkline() && !has_tree.get() && app.opening.read().is_none();
        if is_new { "New chat" } else { "forkline" }.to_owned()
    };
    let new_chat = move || {
        app.open(None);
        browser::focus_composer();
    };
    view! {
        <header class="bar">
            {move || app.is_forkline().then(sidebar_toggle)}
            <h1>{move || title.get().unwrap_or_else(untitled)}</h1>
            {move || {
                let is_in_sidebar = app.is_forkline() && wants_sidebar.get();
                (!is_in_sidebar).then(|| icon_button(Icon::PLUS, "New chat", new_chat))
            }}
            {move || has_tree.get().then(|| export_chat_button(title))}
            {move || has_tree.get().then(|| view! { <ShareButton /> })}
            {move || has_tree.get().then(map_toggle)}
        </header>
    }
}
