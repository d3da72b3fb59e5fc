//! The one loop that every turn goes through: load, run until done or stopped, save, announce.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use forkline_protocol::{
    AgentOutput, ApiError, Artifact, FinishReason, Message, Provenance, Role, SessionId,
    SessionState, SharedMessage, SideState, Status,
};
use forkline_store::{Content, Conversation, Input, Output, Run, Scope, Store, StoreError};
use futures_util::FutureExt;
use parking_lot::Mutex;

use super::context::{Inner, storable};
use super::draft::Draft;
use super::running::Registration;
use super::{Ending, Live, Stop, TurnContext, TurnResult};
use crate::Agent;
use crate::models::Chosen;

/// The pause between tries to save a reply doubles from the first of these to the second.
const FIRST_SAVE_PAUSE: Duration = Duration::from_millis(125);
const LONGEST_SAVE_PAUSE: Duration = Duration::from_secs(2);

/// What a turn is to do.
pub(crate) struct Job {
    pub(crate) scope: Scope,
    pub(crate) input: Input,
    pub(crate) chosen: Option<Chosen>,
    pub(crate) task: Task,
    pub(crate) could_repeat: bool,
}

pub(crate) enum Task {
    Answer,
    /// Answer, with the texts of these variants in view.
    Merge(Vec<String>),
    /// Do as `source` did, but end in `reply`.
    EditReply {
        source: Arc<Content>,
        reply: Message,
    },
}

/// Runs a turn whose snapshot is pending.
pub(crate) fn spawn_stored(agent: &Agent, store: &Store, job: Job, run: Run) -> Arc<Live> {
    let live = Live::new(Some(run.content.delta()));
    if run.stopped {
        live.stop(Stop::Requested);
    }
    let registration =
        agent.0.running.register(&job.scope, &live, Some((store.clone(), run.key())));
    let (agent, store, shown) = (agent.clone(), store.clone(), live.clone());
    tokio::spawn(async move {
        let told_to_stop = store.told_to_stop(&run);
        let provenance = run.content.output.provenance.clone();
        let (output, artifacts) = match store.conversation_before(&run.content).await {
            Ok(before) => {
                let session_id = run.content.session_id.clone();
                let turn = TurnContext::new(&agent, job, session_id, &live, before, provenance);
                let obey = async {
                    told_to_stop.await;
                    live.stop(Stop::Requested);
                    std::future::pending().await
                };
                let (output, side) = tokio::select! {
                    ended = turn.run(&registration) => ended,
                    never = obey => never,
                };
                (output, side.artifacts.clone())
            }
            Err(error) => {
                (failed(Output { provenance, ..Output::default() }, error.into()), Vec::new())
            }
        };
        agent.record(&output);
        // Commit first: a client that sees the result may fork from it at once, on another node.
        live.end(save(&agent, &store, &run, output).await.map(|it| ending_of(&it, artifacts)));
    });
    shown
}

/// Runs a turn of an agent without a store, whose result carries the whole state.
pub(crate) fn spawn_stateless(
    agent: &Agent,
    job: Job,
    session_id: SessionId,
    before: Conversation,
) -> Arc<Live> {
    let live = Live::new(None);
    let registration = agent.0.running.register(&job.scope, &live, None);
    let turn =
        TurnContext::new(agent, job, session_id, &live, before.clone(), Provenance::default());
    tokio::spawn(async move {
        let (output, side_after) = turn.run(&registration).await;
        turn.0.agent.record(&output);
        let Conversation { mut messages, mut side } = before;
        if output.error.is_none() {
            output.extend_history(&turn.0.job.input, &mut messages);
            side = side_after;
        }
        let mut result = result_of(&output, turn.session_id(), side.artifacts.clone());
        result.state = Some(SessionState {
            session_id: result.session_id.clone(),
            messages,
            custom: side.custom().cloned(),
            artifacts: side.artifacts.clone(),
        });
        turn.0.live.end(Ok(Ending { output: result, snapshot: None }));
    });
    live
}

/// Waits out a full disk or an outage, however long it lasts, unless the agent shuts down first.
async fn save(
    agent: &Agent,
    store: &Store,
    run: &Run,
    output: Output,
) -> Result<Arc<Content>, ApiError> {
    let (id, stopping) = (&run.content.id, &agent.0.running.stopping);
    let mut pause = FIRST_SAVE_PAUSE;
    loop {
        let is_last_try = stopping.initialized();
        match store.finish(run, output.clone(), agent.0.max_chain_length).await {
            Err(error @ (StoreError::Unavailable(_) | StoreError::Full(_))) if !is_last_try => {
                if pause == FIRST_SAVE_PAUSE {
                    tracing::warn!(%error, "a reply waits to be saved");
                }
                let _still_running = tokio::time::timeout(pause, stopping.wait()).await;
                pause = LONGEST_SAVE_PAUSE.min(2 * pause);
            }
            saved => {
                return saved?.ok_or_else(|| {
                    let message =
                        format!("snapshot '{id}' was deleted or given up while its turn ran");
                    ApiError::new(Status::NotFound, message)
                });
            }
        }
    }
}

