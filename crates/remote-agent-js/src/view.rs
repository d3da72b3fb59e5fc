//! What a chat shows, as values that keep their identity until they change.

use std::sync::Arc;

use js_sys::Array;
use remote_agent::protocol::ApiError;
use remote_agent::{Branch, Chat, SharedMessage, Snapshot, Turn};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::convert::{Js, optional, record, to_js};
use crate::mirror::{Memo, Mirror, Mirrored, convert_all, message_to_js, messages_to_js};
use crate::response::pauses;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct View<'a> {
    messages: Js,
    snapshot_id: Option<&'a str>,
    session_id: Option<&'a str>,
    state: Js,
    artifacts: Js,
    pauses: Js,
    running: bool,
    has_earlier: bool,
    has_lanes: bool,
    snapshots: Js,
    turns: Js,
    current: Js,
    queued: Js,
}

/// A settled snapshot or a live turn, which a user interface draws alike.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TurnView<'a> {
    snapshot_id: &'a str,
    parent_id: Option<&'a str>,
    status: &'a str,
    question: Js,
    replies: Js,
    provenance: Js,
    error: Js,
    reconnecting: bool,
    history: Js,
}

/// The values that were last made of one chat.
#[derive(Default)]
pub struct Shown {
    messages: Mirror<SharedMessage>,
    view_messages: Mirror<SharedMessage>,
    snapshots: Mirror<Arc<Snapshot>>,
    lane_histories: Vec<Mirror<SharedMessage>>,
    state: Memo,
    pauses: Memo,
    artifacts: Memo,
    /// Spares large artifacts a comparison at every chunk.
    artifacts_of: Option<(Branch, JsValue)>,
}

impl Shown {
    /// The history, and the questions that wait for their replies.
    pub fn messages(&mut self, chat: &Chat) -> JsValue {
        self.messages.update(chat.messages())
    }

    /// The custom state.
    pub fn state(&mut self, chat: &Chat) -> JsValue {
        self.state.update(chat.state().as_ref())
    }

    /// The artifacts.
    pub fn artifacts(&mut self, chat: &Chat) -> JsValue {
        let branch = chat.branch();
        let artifacts = match self.artifacts_of.take() {
            Some((before, artifacts)) if before.shares_state_with(&branch) => artifacts,
            _ => self.artifacts.update(Some(branch.artifacts())),
        };
        self.artifacts_of = Some((branch, artifacts.clone()));
        artifacts
    }

    /// A `ChatView`, with `pauses` in place of its interrupts.
    pub fn view(&mut self, chat: &Chat) -> JsValue {
        let view = chat.view();
        let lanes = if view.has_lanes { view.turns.len() } else { 0 };
        self.lane_histories.resize_with(lanes, Mirror::default);
        let (turns, mut current) = (Array::new(), JsValue::UNDEFINED);
        for (index, turn) in view.turns.iter().enumerate() {
            let lane = self.lane_histories.get_mut(index);
            let object = turn_to_js(turn, lane.map(|lane| lane.update(turn.base().messages())));
            turns.push(&object);
            if view.current.as_ref() == Some(turn) {
                current = object;
            }
        }
        let queued: Array = view.queued.iter().map(|turn| turn_to_js(turn, None)).collect();
        record(&View {
            messages: Js(self.view_messages.update(view.messages())),
            snapshot_id: view.snapshot_id().as_deref(),
            session_id: view.session_id.as_deref(),
            state: Js(self.state(chat)),
            artifacts: Js(self.artifacts(chat)),
            pauses: Js(self.pauses.update(Some(&pauses(&view.interrupts())))),
            running: view.is_running(),
            has_earlier: view.branch.has_earlier(),
            has_lanes: view.has_lanes,
            snapshots: Js(self.snapshots.update(view.snapshots().to_vec())),
            turns: Js(turns.into()),
            current: Js(current),
            queued: Js(queued.into()),
        })
    }
}

fn turn_to_js(turn: &Turn, history: Option<JsValue>) -> JsValue {
    let error = turn.outcome().and_then(Result::err).map(ApiError::from);
    record(&TurnView {
        snapshot_id: &turn.snapshot_id(),
        parent_id: turn.base().last().map(|parent| &*parent.snapshot_id),
        status: turn.status().as_str(),
        question: Js(turn.question().as_ref().map(message_to_js).unwrap_or_default()),
        replies: Js(messages_to_js(&turn.replies())),
        provenance: Js(to_js(&turn.provenance())),
        error: Js(optional(error.as_ref())),
        reconnecting: turn.is_reconnecting(),
        history: Js(history.unwrap_or_default()),
    })
}

impl Mirrored for Arc<Snapshot> {
    fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(self, other)
    }

    fn prepare(items: &[Self]) {
        let mut messages = Vec::new();
        for snapshot in items {
            messages.extend(snapshot.messages().cloned());
        }
        convert_all(&messages);
    }

    fn to_js(&self) -> JsValue {
        record(&TurnView {
            snapshot_id: &self.snapshot_id,
            parent_id: self.parent_id.as_deref(),
            status: self.status.as_str(),
            question: Js(self.question.as_ref().map(message_to_js).unwrap_or_default()),
            replies: Js(messages_to_js(&self.replies)),
            provenance: Js(to_js(&self.provenance)),
            error: Js(optional(self.error.as_ref())),
            reconnecting: false,
            history: Js::default(),
        })
    }
}
