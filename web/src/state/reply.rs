//! One turn's answer in the form in which it is drawn, whether it streams or is stored.

use remote_agent::protocol::{Media, Origin, Provenance};
use remote_agent::{
    FinishReason, Interrupt, Part, Role, SharedMessage, Snapshot, SnapshotId, SnapshotStatus, Turn,
};

use crate::format;

/// All that a turn has answered.
#[derive(Clone, PartialEq)]
pub struct Reply {
    /// Its snapshot.
    pub id: SnapshotId,
    /// Its messages: the model's, and the results of its tool calls.
    pub messages: Vec<SharedMessage>,
    /// Where it is in its life.
    pub status: SnapshotStatus,
    /// Why it ended.
    pub finish_reason: Option<FinishReason>,
    /// Why it failed.
    pub error: Option<String>,
    /// How it was made.
    pub provenance: Provenance,
    /// When it began, in RFC 3339, if another product made it.
    pub imported_time: Option<String>,
}

impl Reply {
    /// What a snapshot adds after its last question.
    pub fn of_snapshot(snapshot: &Snapshot) -> Self {
        let asked = snapshot.replies.iter().rposition(|message| message.role() == Role::User);
        let messages = &snapshot.replies[asked.map_or(0, |index| index + 1)..];
        // A resumed turn starts by restating the calls that its parent already shows.
        let is_restated = |message: &&SharedMessage| {
            snapshot.dropped > 0
                && message.content.iter().any(|part| part.meta("resolvedInterrupt").is_some())
        };
        Self {
            id: snapshot.snapshot_id.clone(),
            messages: messages.iter().skip_while(is_restated).cloned().collect(),
            status: snapshot.status.clone(),
            finish_reason: snapshot.finish_reason.clone(),
            error: snapshot.error.as_ref().map(|error| error.message.clone()),
            provenance: snapshot.provenance.clone(),
            imported_time: (snapshot.provenance.origin == Origin::Import)
                .then(|| snapshot.created_at.clone()),
        }
    }

    /// What a turn has answered so far.
    pub fn of_turn(turn: &Turn) -> Self {
        let streamed = || Self {
            id: turn.snapshot_id(),
            messages: turn.replies(),
            status: turn.status(),
            finish_reason: None,
            error: turn.outcome().and_then(Result::err).map(|error| error.message),
            provenance: turn.provenance(),
            imported_time: None,
        };
        turn.snapshot().map_or_else(streamed, |snapshot| Self::of_snapshot(&snapshot))
    }

    /// Whether more is to come.
    pub fn is_running(&self) -> bool {
        self.status == SnapshotStatus::Pending
    }

    /// Whether another product made it.
    pub fn is_imported(&self) -> bool {
        self.provenance.origin == Origin::Import
    }

    /// Whether it holds only the instructions with which an imported chat began.
    pub fn is_system(&self) -> bool {
        !self.messages.is_empty() && self.messages.iter().all(|it| it.role() == Role::System)
    }

    /// Whether it can only be regenerated.
    pub fn has_failed(&self) -> bool {
        matches!(self.status, SnapshotStatus::Failed | SnapshotStatus::Expired)
    }

    /// Its words, as Markdown.
    pub fn text(&self) -> String {
        let said = self.messages.iter().filter(|message| message.role() != Role::System);
        let texts = said.map(|message| message.text());
        texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    /// The tool calls that wait for an answer.
    pub fn interrupts(&self) -> Vec<Interrupt> {
        let last = self.messages.last().filter(|_| !self.is_running());
        last.map(|message| Interrupt::all_in(&message.content)).unwrap_or_default()
    }
}

/// A stretch of content that is drawn in one way.
#[derive(Clone, PartialEq)]
pub enum Segment {
    /// Markdown.
    Text(String),
    /// The model's thinking.
    Reasoning(String),
    /// An image or other file.
    Media(Media),
    /// A tool call, a result or other data: what it is, the name in it, and its content.
    Data(&'static str, String, String),
}

impl Segment {
    /// The segments of one message. Neighbouring text joins, since Markdown may span parts.
    pub fn all_in(message: &SharedMessage) -> Vec<Self> {
        if message.role() == Role::System {
            return vec![Self::Data("System message", String::new(), message.text())];
        }
        let mut segments = Vec::new();
        for next in message.content.iter().filter_map(Self::of) {
            match (segments.last_mut(), next) {
                (Some(Self::Text(text)), Self::Text(more))
                | (Some(Self::Reasoning(text)), Self::Reasoning(more)) => text.push_str(&more),
                (_, next) => segments.push(next),
            }
        }
        segments
    }

    fn of(part: &Part) -> Option<Self> {
        let data = |kind, name: &str, value: Option<_>| {
            Self::Data(kind, name.to_owned(), value.map(format::json).unwrap_or_default())
        };
        let nonempty = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
        (nonempty(&part.text).map(Self::Text))
            .or_else(|| nonempty(&part.reasoning).map(Self::Reasoning))
            .or_else(|| part.media.clone().map(Self::Media))
            .or_else(|| {
                part.tool_request.as_ref().map(|it| data("Call", &it.name, it.input.as_ref()))
            })
            .or_else(|| {
                part.tool_response.as_ref().map(|it| data("Result", &it.name, it.output.as_ref()))
            })
            .or_else(|| part.resource.as_ref().map(|it| data("Resource", &it.uri, None)))
            .or_else(|| part.data.as_ref().map(|it| data("Data", "", Some(it))))
    }
}
