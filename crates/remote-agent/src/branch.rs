//! A snapshot as the client holds it, and the path of snapshots that leads to one.

use std::ops::Deref;
use std::sync::Arc;

use forkline_protocol::{
    Artifact, PatchError, PatchOp, Role, SessionId, SessionState, SharedMessage, SideState,
    SnapshotDelta, SnapshotId, diff, to_json,
};
use serde_json::Value;

/// What one turn added to its parent. It dereferences to its [`SnapshotDelta`].
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub(crate) delta: SnapshotDelta,
    /// It holds its whole history, which is all that a Genkit server gives.
    pub(crate) whole_history: bool,
    /// It exists only in this client, since the agent has no store.
    pub(crate) local: bool,
}

impl Snapshot {
    /// Fills in `delta` with what `state` adds to `parent`, or with all of it if there is none.
    pub(crate) fn from_state(
        mut delta: SnapshotDelta,
        state: SessionState,
        parent: Option<&Branch>,
    ) -> Self {
        let before = parent.map(Branch::messages).unwrap_or_default();
        let kept = before.iter().zip(&state.messages).take_while(|(old, new)| old == new).count();
        let mut added = state.messages.into_iter().skip(kept).peekable();
        let asked = delta.question.take();
        delta.dropped = (before.len() - kept) as u32;
        delta.question = added
            .next_if(|first| first.role() == Role::User)
            .map(|first| asked.filter(|asked| *asked == first).unwrap_or(first));
        delta.replies = added.collect();
        let side =
            SideState { custom: state.custom.unwrap_or_default(), artifacts: state.artifacts };
        let mut snapshot = Self { delta, whole_history: parent.is_none(), local: false };
        snapshot.set_side_state(side, parent);
        snapshot
    }

    pub(crate) fn set_side_state(&mut self, side: SideState, parent: Option<&Branch>) {
        let same_artifacts = parent.filter(|parent| parent.side.artifacts == side.artifacts);
        if let Some(parent) = same_artifacts {
            self.delta.custom_patch = diff(&parent.side.custom, &side.custom);
        } else {
            self.delta.whole_state = true;
            self.delta.custom_patch = vec![PatchOp::replace_all(side.custom)];
            self.delta.artifacts = side.artifacts;
        }
    }

    pub(crate) fn supersedes(&self, known: &Self) -> bool {
        (self.whole_state && !known.whole_state && !self.whole_history)
            || self.hidden != known.hidden
            || self.status != known.status
    }

    pub(crate) fn share_messages_with(&mut self, known: &Self) {
        if self.question == known.question && self.replies == known.replies {
            self.delta.question.clone_from(&known.question);
            self.delta.replies.clone_from(&known.replies);
        }
    }

    pub(crate) fn approximate_bytes(&self) -> usize {
        let messages: usize = self.messages().map(|message| message.json().len()).sum();
        let has_state = !self.custom_patch.is_empty() || !self.artifacts.is_empty();
        let state =
            if has_state { to_json(&(&self.custom_patch, &self.artifacts)).len() } else { 0 };
        size_of::<Self>() + messages + state
    }
}

impl From<SnapshotDelta> for Snapshot {
    fn from(delta: SnapshotDelta) -> Self {
        Self { delta, ..Self::default() }
    }
}

impl Deref for Snapshot {
    type Target = SnapshotDelta;

    fn deref(&self) -> &SnapshotDelta {
        &self.delta
    }
}

/// Where a branch ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Tip {
    /// Before the first message.
    #[default]
    Start,
    /// Wherever the session's head is.
    Head,
    At(SnapshotId),
}

/// The snapshots from a root, or from as far back as is loaded, to one snapshot. Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Branch {
    pub(crate) tip: Tip,
    snapshots: Arc<Vec<Arc<Snapshot>>>,
    side: Arc<SideState>,
}

impl Branch {
    pub(crate) fn unloaded(tip: Tip) -> Self {
        Self { tip, ..Self::default() }
    }

    /// A branch of the last `shown` of `snapshots`, whose first is a root or has the whole state.
    pub(crate) fn new(mut snapshots: Vec<Arc<Snapshot>>, shown: usize) -> Result<Self, PatchError> {
        let mut side = SideState::default();
        let start = snapshots.iter().rposition(|snapshot| snapshot.whole_state).unwrap_or(0);
        for snapshot in &snapshots[start..] {
            side.apply(&snapshot.custom_patch, &snapshot.artifacts)?;
        }
        snapshots.drain(..snapshots.len().saturating_sub(shown));
        let tip = snapshots.last().map_or(Tip::Start, |last| Tip::At(last.snapshot_id.clone()));
        Ok(Self { tip, snapshots: Arc::new(snapshots), side: Arc::new(side) })
    }

