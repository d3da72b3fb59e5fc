//! Opens a search hit: its branch is loaded back to it, but only the turns around it are drawn.

use std::sync::Arc;

use leptos::prelude::*;
use remote_agent::protocol::{Endpoint, History, HistoryRequest, SearchHit};
use remote_agent::{Branch, Chat, Role, Snapshot, SnapshotId};
use wasm_bindgen_futures::spawn_local;

use super::{App, PAGE};
use crate::browser;

/// How many turns are drawn above a hit.
const TURNS_BEFORE: usize = 3;

type Path = [Arc<Snapshot>];

/// The message that a search led to, and the part of its branch that is drawn.
#[derive(Clone, Copy, Default)]
pub struct Excerpt {
    /// A snapshot, and whether it is its question that was found.
    found: RwSignal<Option<(SnapshotId, bool)>>,
    /// The first and the last turn to draw. One that is not on the branch sets no limit.
    ends: RwSignal<[Option<SnapshotId>; 2]>,
    /// Counts the moves that the reader has asked for, so that only the latest is finished.
    moves: StoredValue<u32>,
}

impl Excerpt {
    /// Whether a search led to the question, or else the reply, of the snapshot that `id` gives.
    pub fn has_found(self, id: &dyn Fn() -> SnapshotId, is_question: bool) -> bool {
        self.found.get().is_some_and(|found| found == (id(), is_question))
    }

    /// The part of `path` to draw.
    pub fn of(self, path: &Path) -> std::ops::Range<usize> {
        let [first, last] = self.ends.get().map(|id| position(path, &id?));
        first.unwrap_or(0)..last.map_or(path.len(), |last| last + 1)
    }

    /// Draws another page before what is drawn, or after it. Returns whether there was one.
    pub fn widen(self, path: &Path, is_later: bool) -> bool {
        let (drawn, page) = (untrack(|| self.of(path)), PAGE as usize);
        match is_later {
            true if drawn.end < path.len() => self.draw(path, drawn.start, drawn.end + page),
            false if drawn.start > 0 => {
                self.draw(path, drawn.start.saturating_sub(page), drawn.end)
            }
            _ => return false,
        }
        true
    }

    /// Whether the branch has turns before those that are drawn, loaded or not.
    pub fn has_earlier(self, branch: &Branch) -> bool {
        branch.has_earlier() || self.of(branch.snapshots()).start > 0
    }

    /// Draws the last page of `path`, without all that lies between.
    pub fn skip_to_end(self, path: &Path) {
        if untrack(|| self.of(path)).end < path.len() {
            self.draw(path, path.len().saturating_sub(PAGE as usize), path.len());
        }
    }

    fn draw(self, path: &Path, start: usize, end: usize) {
        let id = |at: usize| path[at].snapshot_id.clone();
        self.ends.set([(start > 0).then(|| id(start)), (end < path.len()).then(|| id(end - 1))]);
    }

    pub(super) fn clear(self) {
        *self.moves.write_value() += 1;
        self.found.set(None);
    }

    pub(super) fn draw_all(self) {
        self.ends.set([None, None]);
    }
}

fn position(path: &Path, id: &SnapshotId) -> Option<usize> {
    path.iter().position(|snapshot| snapshot.snapshot_id == *id)
}

impl App {
    /// Shows the branch of a hit, scrolled to its message.
    pub fn open_hit(self, hit: SearchHit) {
        self.excerpt.clear();
        let this_move = self.excerpt.moves.get_value();
        let id = hit.hidden_id.unwrap_or(hit.snapshot_id.clone());
        let is_on_screen = self.opening.read_untracked().is_none()
            && position(self.chat().branch().snapshots(), &id).is_some();
        let found = Some((id, hit.role == Role::User));
        if is_on_screen {
            self.excerpt.found.set(found);
            return self.go_to_found();
        }
        let to = hit.snapshot_id.into();
        let request = HistoryRequest { to, descend: true, limit: Some(1), ..Default::default() };
        spawn_local(async move {
            let end = self.agent().request::<History>(Endpoint::History, &request).await;
            match end {
                _ if self.excerpt.moves.get_value() != this_move => {}
                Err(error) => self.report(&error),
                Ok(mut end) => {
                    self.open(end.snapshots.pop().map(|leaf| leaf.snapshot_id.into()));
                    self.excerpt.found.set(found);
                    self.go_to_found();
                }
            }
        });
    }

    /// If a search led to the chat on screen, loads it back to that message and scrolls there.
    pub(super) fn go_to_found(self) {
        let is_open = self.opening.read_untracked().is_none();
        let Some((id, _)) = self.excerpt.found.get_untracked().filter(|_| is_open) else { return };
        let (chat, this_move) = (self.chat(), self.excerpt.moves.get_value());
        // What is loaded on the way is not drawn.
        let first = chat.branch().snapshots().first().map(|first| first.snapshot_id.clone());
        self.excerpt.ends.update(|ends| ends[0] = ends[0].take().or(first));
        spawn_local(async move {
            let is_wanted = move || self.excerpt.moves.get_value() == this_move;
            while is_wanted() && is_before_start(&chat, &id) {
                let more = chat.branch().snapshots().len() as u32;
                if let Err(error) = chat.load_earlier(more).await {
                    return self.report(&error);
                }
            }
            if !is_wanted() {
                return;
            }
            self.draw();
            self.follows_end.set(false);
            let branch = chat.branch();
            let path = branch.snapshots();
            let at = position(path, &id).unwrap_or(path.len());
            self.excerpt.draw(path, at.saturating_sub(TURNS_BEFORE), at + PAGE as usize);
            request_animation_frame(|| browser::scroll_to("main .found"));
        });
    }
}

/// A turn that is running or on offer is past the end of the branch.
fn is_before_start(chat: &Chat, id: &SnapshotId) -> bool {
    let view = chat.view();
    view.branch.has_earlier()
        && position(view.branch.snapshots(), id).is_none()
        && view.turns.iter().all(|turn| turn.snapshot_id() != *id)
}
