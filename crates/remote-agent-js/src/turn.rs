//! Turns, their chunks, and turns that run in the background.

use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use js_sys::Promise;
use remote_agent::{AgentError, DetachedTask, Parts, SnapshotStatus, Turn, TurnStream};
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, argument, promise, to_js};
use crate::reader::Reader;
use crate::response::{ByKind, response_to_js};

/// The most chunks that cross the boundary at once. None waits for more to arrive.
const BATCH_LIMIT: usize = 128;

/// The result of any `abort`: the status before it, or `undefined`.
pub fn stopped(result: Result<Option<SnapshotStatus>, AgentError>) -> Result<JsValue, Thrown> {
    Ok(result?.as_ref().map(SnapshotStatus::as_str).into())
}

/// One turn.
#[wasm_bindgen]
pub struct TurnHandle(pub(crate) Turn);

#[wasm_bindgen]
impl TurnHandle {
    /// The id of the snapshot that it writes.
    #[wasm_bindgen(js_name = snapshotId)]
    pub fn snapshot_id(&self) -> JsValue {
        JsValue::from_str(&self.0.snapshot_id())
    }

    /// Where it is in its life.
    pub fn status(&self) -> JsValue {
        self.0.status().as_str().into()
    }

    /// Its result.
    pub fn response(&self) -> Promise {
        let turn = self.0.clone();
        promise(async move {
            let outcome = turn.response().await;
            outcome.map(response_to_js).map_err(|error| Thrown::at(&turn.base(), &error))
        })
    }

    /// Its chunks from the first, in batches. A failure is left to [`Self::response`] to report.
    pub fn stream(&self) -> Reader {
        let mut chunks = self.0.stream();
        Reader::new(stream::poll_fn(move |context| next_batch(&mut chunks, context)))
    }

    /// One chunk's parts by kind, and the chunk as it was on the wire.
    pub fn chunk(&self, position: usize) -> JsValue {
        let raw = self.0.raw_chunk(position).unwrap_or_default();
        to_js(&(ByKind::of(raw.parts()), &*raw))
    }

    /// Stops it.
    pub fn abort(&self) -> Promise {
        let stop = self.0.abort();
        promise(async { stopped(stop.await) })
    }
}

/// The chunks that have arrived: their text, the length of each one's in JavaScript's units, and the
/// custom state after each that has a patch. The rest is converted on demand.
fn next_batch(
    chunks: &mut TurnStream,
    context: &mut Context<'_>,
) -> Poll<Option<Result<JsValue, Thrown>>> {
    let (mut text, mut lengths, mut states) = (String::new(), Vec::new(), Vec::new());
    while lengths.len() < BATCH_LIMIT {
        match chunks.poll_next_unpin(context) {
            Poll::Ready(Some(Ok(chunk))) => {
                if let Some(state) = chunk.custom() {
                    states.push((lengths.len(), state.clone()));
                }
                let more = chunk.text();
                lengths.push(more.encode_utf16().count());
                text.push_str(&more);
            }
            other if lengths.is_empty() => return other.map(|_| None),
            _ => break,
        }
    }
    Poll::Ready(Some(Ok(to_js(&(text, lengths, states)))))
}

/// A turn that runs in the background.
#[wasm_bindgen]
pub struct TaskHandle(pub(crate) DetachedTask);

#[wasm_bindgen]
impl TaskHandle {
    /// The id of the snapshot that it writes.
    #[wasm_bindgen(js_name = snapshotId)]
    pub fn snapshot_id(&self) -> JsValue {
        JsValue::from_str(self.0.snapshot_id())
    }

    /// Its snapshot at each interval, until it has ended.
    pub fn poll(&self, interval_ms: &JsValue) -> Result<Reader, Thrown> {
        let polls = self.0.poll(milliseconds("intervalMs", interval_ms)?);
        Ok(Reader::new(polls.map(|snapshot| Ok(to_js(&snapshot?)))))
    }

    /// Stops it.
    pub fn abort(&self) -> Promise {
        let task = self.0.clone();
        promise(async move { stopped(task.abort().await) })
    }
}

/// Reads a duration. A fraction is dropped, and it is kept within what `setTimeout` takes.
pub fn milliseconds(name: &str, value: &JsValue) -> Result<Duration, Thrown> {
    let milliseconds = argument::<f64>(name, value)? as i32;
    Ok(Duration::from_millis(milliseconds.max(0) as u64))
}
