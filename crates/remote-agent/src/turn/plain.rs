//! Runs a turn on Genkit's own endpoint, and works out the snapshot that it wrote.

use std::pin::pin;

use forkline_protocol::{
    AgentInit, AgentInput, AgentOutput, Base, Call, Decoded, Endpoint, FanRequest, FinishReason,
    Role, SideState, SnapshotDelta, SnapshotId, SnapshotStatus, TurnRequest, to_json,
};
use futures_util::future::{Either, select};

use super::connection::Frames;
use super::{Phase, State, Turn};
use crate::agent::Server;
use crate::{AgentError, Branch, RemoteAgent, Snapshot};

/// Runs one entry of a fan. An error leaves the turn running, for the caller to retry or fail.
pub(super) async fn run(
    agent: &RemoteAgent,
    fan: &FanRequest,
    entry: usize,
    turn: &Turn,
) -> Result<(), AgentError> {
    let request = turn_request(fan, &fan.entries[entry].base, turn)?;
    let repeat = fan.entries.len() > 1 || fan.input.is_none();
    let name = Some(turn.name().clone());
    let call = Call { stream: true, name, repeat, ..Endpoint::Turn.into() };
    // A turn that is stopped here drops the read, which closes the connection.
    let output = match select(pin!(read(agent, call, &request, turn)), pin!(turn.ended())).await {
        Either::Left((output, _)) => output?,
        Either::Right(_) => return Ok(()),
    };
    let branch = written_branch(agent, turn, &output).await?;
    turn.settle(*output, branch);
    Ok(())
}

fn turn_request(fan: &FanRequest, place: &Base, turn: &Turn) -> Result<TurnRequest, AgentError> {
    let base = turn.base();
    let init = if base.is_local() {
        base.session_state().into()
    } else {
        // Genkit has no second root: with a session's id the turn would follow its latest snapshot.
        let names_session = matches!(place, Base::Head | Base::After(_));
        let session_id = fan.session_id.clone().filter(|_| names_session);
        AgentInit { snapshot_id: base.snapshot_id().cloned(), session_id, state: None }
    };
    let asked_before = || turn.question().map(|question| AgentInput::from(question.to_message()));
    let data = fan.input.clone().or_else(asked_before);
    let data =
        data.ok_or_else(|| AgentError::unimplemented("repeating a turn with no question"))?;
    Ok(TurnRequest { data, init })
}

async fn read(
    agent: &RemoteAgent,
    call: Call,
    request: &TurnRequest,
    turn: &Turn,
) -> Result<Box<AgentOutput>, AgentError> {
    if agent.server() == Server::Plain {
        turn.state().phase = Phase::Started;
        turn.announce();
    }
    let mut frames = Frames::new(agent.call(call, to_json(request)).await?);
    let mut output = None;
    // Read on past the result: only a body that has ended leaves its connection for the next call.
    while let Some(batch) =
        frames.next_batch().await.or_else(|it| output.as_ref().map(|_| None).ok_or(it))?
    {
        for decoded in batch {
            match decoded {
                Decoded::Text(frame) => {
                    let mut state = turn.state();
                    state.phase = Phase::Started;
                    state.progress.push_text(frame);
                }
                Decoded::Whole(mut frame) => {
                    if let Some(error) = frame.error.take() {
                        turn.fail(error.into());
                    } else if let Some(chunk) = frame.message.take() {
                        let State { progress, base, phase, .. } = &mut *turn.state();
                        *phase = Phase::Started;
                        progress.push(chunk, base.state())?;
                    }
                    output = output.or(frame.result.take());
                }
            }
        }
        turn.announce();
    }
    output.ok_or_else(AgentError::cut_short)
}

