//! Asks a branch's questions again, on another base or model.

use forkline_protocol::{Endpoint, JsonObject, ReplayRequest, RequestBody, SnapshotId, to_json};
use futures_util::future::join;

use super::Chat;
use crate::agent::Server;
use crate::runtime::Task;
use crate::turn::{Phase, follow};
use crate::{AgentError, Response, Turn};

/// Which questions to ask again, and where.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Replay {
    /// The first snapshot whose question is asked.
    pub from: SnapshotId,
    /// The last one: `from` itself or a descendant of it.
    pub to: SnapshotId,
    /// The snapshot that the new branch follows. Without one, it starts beside `from`.
    pub onto: Option<SnapshotId>,
    /// One of the agent's models. Without one, each question goes to the model that had it.
    pub model: Option<String>,
    /// Settings for the model.
    pub config: Option<JsonObject>,
}

impl Chat {
    /// Has the server ask the questions one after another, and follows the new branch as it grows.
    /// Resolves to the last response. An interrupt, a stop or a failure ends the replay there.
    pub fn replay(&self, replay: Replay) -> Task<Response> {
        self.in_turn(|chat| async move {
            let Replay { from, to, onto, model, config } = replay;
            let source = chat.agent().branch(Some(&to), None).await?;
            if chat.agent().server() == Server::Plain {
                return Err(AgentError::unimplemented("a replay"));
            }
            // If `from` is not above `to`, one id is enough for the server to say so.
            let steps = source.snapshots().iter().rev().position(|it| it.snapshot_id == from);
            let turns: Vec<Turn> = (0..=steps.unwrap_or(0)).map(|_| chat.new_turn()).collect();
            turns.iter().for_each(|turn| turn.state().phase = Phase::Sent);
            let snapshot_ids = turns.iter().map(Turn::snapshot_id).collect();
            let data = ReplayRequest { from, to, onto, model, config, snapshot_ids };
            let run = async {
                let body = to_json(&RequestBody { data });
                let result = follow(chat.agent(), Endpoint::Replay, body, &turns).await;
                let unused = result.clone().err().unwrap_or_else(AgentError::cut_short);
                turns.iter().for_each(|turn| turn.fail(unused.clone()));
                result
            };
            let (result, last) = join(run, chat.follow_steps(&turns)).await;
            result.and(last)
        })
    }

    /// Shows each step as it starts, and returns the outcome of the last that did.
    async fn follow_steps(&self, turns: &[Turn]) -> Result<Response, AgentError> {
        let mut last = Err(AgentError::cut_short());
        for turn in turns {
            // Queued, so that a stop between two steps finds the next one.
            self.change(|state| state.queued.insert(0, vec![turn.clone()]));
            turn.acknowledged().await;
            if turn.state().phase < Phase::Started {
                break;
            }
            let base = match &last {
                Ok(previous) => Response::branch(previous).clone(),
                Err(_) => self.parent_and_question(turn.name()).await?.0,
            };
            turn.state().base = base;
            self.offer(std::slice::from_ref(turn));
            last = turn.response().await;
        }
        last
    }
}
