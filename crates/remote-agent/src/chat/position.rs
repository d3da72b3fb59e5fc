//! Where a chat stands, and how it moves when a turn ends.

use forkline_protocol::{Origin, SnapshotId, SnapshotStatus};

use crate::turn::Phase;
use crate::{Branch, Turn};

#[derive(Clone, Default)]
pub(super) struct Position {
    pub(super) branch: Branch,
    /// The latest fan, while it runs, waits for a pick, or has a failure to show.
    pub(super) offered: Vec<Turn>,
    /// The running turn that the chat will move to.
    pub(super) following: Option<Turn>,
    /// The running snapshot that the chat was opened at.
    pub(super) restored_id: Option<SnapshotId>,
}

impl Position {
    pub(super) fn at(branch: Branch) -> Self {
        Self { branch, ..Self::default() }
    }

    /// At the base of `followed`, which is one of `offered`.
    pub(super) fn following(followed: &Turn, offered: Vec<Turn>) -> Self {
        Self { offered, following: Some(followed.clone()), ..Self::at(followed.base()) }
    }

    /// Moves to the followed turn if it has ended, or follows the next one if it failed.
    pub(super) fn advance(&mut self) {
        while let Some(turn) = self.following.take_if(|turn| !turn.is_running()) {
            self.restored_id = None;
            if let Some(branch) = turn.branch() {
                self.branch = branch.with_earlier_from(&self.branch);
                if self.offered.len() == 1 && !self.has_lanes() {
                    self.offered.clear();
                }
            } else {
                let is_usable = |other: &&Turn| other.is_running() || other.branch().is_some();
                self.following = self.offered.iter().find(is_usable).cloned();
                let base = self.following.as_ref().unwrap_or(&turn).base();
                self.branch = base.with_earlier_from(&self.branch);
            }
        }
    }

    /// Whether every turn on offer ended without the server having started it.
    pub(super) fn was_rejected(&self) -> bool {
        let never_ran = |turn: &Turn| {
            turn.status() != SnapshotStatus::Pending && turn.state().phase < Phase::Started
        };
        !self.offered.is_empty() && self.offered.iter().all(never_ran)
    }

    pub(super) fn has_lanes(&self) -> bool {
        self.offered.first().is_some_and(|turn| turn.state().provenance.origin == Origin::Lane)
    }

    pub(super) fn find(&self, id: &SnapshotId) -> Option<Turn> {
        self.offered.iter().find(|turn| turn.answers_to(id)).cloned()
    }
}
