//! What the app knows, and what it asks of the agent for the chat on screen. Nothing here draws.

mod actions;
mod columns;
mod connection;
mod draft;
mod excerpt;
mod navigation;
mod reply;
mod siblings;

use std::time::Duration;

use leptos::prelude::*;
use remote_agent::{
    Chat, ChatView, Http, Lookup, RemoteAgent, SessionId, Settings, SnapshotId, SnapshotStatus,
};

pub use self::columns::{Columns, MAX_COLUMNS};
pub use self::connection::Server;
pub use self::draft::Draft;
use self::excerpt::Excerpt;
use self::navigation::Chats;
pub use self::reply::{Reply, Segment};
pub use self::siblings::{Axis, SiblingIndex};
use crate::browser;

/// How many turns of a chat are loaded at a time.
pub const PAGE: u32 = 20;

/// Long enough for a laptop to find its network again, or for a server to be upgraded.
const RETRY_BUDGET: Duration = Duration::from_secs(3600);

/// Where the browser keeps the bearer token for a server that wants one.
pub const TOKEN_KEY: &str = "token";

/// A client of the page's agent. It reads the token for each request, so the host may renew it.
pub fn connect() -> RemoteAgent {
    let http = Http::new(browser::agent_url()).headers_from(|| {
        // One that no header can hold is left out, so that the server asks for another.
        let is_usable = |token: &String| {
            !token.is_empty() && token.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        };
        let token = Some(browser::load(TOKEN_KEY)).filter(is_usable);
        let header = token.map(|token| ("authorization".to_owned(), format!("Bearer {token}")));
        std::future::ready(Ok(Vec::from_iter(header)))
    });
    RemoteAgent::with_settings(http, Settings { retry_budget: RETRY_BUDGET, ..Settings::default() })
}

/// Something that went wrong, for the reader.
#[derive(Clone, PartialEq)]
pub enum Problem {
    /// The address names a snapshot that cannot be opened, for this reason.
    DeadLink(String),
    /// Anything else.
    Other(String),
}

/// Changes when the session's tree may have, and not with every streamed chunk.
#[derive(Clone, Default, PartialEq)]
pub struct Activity {
    /// The session on screen.
    pub session: Option<SessionId>,
    /// The snapshot on screen.
    pub here: Option<SnapshotId>,
    turns: Vec<(Option<SnapshotId>, SnapshotStatus)>,
    revision: u32,
}

/// The app's state. It is a handle: copies share everything.
#[derive(Clone, Copy)]
pub struct App {
    agent: StoredValue<RemoteAgent>,
    chats: StoredValue<Chats>,
    is_polling: StoredValue<bool>,
    /// Counts changes that the chat on screen does not show, such as a deletion elsewhere.
    revision: RwSignal<u32>,
    /// The chat on screen, renewed at most once a frame.
    pub view: RwSignal<ChatView>,
    /// See [`Activity`].
    pub activity: Memo<Activity>,
    /// The chat that is being loaded.
    pub opening: RwSignal<Option<Lookup>>,
    /// What kind of server the agent is on.
    pub server: RwSignal<Server>,
    /// Whether the last attempt to reach the server failed.
    pub offline: RwSignal<bool>,
    /// Whether the server has asked for a token.
    pub must_sign_in: RwSignal<bool>,
    /// The problem on show.
    pub problem: RwSignal<Option<Problem>>,
    /// What is in the composer.
    pub draft: Draft,
    /// How the next question is asked.
    pub columns: Columns,
    /// The variants and edits of the turns on screen.
    pub siblings: SiblingIndex,
    /// Where a search has led, and how much of the chat is drawn.
    pub excerpt: Excerpt,
    /// Counts the deletions made here.
    pub deletions: RwSignal<u32>,
    /// Whether the conversation keeps its end in view.
    pub follows_end: RwSignal<bool>,
    /// Whether the map is open.
    pub shows_map: RwSignal<bool>,
}

impl App {
    /// Connects to the agent, opens what the URL names, and provides the state to every view.
    pub fn start() -> Self {
        let agent = connect();
        let (view, revision) = (RwSignal::new(ChatView::default()), RwSignal::new(0));
        let activity = Memo::new(move |_| {
            let view = view.read();
            Activity {
                session: view.session_id.clone(),
                here: navigation::stored_id(&view),
                turns: view.turns.iter().map(|turn| (turn.stored_id(), turn.status())).collect(),
                revision: revision.get(),
            }
        });
        let app = Self {
            chats: StoredValue::new(Chats::new(agent.chat())),
            agent: StoredValue::new(agent),
            is_polling: StoredValue::new(false),
            revision,
            view,
            activity,
            opening: RwSignal::new(None),
            server: RwSignal::new(Server::Unknown),
            offline: RwSignal::new(false),
            must_sign_in: RwSignal::new(false),
            problem: RwSignal::new(None),
            draft: Draft::new(),
            columns: Columns::new(view),
            siblings: SiblingIndex::new(),
            excerpt: Excerpt::default(),
            deletions: RwSignal::new(0),
            follows_end: RwSignal::new(true),
            shows_map: RwSignal::new(false),
        };
        provide_context(app);
        app.watch_connection();
        app.follow_url();
        app
    }

    /// The state, from within any view.
    pub fn get() -> Self {
        expect_context()
    }

    /// The agent.
    pub fn agent(self) -> RemoteAgent {
        self.agent.get_value()
    }

    /// The chat on screen.
    pub fn chat(self) -> Chat {
        self.chats.read_value().shown.clone()
    }

    /// A part of the view, which wakes its readers only when that part changes.
    pub fn watch<T: PartialEq + Send + Sync + 'static>(
        self,
        part: impl Fn(&ChatView) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        Memo::new(move |_| part(&self.view.read()))
    }

    /// Like [`App::refresh`], after a change that may have given any turn a sibling.
    pub fn read_again(self) {
        self.siblings.clear();
        self.refresh();
    }

    /// Has the sidebar and the map read the server again.
    pub fn refresh(self) {
        self.revision.update(|revision| *revision += 1);
    }
}