    /// This branch with a child of its tip added.
    pub(crate) fn extended(&self, snapshot: Arc<Snapshot>) -> Result<Self, PatchError> {
        let mut branch = if snapshot.whole_history { Self::default() } else { self.clone() };
        if snapshot.whole_state {
            branch.side = Arc::default();
        }
        if !snapshot.custom_patch.is_empty() || !snapshot.artifacts.is_empty() {
            Arc::make_mut(&mut branch.side).apply(&snapshot.custom_patch, &snapshot.artifacts)?;
        }
        branch.tip = Tip::At(snapshot.snapshot_id.clone());
        Arc::make_mut(&mut branch.snapshots).push(snapshot);
        Ok(branch)
    }

    /// This branch with the earlier snapshots that `other` has loaded and it lacks.
    pub(crate) fn with_earlier_from(mut self, other: &Self) -> Self {
        let parent = self.snapshots.first().filter(|first| !first.whole_history);
        if let Some(parent) = parent.and_then(|first| first.parent_id.as_ref())
            && let Some(last) = other.snapshots.iter().position(|it| it.snapshot_id == *parent)
        {
            self.snapshots = Arc::new([&other.snapshots[..=last], &self.snapshots].concat());
        }
        self
    }

    pub(crate) fn is_loaded(&self) -> bool {
        self.tip == Tip::Start || !self.snapshots.is_empty()
    }

    /// Whether its tip is `parent`, or it is at the start and there is no parent.
    pub(crate) fn ends_at(&self, parent: Option<&SnapshotId>) -> bool {
        self.is_loaded() && self.tip_id() == parent
    }

    pub(crate) fn tip_id(&self) -> Option<&SnapshotId> {
        match &self.tip {
            Tip::At(id) => Some(id),
            _ => None,
        }
    }

    pub(crate) fn is_local(&self) -> bool {
        self.last().is_some_and(|last| last.local)
    }

    /// The loaded snapshots, oldest first.
    pub fn snapshots(&self) -> &[Arc<Snapshot>] {
        &self.snapshots
    }

    /// The snapshot at its end.
    pub fn last(&self) -> Option<&Arc<Snapshot>> {
        self.snapshots.last()
    }

    /// The id of the stored snapshot at its end. An agent without a store has none.
    pub fn snapshot_id(&self) -> Option<&SnapshotId> {
        self.tip_id().filter(|_| !self.is_local())
    }

    /// Its session.
    pub fn session_id(&self) -> Option<&SessionId> {
        self.last().map(|last| &last.session_id).filter(|id| !id.is_empty())
    }

    /// Whether there are snapshots before the loaded ones.
    pub fn has_earlier(&self) -> bool {
        let has_parent = |first: &Arc<Snapshot>| first.parent_id.is_some() && !first.whole_history;
        self.snapshots.first().map_or(!self.is_loaded(), has_parent)
    }

    /// The history that the loaded snapshots add up to.
    pub fn messages(&self) -> Vec<SharedMessage> {
        history_of(&self.snapshots)
    }

    /// The custom state at its end.
    pub fn state(&self) -> Option<&Value> {
        self.side.custom()
    }

    /// The artifacts at its end.
    pub fn artifacts(&self) -> &[Artifact] {
        &self.side.artifacts
    }

    /// Whether it is known, without comparing them, to have `other`'s custom state and artifacts.
    pub fn shares_state_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.side, &other.side)
    }

    /// Everything that it holds, as an agent without a store is sent it.
    pub fn session_state(&self) -> SessionState {
        SessionState {
            session_id: self.session_id().cloned(),
            messages: self.messages(),
            custom: self.state().cloned(),
            artifacts: self.artifacts().to_vec(),
        }
    }
}

pub(crate) fn history_of(snapshots: &[Arc<Snapshot>]) -> Vec<SharedMessage> {
    let mut messages = Vec::with_capacity(2 * snapshots.len() + 2);
    for snapshot in snapshots {
        messages.truncate(messages.len().saturating_sub(snapshot.dropped as usize));
        messages.extend(snapshot.messages().cloned());
    }
    messages
}
