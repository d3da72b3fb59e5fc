//! The variants and edits of the turns on screen.

use std::collections::HashMap;

use leptos::prelude::*;
use remote_agent::SnapshotId;
use remote_agent::protocol::{Siblings, TreeNode};
use wasm_bindgen_futures::spawn_local;

use super::App;

/// Well within what a server answers at once.
const BATCH: usize = 200;

/// The two ways in which a turn can differ from those beside it.
#[derive(Clone, Copy, PartialEq)]
pub enum Axis {
    /// Another wording of the question.
    Edit,
    /// Another reply to the same question.
    Variant,
}

/// What the server has said about the turns on screen.
#[derive(Clone, Copy)]
pub struct SiblingIndex {
    known: RwSignal<HashMap<SnapshotId, Siblings>>,
    /// Counts how often all was forgotten.
    epoch: RwSignal<u32>,
    /// The switch that is about to replace the one which has the keyboard, and which of its arrows.
    pub takes_focus: StoredValue<Option<(SnapshotId, Axis, bool)>>,
}

impl SiblingIndex {
    pub(super) fn new() -> Self {
        Self {
            known: RwSignal::default(),
            epoch: RwSignal::new(0),
            takes_focus: StoredValue::new(None),
        }
    }

    /// The turns along one axis of `id`, itself included, oldest first.
    pub fn along(self, id: &SnapshotId, axis: Axis) -> Vec<SnapshotId> {
        let known = self.known.read();
        let nodes: &[TreeNode] = known.get(id).map_or(&[], |siblings| match axis {
            Axis::Edit => &siblings.edits,
            Axis::Variant => &siblings.variants,
        });
        nodes.iter().map(|node| node.snapshot_id.clone()).collect()
    }

    /// Keeps the index to `shown`, and asks in batches for those that are new to it. A turn
    /// gains a sibling only by leaving the screen, so what stays is still right.
    pub fn keep_up_with(self, app: App, shown: Memo<Vec<SnapshotId>>) {
        Effect::new(move || {
            self.epoch.track();
            if !app.is_forkline() || app.offline.get() {
                return;
            }
            let mut missing = shown.get();
            self.known.update(|known| {
                *known = missing.iter().filter_map(|id| known.remove_entry(id)).collect();
                missing.retain(|id| !known.contains_key(id));
            });
            for missing in missing.chunks(BATCH).map(<[_]>::to_vec) {
                spawn_local(async move {
                    let found = app.in_background(app.agent().siblings(&missing).await);
                    self.known.write().extend(missing.into_iter().zip(found.unwrap_or_default()));
                });
            }
        });
    }

    pub(super) fn clear(self) {
        self.known.write().clear();
        *self.epoch.write() += 1;
    }
}
