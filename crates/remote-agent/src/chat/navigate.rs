//! The calls that move a chat without starting a turn.

use forkline_protocol::{
    AgentInit, AgentOutput, Deleted, Endpoint, FinishReason, Lookup, PickRequest, SnapshotId,
    SnapshotStatus, Status,
};

use super::Chat;
use super::position::Position;
use crate::load::not_found;
use crate::runtime::{Pending, Task};
use crate::turn::{Phase, attach};
use crate::{AgentError, Branch, RemoteAgent, Turn};

impl Chat {
    pub(crate) async fn load(
        agent: RemoteAgent,
        lookup: Lookup,
        page: Option<u32>,
    ) -> Result<Self, AgentError> {
        let chat = Self::new(agent, AgentInit::default(), page);
        chat.open(lookup, false).await?;
        Ok(chat)
    }

    /// Chooses a variant over those offered beside it, and moves there. It may still be streaming.
    /// A forkline server records the pick and makes it the session's head.
    pub fn pick(&self, id: &SnapshotId) -> Task<()> {
        let id = id.clone();
        self.in_turn(|chat| async move {
            let position = chat.lock().position.clone();
            let picked = position.find(&id);
            if picked.as_ref().is_some_and(|turn| !turn.is_running() && turn.branch().is_none()) {
                let message = format!("snapshot '{id}' has no reply to pick; regenerate it");
                return Err(AgentError::new(Status::FailedPrecondition, message));
            }
            let others = position.offered.iter().filter(|turn| !turn.answers_to(&id));
            let over = picked.map(|_| others.map(Turn::snapshot_id).collect());
            let request = PickRequest { snapshot_id: id.clone(), over };
            match chat.agent().request::<()>(Endpoint::Pick, &request).await {
                Err(error) if error.status != Status::Unimplemented => Err(error),
                _ => chat.go_to(&id).await,
            }
        })
    }

    /// Moves to a snapshot, so that the next send forks there. It makes no request if that branch
    /// is cached, and leaves the session's head alone.
    pub fn checkout(&self, id: &SnapshotId) -> Task<()> {
        let id = id.clone();
        self.in_turn(|chat| async move { chat.go_to(&id).await })
    }

    /// Moves to before the first message, so that the next send makes another root of the session.
    pub fn checkout_start(&self) -> Task<()> {
        self.in_turn(|chat| async move {
            chat.move_to(Position::default());
            Ok(())
        })
    }

    /// Moves to the branch below a snapshot: where this client last left it, or its latest work.
    pub fn checkout_branch(&self, id: &SnapshotId) -> Task<()> {
        let lookup = id.clone().into();
        self.in_turn(|chat| async move { chat.open(lookup, true).await })
    }

    /// Moves to a snapshot or a session's head as the server has it now, with the turns that are
    /// running or on offer there.
    pub fn restore(&self, lookup: impl Into<Lookup>) -> Task<()> {
        let lookup = lookup.into();
        self.in_turn(|chat| async move { chat.open(lookup, false).await })
    }

    /// Loads up to `turns` more turns before those that it has; see [`Branch::has_earlier`].
    pub async fn load_earlier(&self, turns: u32) -> Result<(), AgentError> {
        let branch = self.branch();
        let Some(first) = branch.snapshots().first().filter(|_| branch.has_earlier()) else {
            return Ok(());
        };
        let earlier = self.agent().branch(first.parent_id.as_ref(), Some(turns.max(1))).await?;
        self.change(|state| {
            state.position.branch = state.position.branch.clone().with_earlier_from(&earlier);
        });
        Ok(())
    }

    /// Runs `call` after the calls before it, and before those after it.
    pub(super) fn in_turn<T, F>(&self, call: impl FnOnce(Self) -> F) -> Task<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, AgentError>> + Send + 'static,
    {
        let (mut ticket, work) = (self.take_ticket(), call(self.clone()));
        Task::spawn(Box::pin(async move {
            ticket.wait().await;
            work.await
        }))
    }

    async fn go_to(&self, id: &SnapshotId) -> Result<(), AgentError> {
        let offered = self.lock().position.find(id);
        if let Some(turn) = offered.filter(|turn| turn.is_running() || turn.branch().is_some()) {
            turn.state().provenance.origin = Default::default();
            self.move_to(Position::following(&turn, vec![turn.clone()]));
            return Ok(());
        }
        let cached = self.agent().cache().get(id);
        let branch = match cached {
            Some(snapshot) if snapshot.hidden => return Err(not_found(id)),
            Some(_) => self.agent().branch(Some(id), self.page()).await?,
            None => self.agent().open(id.clone().into(), self.page(), false).await?.0,
        };
        self.show(branch, &[]).await
    }

