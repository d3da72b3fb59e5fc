//! Takes any call that starts turns from its place in line to the server, as one fan.

use forkline_protocol::{
    AgentInput, Base, FanEntry, FanRequest, MAX_FAN, Message, Origin, Provenance, Role,
    SharedMessage, SnapshotId, SnapshotStatus, Status,
};
use futures_util::future::join;

use super::position::Position;
use super::{Chat, Choices, Ticket};
use crate::agent::none_if;
use crate::branch::Tip;
use crate::load::not_found;
use crate::runtime::spawn;
use crate::turn::{Phase, run_fan};
use crate::{AgentError, Branch, Snapshot, Turn};

/// Where a call's turns go.
pub(super) enum Place {
    /// After the chat's position.
    Next,
    /// Each after its own lane.
    Lanes,
    Beside(SnapshotId),
    /// Beside the first of the merged variants.
    Merge(SnapshotId),
}

pub(super) struct Launch {
    pub(super) place: Place,
    pub(super) input: Option<AgentInput>,
    pub(super) entries: Vec<FanEntry>,
}

impl Launch {
    pub(super) fn new(place: Place, input: Option<AgentInput>, choices: Choices) -> Self {
        let entries = choices.0.into_iter().map(|choice| FanEntry {
            model: choice.model,
            config: choice.config,
            ..FanEntry::default()
        });
        Self { place, input, entries: entries.collect() }
    }

    fn question(&self) -> Option<SharedMessage> {
        self.input.as_ref()?.message.as_ref().map(SharedMessage::from)
    }

    fn check(&self) -> Result<(), AgentError> {
        let problem = match (&self.place, self.entries.len()) {
            (Place::Merge(_), _) if self.entries[0].merge.len() < 2 => {
                "a merge needs at least two variants".to_owned()
            }
            (_, 1..=MAX_FAN) => return Ok(()),
            _ => format!("the number of variants or lanes must be from 1 to {MAX_FAN}"),
        };
        Err(AgentError::new(Status::InvalidArgument, problem))
    }
}

impl Chat {
    /// Queues the call, and returns its turns. There is always one, to carry any error.
    pub(super) fn launch(&self, launch: Launch) -> Vec<Turn> {
        let turns: Vec<Turn> = (0..launch.entries.len().max(1)).map(|_| self.new_turn()).collect();
        if let Err(error) = launch.check() {
            turns.iter().for_each(|turn| turn.fail(error.clone()));
            return turns;
        }
        let origin = if matches!(launch.place, Place::Lanes) { Origin::Lane } else { Origin::Turn };
        // A question that replaces another is shown only once the chat has moved back.
        let question =
            matches!(launch.place, Place::Next | Place::Lanes).then(|| launch.question());
        for (turn, entry) in turns.iter().zip(&launch.entries) {
            let (origin, model, config) =
                (origin.clone(), entry.model.clone(), entry.config.clone());
            let mut state = turn.state();
            state.question = question.clone().flatten();
            state.provenance = Provenance { origin, model, config, ..Provenance::default() };
        }
        let ticket = self.take_ticket();
        self.change(|state| state.queued.push(turns.clone()));
        spawn(self.clone().run(ticket, launch, turns.clone()));
        turns
    }

    pub(super) fn new_turn(&self) -> Turn {
        let turn = Turn::new(self.agent());
        turn.state().chat = self.downgrade();
        turn
    }

    async fn run(self, mut ticket: Ticket, mut launch: Launch, turns: Vec<Turn>) {
        ticket.wait().await;
        let bases = match self.find_bases(&mut launch, &turns).await {
            Ok(bases) => bases,
            Err(error) => return turns.iter().for_each(|turn| turn.fail(error.clone())),
        };
        let (mut entries, mut sent) = (Vec::new(), Vec::new());
        for ((turn, entry), base) in turns.iter().zip(launch.entries).zip(bases) {
            let place = match (&launch.place, &base.tip) {
                (Place::Beside(id) | Place::Merge(id), _) => Base::Beside(id.clone()),
                (_, Tip::Start) => Base::Root,
                (_, Tip::Head) => Base::Head,
                (_, Tip::At(id)) => Base::After(id.clone()),
            };
            let mut state = turn.state();
            // A turn that was stopped while it waited is never sent.
            if state.outcome.is_none() {
                (state.base, state.phase) = (base, Phase::Sent);
                entries.push(FanEntry { snapshot_id: turn.name().clone(), base: place, ..entry });
                sent.push(turn.clone());
            }
        }
        let Some(first) = sent.first() else { return };
        let base = first.base();
        let request = FanRequest {
            input: launch.input,
            session_id: self.session_id().filter(|_| match entries[0].base {
                Base::Root | Base::Head => true,
                Base::After(_) => !base.is_loaded(),
                Base::Beside(_) => false,
            }),
            lanes: matches!(launch.place, Place::Lanes),
            entries,
        };
        self.offer(&sent);
        let release = async move {
            first.acknowledged().await;
            drop(ticket);
        };
        join(run_fan(self.agent(), request, &sent), release).await;
    }

