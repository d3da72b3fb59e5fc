//! What the map knows: the tree, its layout, and where the reader is in it.

use std::collections::HashSet;
use std::time::Duration;

use leptos::prelude::*;
use remote_agent::protocol::TreeNode;
use remote_agent::{Placed, SnapshotId, SnapshotStatus, Tree};
use wasm_bindgen_futures::spawn_local;

use crate::state::App;

/// How often the tree is read while it has running turns, which may not be this chat's.
const POLL_PAUSE: Duration = Duration::from_secs(2);

/// Something that needs two snapshots.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Compare,
    Replay,
}

/// A comparison or a replay that is being set up.
#[derive(Clone, PartialEq)]
pub(super) struct Task {
    pub(super) purpose: Purpose,
    pub(super) first: SnapshotId,
    pub(super) second: Option<SnapshotId>,
}

#[derive(Clone, Copy)]
pub(super) struct MapModel {
    app: App,
    pub(super) tree: RwSignal<Tree>,
    pub(super) cells: Memo<Vec<Placed>>,
    /// The snapshot on screen.
    pub(super) here: Memo<Option<SnapshotId>>,
    /// The snapshots that lead to it.
    pub(super) path: Memo<HashSet<SnapshotId>>,
    /// Where the keyboard is, and what the buttons act on.
    pub(super) cursor: RwSignal<Option<SnapshotId>>,
    /// What is under the pointer.
    pub(super) hovered: RwSignal<Option<SnapshotId>>,
    pub(super) task: RwSignal<Option<Task>>,
    unfolded: RwSignal<HashSet<SnapshotId>>,
}

impl MapModel {
    pub(super) fn new(app: App) -> Self {
        let (tree, unfolded) = (RwSignal::new(Tree::default()), RwSignal::new(HashSet::new()));
        // Until the tree has caught up with a new turn, the map stays where it was.
        let here = Memo::new(move |before: Option<&Option<SnapshotId>>| {
            let known = [app.activity.read().here.clone(), before.cloned().flatten()];
            known.into_iter().flatten().find(|id| tree.read().get(id).is_some())
        });
        let path = Memo::new(move |_| {
            let (tree, here) = (tree.read(), here.get().unwrap_or_default());
            tree.path(&here).iter().map(|node| node.snapshot_id.clone()).collect()
        });
        let cells = Memo::new(move |_| {
            let (here, unfolded) = (here.get(), unfolded.read());
            tree.read().layout(|node| {
                Some(&node.snapshot_id) == here.as_ref() || unfolded.contains(&node.snapshot_id)
            })
        });
        let (cursor, hovered, task) = Default::default();
        let model = Self { app, tree, cells, here, path, cursor, hovered, task, unfolded };
        Effect::new(move || model.cursor.set(here.get()));
        model.keep_tree_fresh();
        model
    }

    fn keep_tree_fresh(self) {
        let (app, poll, latest) = (self.app, RwSignal::new(()), StoredValue::new(0_u32));
        Effect::new(move || {
            poll.track();
            let Some(session) = app.activity.read().session.clone() else { return };
            *latest.write_value() += 1;
            let request = latest.get_value();
            let is_latest = move || latest.try_get_value() == Some(request);
            spawn_local(async move {
                let tree = app.in_background(app.agent().tree(&session).await);
                let Some(tree) = tree.filter(|_| is_latest()) else { return };
                if tree.nodes.iter().any(|node| node.status == SnapshotStatus::Pending) {
                    let read_again = move || {
                        if is_latest() {
                            poll.notify();
                        }
                    };
                    set_timeout(read_again, POLL_PAUSE);
                }
                self.tree.set(tree);
            });
        });
    }

    pub(super) fn node(self, id: &SnapshotId) -> Option<TreeNode> {
        self.tree.read().get(id).cloned()
    }

    /// The index of the cell that the cursor is on.
    pub(super) fn cursor_index(self) -> Option<usize> {
        let cursor = self.cursor.get()?;
        self.cells.read().iter().position(|cell| cell.snapshot_id == cursor)
    }

    /// Moves the cursor as an arrow key does. Returns whether `key` is one.
    pub(super) fn step(self, key: &str) -> bool {
        let (index, cells) = (self.cursor_index().unwrap_or(0), self.cells.read());
        let Some(from) = cells.get(index) else { return false };
        let row = || cells.iter().filter(|cell| cell.row == from.row);
        let column = |cell: &&Placed| cell.column;
        let to = match key {
            "ArrowUp" => from.parent.map(|parent| &cells[parent]),
            "ArrowDown" => {
                cells.iter().filter(|cell| cell.parent == Some(index)).min_by_key(column)
            }
            "ArrowLeft" => row().filter(|cell| cell.column < from.column).max_by_key(column),
            "ArrowRight" => row().filter(|cell| cell.column > from.column).min_by_key(column),
            "Home" => cells.first(),
            _ => return false,
        };
        self.cursor.set(Some(to.unwrap_or(from).snapshot_id.clone()));
        true
    }

    /// What a click on a cell does: opens a fold, completes a task, or goes there.
    pub(super) fn activate(self, cell: &Placed) {
        let id = &cell.snapshot_id;
        self.cursor.set(Some(id.clone()));
        if cell.count > 1 {
            let tree = self.tree.read();
            let run = tree.subtree(id).into_iter().take(cell.count);
            self.unfolded.write().extend(run.map(|node| node.snapshot_id.clone()));
        } else if let Some(task) = self.task.get() {
            self.task.set(Some(Task { second: (task.first != *id).then(|| id.clone()), ..task }));
        } else {
            self.app.go_to(id);
        }
    }
}