/// How a settled snapshot's turn ends. `artifacts` are the session's at that snapshot.
pub(crate) fn ending_of(content: &Content, artifacts: Vec<Artifact>) -> Ending {
    let mut output = result_of(&content.output, &content.session_id, artifacts);
    output.snapshot_id =
        if output.error.is_some() { content.parent_id.clone() } else { Some(content.id.clone()) };
    Ending { output, snapshot: Some(content.delta()) }
}

fn result_of(output: &Output, session_id: &SessionId, artifacts: Vec<Artifact>) -> AgentOutput {
    let mut result = AgentOutput {
        session_id: Some(session_id.clone()),
        finish_reason: output.finish_reason.clone(),
        error: output.error.clone(),
        ..AgentOutput::default()
    };
    if output.error.is_none() {
        result.message = output.message().cloned();
        result.artifacts = output.result_artifacts.clone().unwrap_or(artifacts);
    }
    result
}

fn failed(output: Output, error: ApiError) -> Output {
    tracing::warn!(status = %error.status, "a turn failed");
    Output { finish_reason: Some(FinishReason::Failed), error: Some(error), ..output }
}

impl TurnContext {
    fn new(
        agent: &Agent,
        job: Job,
        session_id: SessionId,
        live: &Arc<Live>,
        before: Conversation,
        provenance: Provenance,
    ) -> Self {
        let draft = Mutex::new(Draft::new(before, &job.input, provenance));
        let (agent, live, state_update) = (agent.clone(), live.clone(), Mutex::new(()));
        let spent_bytes = 0.into();
        Self(Arc::new(Inner { agent, job, session_id, live, draft, state_update, spent_bytes }))
    }

    /// Runs the turn until it ends or is stopped. Returns what it added, and the state after it.
    async fn run(&self, registration: &Registration) -> (Output, Arc<SideState>) {
        registration.save_progress_of(self);
        let panicked = |_| Err(ApiError::new(Status::Internal, "the agent panicked"));
        let result = tokio::select! {
            biased;
            stop = self.0.live.stopped() => match stop {
                Stop::Requested => {
                    Ok(TurnResult { finish_reason: Some(FinishReason::Aborted), ..Default::default() })
                }
                Stop::TooLarge => Err(self.too_large()),
                Stop::Shutdown => {
                    Err(ApiError::new(Status::Unavailable, "the server shut down during this turn"))
                }
            },
            result = AssertUnwindSafe(self.do_task()).catch_unwind() => result.unwrap_or_else(panicked),
        };
        let result =
            result.and_then(|it| self.spend_on(&(&it.message, &it.artifacts)).map(|()| it));
        let mut draft = self.draft();
        draft.provenance.duration_ms = Some(draft.elapsed_ms());
        let output = draft.output();
        let output = match result.and_then(checked) {
            Ok(result) => Output {
                finish_reason: Some(result.finish_reason.unwrap_or(FinishReason::Stop)),
                result_message: result.message.map(SharedMessage::from),
                result_artifacts: result.artifacts.filter(|it| *it != draft.side.artifacts),
                ..output
            },
            Err(error) => failed(output, error),
        };
        (output, draft.side.clone())
    }

    async fn do_task(&self) -> Result<TurnResult, ApiError> {
        match (&self.0.job.task, &self.0.agent.0.handler) {
            (Task::EditReply { source, reply }, _) => self.edit_reply(source, reply),
            // A bare detach has nothing to answer.
            _ if self.0.job.input == Input::default() => Ok(TurnResult::default()),
            (_, Some(handler)) => handler(self.clone()).await,
            (_, None) => self.generate().await,
        }
    }

    /// Keeps the source's tool calls and their effects, since those did happen.
    fn edit_reply(&self, source: &Content, reply: &Message) -> Result<TurnResult, ApiError> {
        let mut history = self.messages();
        history.truncate(history.len() - usize::from(self.question().is_some()));
        source.output.extend_history(&source.input, &mut history);
        history.pop_if(|last| !source.output.replies.is_empty() && last.role() == Role::Model);
        let mut draft = self.draft();
        draft.rewrite(history);
        let mut custom = draft.side.custom.clone();
        forkline_protocol::apply_patch(&mut custom, &source.output.custom_patch)
            .map_err(|cause| ApiError::new(Status::DataLoss, cause.to_string()))?;
        draft.set_custom(custom);
        source.output.artifacts.iter().for_each(|artifact| draft.put_artifact(artifact));
        draft.push(reply.into());
        Ok(TurnResult::default())
    }
}

/// Refuses a result that the store or Genkit's clients could not take.
fn checked(result: TurnResult) -> Result<TurnResult, ApiError> {
    storable(&result.artifacts, "the result's artifacts")?;
    match result.finish_reason {
        Some(FinishReason::Failed) => Err(ApiError::new(Status::Unknown, "the turn failed")),
        Some(FinishReason::Detached | FinishReason::Unrecognized(_)) => {
            Ok(TurnResult { finish_reason: Some(FinishReason::Other), ..result })
        }
        _ => Ok(result),
    }
}