    /// Takes turns out of the queue and puts them on offer.
    pub(super) fn offer(&self, turns: &[Turn]) {
        self.change(|state| {
            state.queued.retain(|queued| !queued.contains(&turns[0]));
            let mut position = Position::following(&turns[0], turns.to_vec());
            position.branch = position.branch.with_earlier_from(&state.position.branch);
            state.before_offer = Some(std::mem::replace(&mut state.position, position));
        });
    }

    /// The branch that each turn continues, once what it depends on has ended.
    async fn find_bases(
        &self,
        launch: &mut Launch,
        turns: &[Turn],
    ) -> Result<Vec<Branch>, AgentError> {
        let base = match &launch.place {
            Place::Lanes => return self.lane_bases(&launch.entries).await,
            // A Genkit server would chain several turns by session id, one after the other.
            Place::Next => {
                self.next_base(turns.len() > 1 && self.branch().tip == Tip::Head).await?
            }
            Place::Beside(id) | Place::Merge(id) => {
                let position = self.lock().position.clone();
                for merged in launch.entries[0].merge.iter().filter_map(|id| position.find(id)) {
                    merged.ended().await;
                }
                let id = position.find(id).map_or(id.clone(), |turn| turn.snapshot_id());
                let (base, asked) = self.parent_and_question(&id).await?;
                if let Some(edited) = launch.input.as_mut().and_then(|it| it.message.as_mut()) {
                    keep_attachments(edited, asked.as_deref());
                }
                let question = if launch.input.is_some() { launch.question() } else { asked };
                turns.iter().for_each(|turn| turn.state().question.clone_from(&question));
                base
            }
        };
        Ok(vec![base; turns.len()])
    }

    /// Waits for the followed turn, and returns the nearest branch that can be continued.
    pub(super) async fn next_base(&self, must_load: bool) -> Result<Branch, AgentError> {
        let branch = self.branch();
        if must_load && !branch.is_loaded() {
            let lookup = match branch.tip {
                Tip::At(id) => id.into(),
                _ => self.session_id().unwrap_or_default().into(),
            };
            // An unknown session is a new one, and an unknown snapshot is the server's to report.
            none_if(Status::NotFound, self.open(lookup, false).await)?;
        }
        self.wait_for_followed().await;
        none_if(Status::NotFound, self.catch_up().await)?;
        self.wait_for_followed().await;
        let branch = self.branch();
        let is_dead_end = |status: &SnapshotStatus| match status {
            SnapshotStatus::Failed | SnapshotStatus::Expired => true,
            SnapshotStatus::Aborted => !self.agent().is_extended(),
            _ => false,
        };
        // With no known parent to go back to, a refusal is better than a silent new conversation.
        let lacks_parent =
            |it: &Snapshot| it.whole_history && it.parent_id.is_none() && !it.replies.is_empty();
        match branch.last().filter(|last| is_dead_end(&last.status) && !lacks_parent(last)) {
            Some(last) => self.agent().branch(last.parent_id.as_ref(), self.page()).await,
            None => Ok(branch),
        }
    }

    async fn wait_for_followed(&self) {
        while let Some(turn) = self.followed_turn() {
            turn.ended().await;
        }
    }

    fn followed_turn(&self) -> Option<Turn> {
        self.lock().position.following.clone()
    }

    /// The branch before snapshot `id`, and the question that `id` added to it.
    pub(super) async fn parent_and_question(
        &self,
        id: &SnapshotId,
    ) -> Result<(Branch, Option<SharedMessage>), AgentError> {
        let offered = self.lock().position.find(id);
        if let Some(turn) = offered.filter(|turn| turn.base().is_loaded()) {
            return Ok((turn.base(), turn.question()));
        }
        let branch = self.agent().branch(Some(id), self.page()).await?;
        let snapshot = branch.last().ok_or_else(|| not_found(id))?;
        let base = self.agent().branch(snapshot.parent_id.as_ref(), self.page()).await?;
        let question = if snapshot.whole_history {
            let added: Vec<_> = snapshot.messages().skip(base.messages().len()).collect();
            let is_question = |message: &&&SharedMessage| message.role() == Role::User;
            if added.iter().filter(is_question).count() > 1 {
                return Err(AgentError::unimplemented("repeating a turn whose parent is unknown"));
            }
            added.first().filter(is_question).map(|&question| question.clone())
        } else {
            snapshot.question.clone()
        };
        Ok((base, question))
    }
}

/// Puts a text-only edit in the place of the old question's text.
fn keep_attachments(edited: &mut Message, asked: Option<&Message>) {
    if let Some(asked) = asked.filter(|_| edited.content.iter().all(|part| part.text.is_some())) {
        let place = asked.content.iter().position(|part| part.text.is_some()).unwrap_or(0);
        let mut content = asked.content.clone();
        content.retain(|part| part.text.is_none());
        content.splice(place..place, edited.content.drain(..));
        edited.content = content;
    }
}
