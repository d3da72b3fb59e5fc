//! Follows turns on a forkline server, and attaches again when the connection drops.

use forkline_protocol::{
    AgentOutput, Decoded, Endpoint, Frame, RequestBody, SnapshotDelta, SnapshotIds, to_json,
};

use super::connection::{Frames, Retry, Silence};
use super::{Phase, State, Turn};
use crate::agent::Server;
use crate::runtime::spawn;
use crate::{AgentError, Branch, RemoteAgent, Reply};

/// Follows turns that have been started elsewhere.
pub(crate) fn attach(agent: &RemoteAgent, turns: Vec<Turn>) {
    for turn in &turns {
        let mut state = turn.state();
        state.phase = if state.phase == Phase::Queued { Phase::Sent } else { state.phase };
    }
    let agent = agent.clone();
    spawn(async move {
        let snapshot_ids = turns.iter().map(Turn::snapshot_id).collect();
        let body = to_json(&RequestBody { data: SnapshotIds { snapshot_ids } });
        if let Err(error) = follow(&agent, Endpoint::Attach, body, &turns).await {
            turns.iter().for_each(|turn| turn.fail(error.clone()));
        }
    });
}

/// Sends `body` until `turns` have ended. That is safe, since the turns are named in it: the server
/// answers a repeat with all that they have streamed so far.
pub(crate) async fn follow(
    agent: &RemoteAgent,
    endpoint: Endpoint,
    body: String,
    turns: &[Turn],
) -> Result<(), AgentError> {
    let mut retry = Retry::new(agent);
    loop {
        let chunks_before = chunk_count(turns);
        let mut silence = Silence::new();
        let error = match silence.limit(agent.call(endpoint.into(), body.clone())).await.flatten() {
            Err(error) => error,
            Ok(reply) => match read(agent, reply, turns, &mut silence).await {
                Ok(verdict) => return verdict,
                Err(error) => error,
            },
        };
        if chunk_count(turns) > chunks_before || silence.outlasted_a_period {
            retry = Retry::new(agent);
        }
        if agent.server() != Server::Extended || !turns.iter().any(Turn::is_running) {
            return Err(error);
        }
        for turn in turns.iter().filter(|turn| turn.is_running()) {
            turn.state().reconnecting = true;
            turn.announce();
        }
        retry.pause(error).await?;
    }
}

fn chunk_count(turns: &[Turn]) -> usize {
    turns.iter().map(|turn| turn.state().progress.chunks.len()).sum()
}

/// Reads one connection. The outer error is worth a retry; the inner one is the server's last word.
async fn read(
    agent: &RemoteAgent,
    reply: Reply,
    turns: &[Turn],
    silence: &mut Silence,
) -> Result<Result<(), AgentError>, AgentError> {
    turns.iter().for_each(|turn| turn.state().progress.seen.restart());
    let mut frames = Frames::new(reply);
    let mut is_done = false;
    while let Some(batch) = silence.limit(frames.next_batch()).await.flatten()? {
        let mut changed = vec![false; turns.len()];
        let mut running_turn = |index: Option<u32>| {
            let turn = turns.get(index? as usize).filter(|turn| turn.is_running())?;
            changed[index? as usize] = true;
            Some(turn)
        };
        for decoded in batch {
            match decoded {
                Decoded::Text(frame) => {
                    if let Some(turn) = running_turn(frame.turn) {
                        turn.state().progress.push_text(frame);
                    }
                }
                Decoded::Whole(frame) => {
                    is_done |= frame.done;
                    if let Some(turn) = running_turn(frame.turn) {
                        take_frame(agent, turn, frame).await?;
                    } else if frame.turn.is_none_or(|index| index as usize >= turns.len())
                        && let Some(error) = frame.error
                    {
                        let has_started = turns[0].state().phase == Phase::Started;
                        return if has_started { Err(error.into()) } else { Ok(Err(error.into())) };
                    }
                }
            }
        }
        for (turn, has_changed) in turns.iter().zip(changed) {
            if has_changed && turn.is_running() {
                turn.announce();
            }
        }
    }
    if is_done || !turns.iter().any(Turn::is_running) {
        Ok(Ok(()))
    } else {
        Err(AgentError::cut_short())
    }
}

async fn take_frame(
    agent: &RemoteAgent,
    turn: &Turn,
    mut frame: Box<Frame>,
) -> Result<(), AgentError> {
    if let Some(snapshot) = &mut frame.snapshot {
        let mut state = turn.state();
        if frame.known_question || state.question == snapshot.question {
            snapshot.question.clone_from(&state.question);
        }
        state.question = snapshot.question.clone().or(state.question.take());
        state.provenance = snapshot.provenance.clone();
        state.session_id = Some(snapshot.session_id.clone()).filter(|id| !id.is_empty());
        state.phase = Phase::Started;
        state.reconnecting = false;
    }
    if let Some(chunk) = frame.message.take() {
        let State { progress, base, .. } = &mut *turn.state();
        progress.push(chunk, base.state())?;
    }
    match (frame.result.take(), frame.snapshot.take(), frame.error.take()) {
        (Some(output), Some(snapshot), _) => settle(agent, turn, output, snapshot).await?,
        (.., Some(error)) => turn.fail(error.into()),
        _ => {}
    }
    Ok(())
}

async fn settle(
    agent: &RemoteAgent,
    turn: &Turn,
    mut output: Box<AgentOutput>,
    snapshot: Box<SnapshotDelta>,
) -> Result<(), AgentError> {
    let snapshot = agent.cache().insert((*snapshot).into(), None);
    let mut base: Branch = turn.base();
    if !base.ends_at(snapshot.parent_id.as_ref()) {
        let page = turn.state().chat.upgrade().and_then(|chat| chat.page());
        base = agent.branch(snapshot.parent_id.as_ref(), page).await?;
        turn.state().base = base.clone();
    }
    if let Some(last) = snapshot.replies.last().filter(|last| output.message.as_ref() == Some(last))
    {
        output.message = Some(last.clone());
    }
    turn.settle(*output, Some(base.extended(snapshot)?));
    Ok(())
}
