//! Genkit's turn endpoint: a fan of one, in Genkit's bodies.

use std::sync::Arc;

use forkline_protocol::{
    AgentInit, AgentOutput, ApiError, Base, Call, FanEntry, FinishReason, Frame, Origin, Status,
    TurnRequest, check_id,
};
use forkline_store::{Scope, StoreError};

use super::fan::Common;
use super::frames::{self, Reader, StopOnDrop};
use super::parse;
use crate::turn::{Job, Live, Task, spawn_stateless};
use crate::{Agent, Answer};

enum Started {
    Running(Arc<Live>, Option<StopOnDrop>),
    /// There is a result already, and nothing to stream.
    Over(Box<AgentOutput>),
}

impl Agent {
    pub(super) async fn turn(
        &self,
        scope: &Scope,
        call: Call,
        body: &[u8],
    ) -> Result<Answer, ApiError> {
        let started = match parse::<TurnRequest>(body)? {
            Ok(request) if self.has_store() => self.start_stored(scope, &call, request).await,
            Ok(request) => self.start_stateless(scope, &call, request),
            Err(error) => Err(error),
        };
        let only = |frame: Frame| Ok(Answer::Frames(frames::only(&frame)));
        match (started, call.stream) {
            (Ok(Started::Running(live, guard)), true) => {
                Ok(Answer::Frames(frames::stream(vec![Reader::of_turn(live)], guard)))
            }
            (Ok(Started::Running(live, _guard)), false) => {
                Ok(Answer::result(live.ended().await?.output))
            }
            (Ok(Started::Over(output)), true) => {
                only(Frame { result: Some(output), ..Frame::default() })
            }
            (Ok(Started::Over(output)), false) => Ok(Answer::result(output)),
            // Proxies and clients back off only for a real 429.
            (Err(error), _) if error.status == Status::ResourceExhausted => Err(error),
            // Genkit's client keeps the status only of an error that comes in a frame.
            (Err(error), true) => only(Frame { error: Some(error), ..Frame::default() }),
            (Err(error), false) => Err(error),
        }
    }

    async fn start_stored(
        &self,
        scope: &Scope,
        call: &Call,
        request: TurnRequest,
    ) -> Result<Started, ApiError> {
        let TurnRequest { data, init: AgentInit { snapshot_id, session_id, state } } = request;
        if state.is_some() {
            return Err(self.wrong_init(
                "Cannot send 'state' to",
                "a store; send 'snapshotId' or 'sessionId'",
            ));
        }
        snapshot_id.iter().try_for_each(|id| check_id(id, "snapshotId"))?;
        let base = match (snapshot_id, &session_id) {
            (Some(id), _) => Base::After(id),
            (None, Some(_)) => Base::Head,
            (None, None) => Base::Root,
        };
        // Ids that rise with time share a page of their index, so a commit writes fewer.
        let snapshot_id =
            call.name.clone().unwrap_or_else(|| uuid::Uuid::now_v7().to_string().into());
        let entry = FanEntry { snapshot_id, base, ..FanEntry::default() };
        let detach = data.detach;
        let common = Common {
            input: self.checked_input(data)?,
            session_id,
            origin: Origin::Turn,
            source: None,
        };
        let plan = self.plan(scope, common, vec![entry]).await?;
        let (mut lives, guard) = match self.start(scope, plan, call.name.is_none() && !detach).await
        {
            Ok(started) => started,
            // Genkit reports a snapshot that cannot be continued as a failed turn.
            Err(error @ (StoreError::NotFound(_) | StoreError::CannotContinue(..))) => {
                let (finish_reason, error) = (Some(FinishReason::Failed), Some(error.into()));
                return Ok(Started::Over(
                    AgentOutput { finish_reason, error, ..Default::default() }.into(),
                ));
            }
            Err(error) => return Err(error.into()),
        };
        let live = lives.remove(0);
        Ok(match live.start.as_ref().filter(|_| detach) {
            Some(start) => Started::Over(Box::new(AgentOutput {
                session_id: Some(start.session_id.clone()),
                snapshot_id: Some(start.snapshot_id.clone()),
                finish_reason: Some(FinishReason::Detached),
                ..AgentOutput::default()
            })),
            None => Started::Running(live, guard),
        })
    }

    fn start_stateless(
        &self,
        scope: &Scope,
        call: &Call,
        request: TurnRequest,
    ) -> Result<Started, ApiError> {
        let TurnRequest { data, init } = request;
        let refused = match (&init.snapshot_id, &init.session_id) {
            (Some(_), _) => Some("Cannot use 'snapshotId' with"),
            (None, Some(_)) => Some("Cannot use 'sessionId' with"),
            (None, None) => data.detach.then_some("Cannot detach from"),
        };
        if let Some(refused) = refused {
            return Err(self.wrong_init(refused, "no store, so its state stays with the client"));
        }
        self.0.running.check_open()?;
        let mut state = init.state.unwrap_or_default();
        let session_id =
            state.session_id.take().unwrap_or_else(|| uuid::Uuid::new_v4().to_string().into());
        let job = Job {
            scope: scope.clone(),
            input: self.checked_input(data)?,
            chosen: self.0.models.choose(None, None, None)?,
            task: Task::Answer,
            could_repeat: call.repeat,
        };
        let seats = self.reserve(1)?;
        let live = spawn_stateless(self, job, session_id, self.checked_state(state)?);
        self.seat(std::slice::from_ref(&live), seats);
        Ok(Started::Running(live.clone(), Some(StopOnDrop(live))))
    }

    fn wrong_init(&self, refused: &str, has: &str) -> ApiError {
        ApiError::new(
            Status::FailedPrecondition,
            format!("{refused} agent '{}': it has {has}", self.name()),
        )
    }
}
