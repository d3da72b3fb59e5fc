//! What the server is, whether it can be reached, and what to say when a call fails.

use std::time::Duration;

use leptos::prelude::*;
use remote_agent::protocol::ModelInfo;
use remote_agent::{AgentError, Status};
use wasm_bindgen_futures::spawn_local;

use super::{App, Problem};
use crate::format;

const POLL_PAUSE: Duration = Duration::from_secs(1);

/// What kind of server the agent is on.
#[derive(Clone, PartialEq)]
pub enum Server {
    /// It has not answered yet.
    Unknown,
    /// It has every endpoint, and these models.
    Forkline(Vec<ModelInfo>),
    /// It has only Genkit's endpoints.
    Genkit,
}

impl App {
    /// Whether the server has sessions, trees and all else that Genkit's lacks.
    pub fn is_forkline(self) -> bool {
        matches!(*self.server.read(), Server::Forkline(_))
    }

    /// The models to choose from; the first is the default.
    pub fn models(self) -> Vec<ModelInfo> {
        match &*self.server.read() {
            Server::Forkline(models) => models.clone(),
            _ => Vec::new(),
        }
    }

    /// Tells the reader that what they asked for has failed.
    pub fn report(self, error: &AgentError) {
        if error.status == Status::Unauthenticated {
            return self.must_sign_in.set(true);
        }
        self.problem.set(Some(Problem::Other(format::sentence(&error.message))));
        if error.status == Status::Unavailable {
            self.ask_server();
        }
    }

    /// The result of a read that nobody asked for, and that is repeated when a connection heals.
    pub fn in_background<T>(self, result: Result<T, AgentError>) -> Option<T> {
        match &result {
            Err(error) if error.status == Status::Unavailable => self.lose_connection(),
            // What it was about has been deleted meanwhile.
            Err(error) if error.status == Status::NotFound => {}
            Err(error) => self.report(error),
            Ok(_) => {}
        }
        result.ok()
    }

    pub(super) fn watch_connection(self) {
        self.ask_server();
        window_event_listener_untyped("offline", move |_| self.ask_server());
        // Another tab may have added to the chats meanwhile.
        window_event_listener_untyped("focus", move |_| self.refresh());
    }

    pub(super) fn lose_connection(self) {
        self.offline.set(true);
        self.ask_server_soon();
    }

    fn ask_server_soon(self) {
        if !std::mem::replace(&mut *self.is_polling.write_value(), true) {
            let ask = move || {
                self.is_polling.set_value(false);
                self.ask_server();
            };
            set_timeout(ask, POLL_PAUSE);
        }
    }

    fn ask_server(self) {
        spawn_local(async move {
            let Some(info) = self.in_background(self.agent().info().await) else { return };
            if info.iter().flat_map(|info| &info.models).any(|model| model.loading.is_some()) {
                self.ask_server_soon();
            }
            let server = info.map_or(Server::Genkit, |info| Server::Forkline(info.models));
            if *self.server.read_untracked() != server {
                self.server.set(server);
            }
            if self.offline.get_untracked() {
                self.offline.set(false);
                self.problem.update(|it| drop(it.take_if(|it| matches!(it, Problem::Other(_)))));
                self.refresh();
                self.finish_opening();
            }
        });
    }
}
