//! Sends a fan in the best way that the server has.

use std::time::Duration;

use forkline_protocol::{Base, Endpoint, FanEntry, FanRequest, RequestBody, Status, to_json};
use futures_util::future::{Either, select};

use super::{Turn, follow, plain};
use crate::agent::Server;
use crate::runtime::{sleep, spawn};
use crate::{AgentError, RemoteAgent};

/// How long a server that never identified itself has to answer a second attempt.
const PROBE_LIMIT: Duration = Duration::from_secs(3);

/// Runs `request`, whose entries are `turns`, until they have ended or run on their own.
pub(crate) async fn run_fan(agent: &RemoteAgent, request: FanRequest, turns: &[Turn]) {
    let is_plain = !request.lanes && request.entries.iter().all(is_plain_turn);
    let detaches = request.input.as_ref().is_some_and(|input| input.detach);
    // Only a fan can put a root into a named session, so a server that may have it is asked.
    let adds_root = request.session_id.is_some() && request.entries[0].base == Base::Root;
    let tries_fan = agent.is_extended() || (adds_root && agent.server() == Server::Unknown);
    let needs_turn_endpoint = (detaches && !adds_root) || turns[0].base().is_local() || !tries_fan;
    let result = match turns {
        [turn] if is_plain && needs_turn_endpoint => {
            match plain::run(agent, &request, 0, turn).await {
                Err(error) if error.status == Status::Unavailable => {
                    recover(agent, &request, turns, error).await
                }
                result => result,
            }
        }
        _ => match send(agent, &request, turns).await {
            // Any error, since a browser reports a Genkit server's missing route as a failed fetch.
            Err(_) if is_plain && !agent.is_extended() => return run_apart(agent, &request, turns),
            Err(_) if agent.server() == Server::Plain => Err(AgentError::unimplemented(
                "choosing a model or settings, lanes, merging or editing a reply",
            )),
            result => result,
        },
    };
    if let Err(error) = result {
        turns.iter().for_each(|turn| turn.fail(error.clone()));
    }
}

fn is_plain_turn(entry: &FanEntry) -> bool {
    entry.model.is_none()
        && entry.config.is_none()
        && entry.reply.is_none()
        && entry.merge.is_empty()
}

async fn send(agent: &RemoteAgent, request: &FanRequest, turns: &[Turn]) -> Result<(), AgentError> {
    follow(agent, Endpoint::Fan, to_json(&RequestBody { data: request }), turns).await
}

/// A plain turn that lost its connection may have reached a forkline server. The same turn as a
/// fan finds it again there, and means nothing to any other server.
async fn recover(
    agent: &RemoteAgent,
    request: &FanRequest,
    turns: &[Turn],
    error: AgentError,
) -> Result<(), AgentError> {
    match select(Box::pin(send(agent, request, turns)), sleep(PROBE_LIMIT)).await {
        _ if !agent.is_extended() => Err(error),
        Either::Left((result, _)) => result,
        Either::Right(((), sending)) => sending.await,
    }
}

fn run_apart(agent: &RemoteAgent, request: &FanRequest, turns: &[Turn]) {
    for (entry, turn) in turns.iter().cloned().enumerate().filter(|(_, turn)| turn.is_running()) {
        let (agent, request) = (agent.clone(), request.clone());
        spawn(async move {
            plain::run(&agent, &request, entry, &turn).await.unwrap_or_else(|it| turn.fail(it));
        });
    }
}
