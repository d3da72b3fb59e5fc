//! Genkit's `getSnapshot`, whose history is sent as the store holds it.

use std::sync::LazyLock;

use bytes::Bytes;
use forkline_protocol::{ApiError, Lookup, Message, ResponseBody, SharedMessage, to_json};
use forkline_store::{Scope, Store};

use crate::Answer;

/// Marks the history's place. It is never sent, so no state or error can hold the same text.
static PLACEHOLDER: LazyLock<SharedMessage> =
    LazyLock::new(|| Message::user(uuid::Uuid::new_v4()).into());

pub(super) async fn get(store: &Store, scope: &Scope, lookup: Lookup) -> Result<Answer, ApiError> {
    let (mut result, mut pieces) = store.whole_snapshot(scope, &lookup).await?;
    result.state.messages.push(PLACEHOLDER.clone());
    let json = to_json(&ResponseBody { result });
    let place = json.find(PLACEHOLDER.json()).expect("a message is written as it is held");
    let json = Bytes::from(json);
    pieces.insert(0, json.slice(..place));
    pieces.push(json.slice(place + PLACEHOLDER.json().len()..));
    Ok(Answer::Pieces(pieces))
}