/// The branch that ends in the turn's snapshot, or `None` if it wrote none.
async fn written_branch(
    agent: &RemoteAgent,
    turn: &Turn,
    output: &AgentOutput,
) -> Result<Option<Branch>, AgentError> {
    let base = turn.base();
    let status = match output.finish_reason {
        Some(FinishReason::Failed) => SnapshotStatus::Failed,
        Some(FinishReason::Aborted) => SnapshotStatus::Aborted,
        Some(FinishReason::Detached) => SnapshotStatus::Pending,
        _ => SnapshotStatus::Completed,
    };
    let has_failed = status == SnapshotStatus::Failed;
    let stored_id = output.snapshot_id.clone().filter(|_| !has_failed).or(ended_id(turn));
    let delta = SnapshotDelta {
        snapshot_id: stored_id.clone().unwrap_or_else(|| turn.name().clone()),
        session_id: output.session_id.clone().unwrap_or_default(),
        parent_id: base.tip_id().cloned(),
        status,
        finish_reason: output.finish_reason.clone(),
        error: output.error.clone(),
        question: turn.question(),
        provenance: turn.provenance(),
        ..SnapshotDelta::default()
    };
    let snapshot = match (&stored_id, &output.state) {
        (None, Some(state)) if !has_failed => {
            let session_id = state.session_id.clone().unwrap_or(delta.session_id.clone());
            let delta = SnapshotDelta { session_id, ..delta };
            Snapshot { local: true, ..Snapshot::from_state(delta, state.clone(), Some(&base)) }
        }
        (None, None) if has_failed && turn.state().phase < Phase::Started => return Ok(None),
        (Some(id), _) if agent.is_extended() || !is_evident(turn, &delta) => {
            match stored_branch(agent, turn, id).await {
                Ok(branch) => return Ok(Some(branch)),
                // The reply has arrived, so a failed read must not lose it; a guess is not cached.
                Err(_) => return Ok(Some(base.extended(assemble(turn, delta, output).into())?)),
            }
        }
        _ => Snapshot { local: stored_id.is_none(), ..assemble(turn, delta, output) },
    };
    let snapshot = agent.cache().insert(snapshot, None);
    Ok(Some(base.extended(snapshot)?))
}

fn ended_id(turn: &Turn) -> Option<SnapshotId> {
    turn.state().progress.end()?.snapshot_id.clone()
}

/// Whether the stream alone shows what the stored history is: one question, and one reply to it.
fn is_evident(turn: &Turn, delta: &SnapshotDelta) -> bool {
    let is_one_reply = matches!(&turn.replies()[..], [reply] if reply.role() == Role::Model);
    delta.status != SnapshotStatus::Completed
        || (is_one_reply && delta.question.is_some() && turn.base().is_loaded())
}

async fn stored_branch(
    agent: &RemoteAgent,
    turn: &Turn,
    id: &SnapshotId,
) -> Result<Branch, AgentError> {
    if !agent.is_extended() {
        let base = turn.base();
        let snapshot = agent.fetch_whole(&id.clone().into(), Some(&base)).await?;
        return Ok(base.extended(snapshot)?);
    }
    let page = turn.state().chat.upgrade().and_then(|chat| chat.page());
    let stored = agent.branch(Some(id), page).await?;
    let snapshot = stored.last().cloned().unwrap_or_default();
    let base = agent.branch(snapshot.parent_id.as_ref(), page).await?;
    turn.state().base = base.clone();
    let question = turn.question();
    Ok(base.extended(agent.cache().insert(Snapshot::clone(&snapshot), question))?)
}

/// The snapshot as far as the stream and the result show it.
fn assemble(turn: &Turn, mut delta: SnapshotDelta, output: &AgentOutput) -> Snapshot {
    let base = turn.base();
    delta.replies = turn.replies();
    // After a failure, Genkit JS gives the last good message, which is no reply.
    if let Some(last) = output.message.clone().filter(|_| delta.status != SnapshotStatus::Failed) {
        delta.replies.pop_if(|streamed| streamed.role() == last.role());
        delta.replies.push(last);
    }
    let custom = turn.streamed_state().or_else(|| base.state().cloned()).unwrap_or_default();
    let artifacts = if output.artifacts.is_empty() { base.artifacts() } else { &output.artifacts };
    let mut snapshot = Snapshot::from(delta);
    snapshot.set_side_state(SideState { custom, artifacts: artifacts.to_vec() }, Some(&base));
    snapshot
}