    pub(super) fn open(&self, lookup: Lookup, descend: bool) -> Pending<'_, ()> {
        Box::pin(async move {
            let (branch, offered) = self.agent().open(lookup, self.page(), descend).await?;
            self.show(branch, &offered).await
        })
    }

    /// Moves to `branch`, offers the turns `offered` beside its tip, and attaches to running ones.
    async fn show(&self, branch: Branch, offered: &[SnapshotId]) -> Result<(), AgentError> {
        let is_running = branch.last().is_some_and(|last| last.status == SnapshotStatus::Pending);
        if offered.is_empty() && !(is_running && self.agent().is_extended()) {
            self.move_to(Position::at(branch));
            return Ok(());
        }
        let session_id = branch.session_id().cloned();
        if let Some(last) = branch.last() {
            // So that the server leaves the history that they share out of the other turns.
            self.agent().cache().visit(last);
        }
        let followed = self.restored_turn(branch).await?;
        let load = |id: &SnapshotId| {
            let (chat, id, followed) = (self.clone(), id.clone(), followed.clone());
            Task::spawn(Box::pin(async move {
                if followed.answers_to(&id) {
                    return Ok(followed);
                }
                chat.restored_turn(chat.agent().branch(Some(&id), chat.page()).await?).await
            }))
        };
        let mut turns = Vec::new();
        for loading in offered.iter().map(load).collect::<Vec<_>>() {
            turns.push(loading.await?);
        }
        if turns.is_empty() {
            turns.push(followed.clone());
        }
        let attached = self.lock().running.clone();
        let is_unattached = |turn: &&Turn| turn.is_running() && !attached.contains(turn);
        let running: Vec<Turn> = turns.iter().filter(is_unattached).cloned().collect();
        let restored_id = Some(followed.snapshot_id());
        self.lock().session_id = session_id;
        self.move_to(Position { restored_id, ..Position::following(&followed, turns) });
        if !running.is_empty() {
            attach(self.agent(), running);
        }
        Ok(())
    }

    /// The turn that wrote, or is writing, the snapshot at the end of `branch`.
    async fn restored_turn(&self, branch: Branch) -> Result<Turn, AgentError> {
        let snapshot = branch.last().cloned().unwrap_or_default();
        let attached = self.lock().running.clone();
        if let Some(turn) = attached.into_iter().find(|it| it.answers_to(&snapshot.snapshot_id)) {
            return Ok(turn);
        }
        let base = self.agent().branch(snapshot.parent_id.as_ref(), self.page()).await?;
        let turn = Turn::named(self.agent(), snapshot.snapshot_id.clone());
        let has_failed = snapshot.finish_reason == Some(FinishReason::Failed);
        let output = AgentOutput {
            session_id: Some(snapshot.session_id.clone()),
            snapshot_id: if has_failed { &base } else { &branch }.snapshot_id().cloned(),
            message: snapshot.replies.last().filter(|_| !has_failed).cloned(),
            finish_reason: snapshot.finish_reason.clone(),
            error: snapshot.error.clone(),
            ..AgentOutput::default()
        };
        {
            let mut state = turn.state();
            state.question.clone_from(&snapshot.question);
            state.provenance.clone_from(&snapshot.provenance);
            (state.base, state.phase) = (base, Phase::Started);
        }
        if snapshot.status != SnapshotStatus::Pending {
            turn.settle(output, Some(branch));
        }
        turn.state().chat = self.downgrade();
        Ok(turn)
    }

    /// Moves off snapshots that have been deleted, to the nearest ancestor that is left.
    pub(crate) async fn leave(&self, deleted: &Deleted) {
        let before = self.branch();
        let mut rest = None;
        if before.tip_id().is_some_and(|id| deleted.snapshot_ids.contains(id)) {
            let kept = self.agent().branch(nearest_kept(&before, deleted), self.page());
            rest = Some(kept.await.unwrap_or_default());
        }
        self.change(|state| {
            // The chat may have moved on while the branch was loaded.
            let rest = rest.filter(|_| state.position.branch.tip == before.tip);
            if state.position.leave(&deleted.snapshot_ids, rest) && deleted.head.is_none() {
                state.session_id = None;
            }
        });
    }
}

/// The last snapshot of `branch` that is left or, if that is beyond its loaded page, the head.
fn nearest_kept<'a>(branch: &'a Branch, deleted: &'a Deleted) -> Option<&'a SnapshotId> {
    let is_kept = |id: &SnapshotId| !deleted.snapshot_ids.contains(id);
    let first_gone = branch.snapshots().partition_point(|it| is_kept(&it.snapshot_id));
    let parent = branch.snapshots().get(first_gone).map(|it| it.parent_id.as_ref());
    parent.filter(|parent| parent.is_none_or(is_kept)).unwrap_or(deleted.head.as_ref())
}
