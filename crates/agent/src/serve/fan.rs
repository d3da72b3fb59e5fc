//! Starts a fan: checks it, writes its snapshots as pending, and runs a turn for each.

use std::collections::HashSet;
use std::sync::Arc;

use forkline_protocol::{
    ApiError, Base, FanEntry, FanRequest, MAX_FAN, Origin, Provenance, SessionId, SnapshotId,
    SnapshotStatus, Status, check_id, to_json,
};
use forkline_store::{Begun, Content, Input, NewFan, NewTurn, Scope, Store, StoreError};

use super::frames::{self, Reader, StopOnDrop};
use super::input::check_reply;
use crate::turn::{Job, Live, Task, spawn_stored};
use crate::{Agent, Answer, Seat};

/// A fan that has passed its checks.
pub(super) struct Plan {
    store: Store,
    fan: NewFan,
    jobs: Vec<Job>,
    seats: Vec<Seat>,
}

/// What the entries of a fan have in common.
pub(super) struct Common {
    pub(super) input: Input,
    pub(super) session_id: Option<SessionId>,
    /// The operation, for entries that give no reply and merge nothing.
    pub(super) origin: Origin,
    /// The snapshot that they are made from, whose model they keep unless they name another.
    pub(super) source: Option<Arc<Content>>,
}

impl Agent {
    pub(super) async fn fan(&self, scope: &Scope, request: FanRequest) -> Result<Answer, ApiError> {
        if !(1..=MAX_FAN).contains(&request.entries.len()) {
            let message = format!("the number of variants or lanes must be from 1 to {MAX_FAN}");
            return Err(ApiError::invalid(message));
        }
        let source = match &request.entries[0].base {
            Base::Beside(id) => Some(self.content(scope, id).await?),
            _ => None,
        };
        let knows_question = request.input.is_some();
        let (input, origin) = match (request.input, &source) {
            (None, None) => return Err(ApiError::invalid("the request needs an 'input'")),
            (None, Some(source)) => (source.input.clone(), Origin::Regenerate),
            (Some(input), Some(_)) => (self.checked_input(input)?, Origin::Edit),
            (Some(input), None) if request.lanes => (self.checked_input(input)?, Origin::Lane),
            (Some(input), None) if request.entries.len() > 1 => {
                (self.checked_input(input)?, Origin::Variant)
            }
            (Some(input), None) => (self.checked_input(input)?, Origin::Turn),
        };
        let common = Common { input, session_id: request.session_id, origin, source };
        let plan = self.plan(scope, common, request.entries).await?;
        let (lives, _) = self.start(scope, plan, false).await?;
        let readers = lives
            .into_iter()
            .zip(0..)
            .map(|(live, turn)| Reader::of_fan(live, turn, knows_question));
        Ok(Answer::Frames(frames::stream(readers.collect(), None)))
    }

    pub(super) async fn content(
        &self,
        scope: &Scope,
        id: &SnapshotId,
    ) -> Result<Arc<Content>, ApiError> {
        Ok(self.store()?.snapshot(scope, &id.clone().into()).await?.content)
    }

    pub(super) async fn plan(
        &self,
        scope: &Scope,
        common: Common,
        entries: Vec<FanEntry>,
    ) -> Result<Plan, ApiError> {
        self.0.running.check_open()?;
        common.session_id.iter().try_for_each(|id| check_id(id, "sessionId"))?;
        let could_repeat = entries.len() > 1 || common.origin == Origin::Replay;
        let (mut turns, mut jobs, mut ids) = (Vec::new(), Vec::new(), HashSet::new());
        for entry in entries {
            check_id(&entry.snapshot_id, "snapshotId")?;
            if !ids.insert(entry.snapshot_id.clone()) {
                return Err(ApiError::invalid(format!(
                    "the id '{}' is given twice",
                    entry.snapshot_id
                )));
            }
            let (task, mut provenance) = self.task(scope, &common, &entry).await?;
            let inherited = common.source.as_ref().map(|source| &source.output.provenance);
            let chosen =
                self.0.models.choose(entry.model.as_deref(), entry.config.as_ref(), inherited)?;
            // A custom function may never call the model; if it does, that is recorded then.
            let calls_model = self.0.handler.is_none() || entry.model.is_some();
            if let Some(chosen) = chosen.as_ref().filter(|_| calls_model && entry.reply.is_none()) {
                chosen.record_in(&mut provenance);
            }
            let request = to_json(&(&common.session_id, &entry));
            turns.push(NewTurn { id: entry.snapshot_id, base: entry.base, request, provenance });
            let (scope, input) = (scope.clone(), common.input.clone());
            jobs.push(Job { scope, input, chosen, task, could_repeat });
        }
        let seats = self.reserve_unless_taken(scope, ids.iter()).await?;
        let fan = NewFan { input: common.input, session_id: common.session_id, turns };
        Ok(Plan { store: self.store()?.clone(), fan, jobs, seats })
    }

