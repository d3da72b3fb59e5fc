//! The calls that move a chat without starting a turn.

use std::collections::HashSet;

use forkline_protocol::{
    AgentInit, AgentOutput, Deleted, Endpoint, FinishReason, Lookup, PickRequest, SnapshotId,
    SnapshotStatus, Status,
};

use super::Chat;
use super::position::Position;
use crate::load::not_found;
use crate::runtime::Task;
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

    pub(super) async fn open(&self, lookup: Lookup, descend: bool) -> Result<(), AgentError> {
        let (branch, offered) = self.agent().open(lookup, self.page(), descend).await?;
        self.show(branch, &offered).await
    }

    /// Moves to `branch`, offers the turns `offered` beside its tip, and attaches to running ones.
    async fn show(&self, branch: Branch, offered: &[SnapshotId]) -> Result<(), AgentError> {
        let is_running = branch.last().is_some_and(|last| last.status == SnapshotStatus::Pending);
        if offered.is_empty() && !(is_running && self.agent().is_extended()) {
            self.move_to(Position::at(branch));
            return Ok(());
        }
        let session_id = branch.session_id().cloned();
        let followed = self.restored_turn(branch).await?;
        let mut turns = Vec::new();
        for id in offered {
            turns.push(if followed.answers_to(id) {
                followed.clone()
            } else {
                self.restored_turn(self.agent().branch(Some(id), self.page()).await?).await?
            });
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
        let gone: HashSet<&SnapshotId> = deleted.snapshot_ids.iter().collect();
        let before = self.branch();
        let mut rest = None;
        if before.tip_id().is_some_and(|id| gone.contains(id)) {
            let parents = before.snapshots().iter().rev().map(|it| it.parent_id.as_ref());
            let kept = parents.into_iter().find(|id| id.is_none_or(|id| !gone.contains(id)));
            // If the ancestor is beyond the loaded page, the session's head is the nearest known.
            let kept = kept.unwrap_or(deleted.head.as_ref());
            rest = Some(self.agent().branch(kept, self.page()).await.unwrap_or_default());
        }
        self.change(|state| {
            let position = &mut state.position;
            let is_gone = |turn: &Turn| gone.contains(&turn.snapshot_id());
            let had_tip = position.branch.tip_id().is_some_and(|id| position.find(id).is_some());
            let offered_before = position.offered.len();
            position.offered.retain(|turn| !is_gone(turn));
            let lost_turn = position.following.take_if(|turn| is_gone(turn)).is_some();
            let rest = rest.filter(|_| position.branch.tip == before.tip);
            let lost_place = rest.is_some() || lost_turn;
            if lost_turn || (had_tip && rest.is_some()) {
                position.following = position.offered.first().cloned();
                position.restored_id = None;
            } else if position.offered.len() == 1
                && offered_before > 1
                && position.following.is_none()
            {
                position.offered.clear();
            }
            position.branch = rest.unwrap_or_else(|| position.branch.clone());
            if lost_place && deleted.head.is_none() {
                state.session_id = None;
            }
        });
    }
}
