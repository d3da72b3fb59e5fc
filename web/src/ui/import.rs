//! Importing files, one after another, in a dialog that shows how far they are.

use std::collections::VecDeque;

use futures_util::future::{AbortHandle, abortable};
use leptos::prelude::*;
use remote_agent::SnapshotId;
use remote_agent::protocol::ImportProgress;
use wasm_bindgen_futures::spawn_local;
use web_sys::File;

use super::import_report::{Outcome, outcome_view};
use super::sidebar::Sessions;
use super::{Button, Dialog, Icon};
use crate::state::App;
use crate::{browser, files, format};

const CANCELLED: &str = "Cancelled. What had come in is kept, and importing again adds the rest.";

/// The file that is being imported.
#[derive(Clone)]
struct Running {
    name: String,
    stop: AbortHandle,
}

/// The imports of one dialog. It is a handle: copies share everything.
#[derive(Clone, Copy)]
pub(super) struct Importer {
    app: App,
    sessions: Sessions,
    is_open: RwSignal<bool>,
    waiting: StoredValue<VecDeque<File>, LocalStorage>,
    running: RwSignal<Option<Running>>,
    /// There is none while the file uploads.
    progress: RwSignal<Option<ImportProgress>>,
    outcomes: RwSignal<Vec<Outcome>>,
}

/// Opens the browser's file picker.
pub(super) fn import_button(label: &'static str) -> AnyView {
    let browse = || browser::find("#import-files").iter().for_each(|field| field.click());
    Button::quiet(Icon::IMPORT, label).on_click(browse)
}

impl Importer {
    pub(super) fn new(app: App, sessions: Sessions) -> Self {
        let (is_open, running, progress, outcomes) = Default::default();
        let waiting = StoredValue::new_local(VecDeque::new());
        Self { app, sessions, is_open, waiting, running, progress, outcomes }
    }

    /// Imports `files`, after those that wait already.
    pub(super) fn add(self, files: Vec<File>) {
        if !self.is_open.get_untracked() && !files.is_empty() {
            self.app.problem.set(None);
            self.outcomes.write().clear();
            self.is_open.set(true);
        }
        self.waiting.write_value().extend(files);
        if self.running.read_untracked().is_none() {
            self.start_next();
        }
    }

    fn start_next(self) {
        let Some(file) = self.waiting.write_value().pop_front() else { return };
        let name = file.name();
        let (import, stop) = abortable(async move {
            let show = |now| self.progress.set(Some(now));
            self.app.agent().import(files::upload(file), show).await
        });
        self.progress.set(None);
        self.running.set(Some(Running { name: name.clone(), stop }));
        spawn_local(async move {
            let outcome = match import.await {
                Ok(result) => Outcome::of(name, result),
                Err(_) => Outcome { name, ending: Some(CANCELLED), ..Outcome::default() },
            };
            self.outcomes.write().push(outcome);
            self.sessions.reload(self.app);
            self.app.read_again();
            if self.waiting.read_value().is_empty() {
                self.running.set(None);
                request_animation_frame(|| browser::focus(".import > .buttons button"));
            }
            self.start_next();
        });
    }

    fn cancel(self) {
        self.waiting.write_value().clear();
        self.running.read_untracked().iter().for_each(|running| running.stop.abort());
    }

    /// The file picker and the dialog. `uncover` runs when a chat is opened from the report.
    pub(super) fn view(self, uncover: Callback<()>) -> impl IntoView {
        let chosen = move |event: web_sys::Event| self.add(files::take(&event_target(&event)));
        view! {
            <input id="import-files" type="file" hidden multiple on:change=chosen />
            {move || self.is_open.get().then(|| self.dialog(uncover))}
        }
    }

    fn dialog(self, uncover: Callback<()>) -> AnyView {
        let on_close = Callback::new(move |_| {
            self.cancel();
            self.is_open.set(false);
        });
        let open = Callback::new(move |id: SnapshotId| {
            browser::close_dialog(".import");
            self.app.open(Some(id.into()));
            uncover.run(());
            browser::focus_composer();
        });
        let outcome =
            move |index: usize| outcome_view(&self.outcomes.read_untracked()[index], open);
        let is_running = Memo::new(move |_| self.running.read().is_some());
        let button = move || match is_running.get() {
            true => Button::new("Cancel").on_click(move || self.cancel()),
            false => Button::new("Done").on_click(|| browser::close_dialog(".import")),
        };
        view! {
            <Dialog title="Import" class="import" on_close>
                {move || self.running.get().map(|running| self.progress_view(running.name))}
                <div aria-live="polite">
                    <For each=move || 0..self.outcomes.read().len() key=|it| *it children=outcome />
                </div>
                <div class="buttons">{button}</div>
            </Dialog>
        }
        .into_any()
    }

    fn progress_view(self, name: String) -> AnyView {
        let percent = move || self.progress.get().map(|now| (now.fraction * 100.0) as u32);
        let state = move || {
            let state = match self.progress.get() {
                None => "Uploading…".to_owned(),
                Some(now) => format::count(now.conversations as usize, "chat") + " so far",
            };
            match self.waiting.read_value().len() {
                0 => state,
                left => format!("{state} · {} to go", format::count(left, "more file")),
            }
        };
        view! {
            <section>
                <h3 id="importing">{name}</h3>
                <progress aria-labelledby="importing" max="100" value=percent></progress>
                <p class="hint">{state}</p>
            </section>
        }
        .into_any()
    }
}
