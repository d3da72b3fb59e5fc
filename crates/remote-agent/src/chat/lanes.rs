//! Several models side by side, each continuing its own history.

use forkline_protocol::{AgentInput, FanEntry, ModelChoice};

use super::launch::{Launch, Place};
use super::{Chat, Choices};
use crate::{AgentError, Branch, Turn};

/// Several models that get the same questions, each continuing its own history.
///
/// A lane is found again by its model, so after a reload the same lanes go on where they were.
/// A model that has no lane yet starts from where the chat stands.
#[derive(Clone, Debug)]
pub struct Lanes {
    chat: Chat,
    choices: Choices,
}

impl Lanes {
    /// Asks every lane, once all have finished their last replies.
    pub fn send(&self, input: impl Into<AgentInput>) -> Vec<Turn> {
        self.chat.launch(Launch::new(Place::Lanes, Some(input.into()), self.choices.clone()))
    }

    /// The model and settings of each lane.
    pub fn choices(&self) -> &[ModelChoice] {
        &self.choices.0
    }
}

impl Chat {
    /// Lanes for these models. Nothing is sent until [`Lanes::send`].
    pub fn lanes(&self, choices: impl Into<Choices>) -> Lanes {
        Lanes { chat: self.clone(), choices: choices.into() }
    }

    /// The lanes that the chat is in, also when it was just loaded.
    pub fn current_lanes(&self) -> Option<Lanes> {
        let view = Some(self.view()).filter(|view| view.has_lanes)?;
        let provenances = view.turns.iter().map(Turn::provenance);
        let choices = provenances.map(|it| ModelChoice { model: it.model, config: it.config });
        Some(self.lanes(choices.collect::<Vec<_>>()))
    }

    pub(super) async fn lane_bases(&self, entries: &[FanEntry]) -> Result<Vec<Branch>, AgentError> {
        let shared = self.next_base(true).await?;
        let view = self.view();
        let mut unclaimed = if view.has_lanes { view.turns } else { Vec::new() };
        for turn in &unclaimed {
            turn.ended().await;
        }
        // Lanes that name their model claim first, so that one on the default cannot take theirs.
        let mut bases = vec![shared; entries.len()];
        for names_model in [true, false] {
            for (entry, base) in entries.iter().zip(&mut bases) {
                let is_lane = |turn: &Turn| !names_model || turn.provenance().model == entry.model;
                if entry.model.is_some() == names_model
                    && let Some(index) = unclaimed.iter().position(is_lane)
                {
                    let turn = unclaimed.remove(index);
                    *base = turn.branch().unwrap_or_else(|| turn.base());
                }
            }
        }
        Ok(bases)
    }
}
