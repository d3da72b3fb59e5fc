//! The search box, and its hits in place of the list of chats.

use std::time::Duration;

use leptos::prelude::*;
use remote_agent::Role;
use remote_agent::protocol::{MAX_QUERY_CHARS, SearchHit, SearchPage, SearchRequest, SnippetSpan};
use wasm_bindgen_futures::spawn_local;
use web_sys::{KeyboardEvent, MouseEvent};

use super::{Button, Icon};
use crate::state::App;
use crate::{browser, format};

/// A search waits this long for the next key.
const TYPING_PAUSE: Duration = Duration::from_millis(150);

/// It outlives the sidebar, which a narrow window closes to show a hit.
#[derive(Clone, Copy)]
pub(super) struct Search {
    app: App,
    query: RwSignal<String>,
    /// The pages that have been loaded, and the query that they answer.
    results: RwSignal<Option<(String, SearchPage)>>,
}

impl Search {
    /// Ctrl+K opens the sidebar and moves to the box.
    pub(super) fn new(app: App, wants_sidebar: RwSignal<bool>) -> Self {
        window_event_listener(leptos::ev::keydown, move |event| {
            let is_shortcut = (event.ctrl_key() || event.meta_key()) && event.key() == "k";
            if is_shortcut && untrack(|| app.is_forkline()) {
                event.prevent_default();
                wants_sidebar.set(true);
                // A sidebar that has just opened takes the keyboard in its first frame.
                browser::focus("#search");
                request_animation_frame(|| request_animation_frame(|| browser::focus("#search")));
            }
        });
        let search = Self { app, query: RwSignal::default(), results: RwSignal::default() };
        // What has been deleted must not stay on show.
        Effect::new(move || {
            app.deletions.track();
            search.type_in(search.query.get_untracked());
        });
        search
    }

    pub(super) fn is_active(self) -> bool {
        self.results.read().is_some()
    }

    fn type_in(self, query: String) {
        self.query.set(query.clone());
        if query.trim().is_empty() {
            return self.results.set(None);
        }
        set_timeout(move || self.load(query, None), TYPING_PAUSE);
    }

    fn load(self, query: String, after: Option<String>) {
        if *self.query.read_untracked() != query {
            return;
        }
        let prefix = !query.ends_with(char::is_whitespace);
        let request = SearchRequest { prefix, after: after.clone(), ..query.as_str().into() };
        spawn_local(async move {
            match self.app.agent().search(request).await {
                _ if *self.query.read_untracked() != query => {}
                Err(error) => self.app.report(&error),
                Ok(page) if after.is_none() => self.results.set(Some((query, page))),
                Ok(mut page) => {
                    let mut results = self.results.write();
                    if let Some((_, all)) = results.as_mut().filter(|(_, all)| all.next == after) {
                        all.hits.append(&mut page.hits);
                        all.next = page.next;
                    }
                }
            }
        });
    }

    pub(super) fn field(self) -> AnyView {
        let on_key = move |event: KeyboardEvent| {
            let query = self.query.get_untracked();
            if browser::is_submit(&event) {
                self.load(query, None);
            } else if browser::is_composing(&event) {
                event.stop_propagation();
            } else if event.key() == "ArrowDown" {
                event.prevent_default();
                browser::focus(".hit");
            } else if event.key() == "Escape" && !query.is_empty() {
                event.stop_propagation();
                self.type_in(String::new());
            }
        };
        view! {
            <input
                id="search"
                role="searchbox"
                aria-label="Search"
                aria-keyshortcuts="Control+K Meta+K"
                placeholder="Search (Ctrl+K)"
                autocomplete="off"
                maxlength=MAX_QUERY_CHARS.to_string()
                prop:value=move || self.query.get()
                on:input=move |event| self.type_in(event_target_value(&event))
                on:keydown=on_key
            />
        }
        .into_any()
    }

    /// The hits. `on_open` is told when one is followed.
    pub(super) fn hits(self, on_open: Callback<()>) -> AnyView {
        let list = move || {
            let (query, page) = self.results.get()?;
            let summary = match (page.hits.len(), &page.next) {
                (0, _) => "Nothing found".to_owned(),
                (count, None) => format::count(count, "result"),
                (count, Some(_)) => format!("The first {count} results"),
            };
            let more = page.next.map(|next| {
                Button::quiet(Icon::DOWN, "Show more results")
                    .on_click(move || self.load(query.clone(), Some(next.clone())))
            });
            let hits = page.hits.into_iter().map(|hit| self.hit(hit, on_open)).collect_view();
            Some(view! {
                <p class="hint" role="status">{summary}</p>
                <ul>{hits}</ul>
                {more}
            })
        };
        view! { <div class="sessions">{list}</div> }.into_any()
    }

    fn hit(self, hit: SearchHit, on_open: Callback<()>) -> AnyView {
        let span = |SnippetSpan { text, marked }| match marked {
            true => view! { <mark>{text}</mark> }.into_any(),
            false => text.into_any(),
        };
        let snippet = hit.snippet.iter().cloned().map(span).collect_view();
        let title = format::title(&hit.title);
        let speaker = if hit.role == Role::User { "You: " } else { "" };
        let href = browser::link_to(Some(&hit.snapshot_id));
        let follow = move |event: MouseEvent| {
            if browser::follows_here(&event) {
                self.app.open_hit(hit.clone());
                on_open.run(());
            }
        };
        view! {
            <li>
                <a class="hit" href=href on:click=follow>
                    <b>{title}</b>
                    <span class="hint">{speaker} {snippet}</span>
                </a>
            </li>
        }
        .into_any()
    }
}