    async fn task(
        &self,
        scope: &Scope,
        common: &Common,
        entry: &FanEntry,
    ) -> Result<(Task, Provenance), ApiError> {
        let made = |origin, sources| Provenance { origin, sources, ..Provenance::default() };
        let source_ids = common.source.iter().map(|source| source.id.clone()).collect();
        if entry.reply.is_none() && entry.merge.is_empty() {
            return Ok((Task::Answer, made(common.origin.clone(), source_ids)));
        }
        let is_beside = |source: &&Arc<Content>| {
            entry.base == Base::Beside(source.id.clone()) && source.input == common.input
        };
        let source = common.source.as_ref().filter(is_beside).ok_or_else(|| {
            ApiError::invalid(
                "a given reply or a merge goes beside a snapshot, and takes its input",
            )
        })?;
        match &entry.reply {
            Some(_) if !entry.merge.is_empty() => {
                Err(ApiError::invalid("give a reply or a merge, not both"))
            }
            Some(_) if source.is_pending() => Err(still_running(source)),
            Some(reply) => {
                check_reply(reply)?;
                let task = Task::EditReply { source: source.clone(), reply: reply.clone() };
                Ok((task, made(Origin::EditReply, source_ids)))
            }
            None => {
                let replies = self.replies_to_merge(scope, source, &entry.merge).await?;
                Ok((Task::Merge(replies), made(Origin::Merge, entry.merge.clone())))
            }
        }
    }

    async fn replies_to_merge(
        &self,
        scope: &Scope,
        source: &Content,
        ids: &[SnapshotId],
    ) -> Result<Vec<String>, ApiError> {
        let distinct = ids.iter().collect::<HashSet<_>>().len();
        if distinct != ids.len() || !(2..=MAX_FAN).contains(&distinct) {
            return Err(ApiError::invalid(format!(
                "a merge takes 2 to {MAX_FAN} different variants"
            )));
        }
        let mut replies = Vec::new();
        for id in ids {
            let variant = self.content(scope, id).await?;
            if variant.session_id != source.session_id {
                return Err(StoreError::WrongSession(id.clone(), source.session_id.clone()).into());
            }
            let is_variant = variant.parent_id == source.parent_id && variant.input == source.input;
            if !is_variant || source.input.message.is_none() {
                let message =
                    format!("snapshots '{id}' and '{}' do not answer the same question", source.id);
                return Err(ApiError::invalid(message));
            }
            let text =
                variant.output.message().map(|it| it.to_message().text()).unwrap_or_default();
            match variant.output.status() {
                SnapshotStatus::Pending => return Err(still_running(&variant)),
                status if status == SnapshotStatus::Failed || text.is_empty() => {
                    return Err(ApiError::invalid(format!(
                        "snapshot '{id}' has no reply to merge"
                    )));
                }
                _ => replies.push(text),
            }
        }
        Ok(replies)
    }

    /// Starts the turns, or finds them if the request is a repeat. With `stop_on_drop`, they also
    /// come with a guard that stops them.
    pub(super) async fn start(
        &self,
        scope: &Scope,
        plan: Plan,
        stop_on_drop: bool,
    ) -> Result<(Vec<Arc<Live>>, Option<StopOnDrop>), StoreError> {
        let (agent, scope) = (self.clone(), scope.clone());
        // In a task of its own: a caller that leaves must not strand snapshots that nobody runs.
        let starting = tokio::spawn(async move {
            let store = &plan.store;
            let ids: Vec<_> = plan.fan.turns.iter().map(|turn| turn.id.clone()).collect();
            let Begun::Started(runs) = store.begin(&scope, plan.fan).await? else {
                drop(plan.seats);
                return Ok((agent.find_all(&scope, &ids).await, None));
            };
            let spawn = |(mut job, run): (Job, forkline_store::Run)| {
                job.could_repeat |= run.has_variant;
                spawn_stored(&agent, store, job, run)
            };
            let lives: Vec<_> = plan.jobs.into_iter().zip(runs).map(spawn).collect();
            agent.seat(&lives, plan.seats);
            let guard = stop_on_drop.then(|| StopOnDrop(lives[0].clone()));
            Ok((lives, guard))
        });
        starting.await.map_err(|cause| StoreError::Unavailable(cause.into()))?
    }
}

fn still_running(content: &Content) -> ApiError {
    let message = format!("snapshot '{}' is still running; wait for it, or stop it", content.id);
    ApiError::new(Status::FailedPrecondition, message)
}
