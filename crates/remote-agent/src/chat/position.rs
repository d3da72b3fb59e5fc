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

    /// Drops the turns that are `gone`, and moves up to `rest` if its own snapshot is gone too.
    /// Returns whether it lost its place.
    pub(super) fn leave(&mut self, gone: &[SnapshotId], rest: Option<Branch>) -> bool {
        let is_gone = |turn: &Turn| gone.contains(&turn.snapshot_id());
        let lost_followed = self.following.take_if(|turn| is_gone(turn)).is_some();
        let lost_tip = rest.is_some();
        let tip_was_offered = self.branch.tip_id().is_some_and(|id| self.find(id).is_some());
        let had_choice = self.offered.len() > 1;
        self.offered.retain(|turn| !is_gone(turn));
        if lost_followed || (lost_tip && tip_was_offered) {
            self.following = self.offered.first().cloned();
            self.restored_id = None;
        } else if had_choice && self.offered.len() == 1 && self.following.is_none() {
            self.offered.clear();
        }
        if let Some(rest) = rest {
            self.branch = rest;
        }
        lost_followed || lost_tip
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
