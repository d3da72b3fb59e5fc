//! The list of chats.

use leptos::prelude::*;
use remote_agent::protocol::{SessionPage, SessionsRequest};
use remote_agent::{Lookup, SessionId};
use wasm_bindgen_futures::spawn_local;
use web_sys::KeyboardEvent;

use super::export::export_all_button;
use super::import::import_button;
use super::search::Search;
use super::session_row::SessionRow;
use super::sign_in::sign_out_button;
use super::{Button, Icon, icon, icon_button};
use crate::state::App;
use crate::{browser, format};

const SESSIONS_PER_PAGE: u32 = 30;

/// The sessions that have been loaded, the most recently active first.
#[derive(Clone, Copy)]
pub(super) struct Sessions(pub(super) RwSignal<SessionPage>);

impl Sessions {
    /// Reads the first page whenever it may have changed.
    pub(super) fn new(app: App) -> Self {
        let sessions = Self(RwSignal::default());
        Effect::new(move || {
            let activity = app.activity.get();
            if app.is_forkline() {
                spawn_local(async move {
                    let page = fetch(app, None, None).await;
                    if let Some(page) = page.filter(|_| app.activity.get_untracked() == activity) {
                        sessions.put_first(page);
                    }
                });
            }
        });
        sessions
    }

    /// Starts again from the first page, since chats may have arrived anywhere in the list.
    pub(super) fn reload(self, app: App) {
        self.replace(app, None);
    }

    fn put_first(self, mut first: SessionPage) {
        let mut all = self.0.write();
        let last = first.sessions.last().filter(|_| first.next.is_some());
        // The later pages are kept if the new first one reaches them.
        if let Some(end) = all.sessions.iter().position(|session| Some(session) == last) {
            let mut later = all.sessions.split_off(end + 1);
            later.retain(|old| first.sessions.iter().all(|new| new.session_id != old.session_id));
            first.sessions.append(&mut later);
            first.next = all.next.take();
        }
        *all = first;
    }

    fn load_more(self, app: App) {
        let after = self.0.read_untracked().next.clone();
        spawn_local(async move {
            let page = fetch(app, None, after.clone()).await;
            if let Some(mut page) = page.filter(|_| self.0.read_untracked().next == after) {
                let mut all = self.0.write();
                all.sessions.append(&mut page.sessions);
                all.next = page.next;
            }
        });
    }

    pub(super) fn title(self, id: &SessionId) -> Option<String> {
        let all = self.0.read();
        let title = &all.sessions.iter().find(|session| session.session_id == *id)?.title;
        Some(format::title(title))
    }

    /// A link or a search may have led to a chat beyond the pages that are loaded.
    pub(super) fn title_on_screen(self, app: App) -> Memo<Option<String>> {
        let unlisted = Self(RwSignal::default());
        Effect::new(move || {
            let id = app.activity.read().session.clone();
            if self.0.read().next.is_some() && id.iter().any(|id| self.title(id).is_none()) {
                unlisted.replace(app, id);
            }
        });
        Memo::new(move |_| {
            let id = app.activity.read().session.clone()?;
            self.title(&id).or_else(|| unlisted.title(&id))
        })
    }

    fn replace(self, app: App, only: Option<SessionId>) {
        spawn_local(async move {
            if let Some(page) = fetch(app, only, None).await {
                self.0.set(page);
            }
        });
    }
}

async fn fetch(
    app: App,
    session_id: Option<SessionId>,
    after: Option<String>,
) -> Option<SessionPage> {
    let request = SessionsRequest { session_id, after, limit: Some(SESSIONS_PER_PAGE) };
    app.in_background(app.agent().sessions(request).await)
}

#[component]
pub(super) fn Sidebar(
    sessions: Sessions,
    search: Search,
    is_open: RwSignal<bool>,
    uncover: Callback<()>,
) -> impl IntoView {
    let app = App::get();
    let covers_chat = || !browser::is_wide();
    let close = move || {
        is_open.set(false);
        browser::focus("#sidebar-toggle");
    };
    let open = Callback::new(move |lookup: Option<Lookup>| {
        app.open(lookup);
        browser::focus_composer();
        uncover.run(());
    });
    let is_searching = Memo::new(move |_| search.is_active());
    let close_on_escape = move |event: KeyboardEvent| {
        if browser::is_escape(&event) && covers_chat() {
            close();
        }
    };
    if covers_chat() {
        request_animation_frame(|| browser::focus(".sidebar button"));
    }
    let is_empty = Memo::new(move |_| sessions.0.read().sessions.is_empty());
    let has_more = Memo::new(move |_| sessions.0.read().next.is_some());
    let ids = move || -> Vec<_> {
        sessions.0.read().sessions.iter().map(|session| session.session_id.clone()).collect()
    };
    let hint = || view! { <p class="hint">"Your chats will be listed here."</p> };
    let more = move || {
        Button::quiet(Icon::DOWN, "Show older chats").on_click(move || sessions.load_more(app))
    };
    view! {
        <div class="scrim" on:click=move |_| close()></div>
        <nav class="sidebar" aria-label="Chats" on:keydown=close_on_escape>
            <div class="bar">
                <span class="brand">{icon(Icon::FORK)} "forkline"</span>
                {icon_button(Icon::CLOSE, "Close sidebar", close)}
            </div>
            {Button::new("New chat").icon(Icon::PLUS).on_click(move || open.run(None))}
            {search.field()}
            {move || is_searching.get().then(|| search.hits(uncover))}
            <div class="sessions" hidden=is_searching>
                <ul>
                    <For each=ids key=Clone::clone let:id>
                        <SessionRow id sessions open />
                    </For>
                </ul>
                {move || is_empty.get().then(hint)}
                {move || has_more.get().then(more)}
            </div>
            <div class="transfer">{import_button("Import")} {export_all_button(is_empty)}</div>
            {sign_out_button()}
        </nav>
    }
}
