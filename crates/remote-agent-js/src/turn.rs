//! Turns, their chunks, and turns that run in the background.

use std::future::ready;
use std::time::Duration;

use futures_util::StreamExt;
use js_sys::Promise;
use remote_agent::{AgentError, Chunk, DetachedTask, Parts, SnapshotStatus, Turn};
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, argument, optional, promise, to_js};
use crate::reader::Reader;
use crate::response::{parts_to_js, response_to_js};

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
        let chunks = self.0.stream().filter_map(|chunk| ready(chunk.ok()));
        Reader::new(chunks.ready_chunks(BATCH_LIMIT).map(|mut chunks| {
            chunks.shrink_to_fit();
            Ok(ChunkBatch(chunks).into())
        }))
    }

    /// Stops it.
    pub fn abort(&self) -> Promise {
        let stop = self.0.abort();
        promise(async { stopped(stop.await) })
    }
}

/// Chunks that arrived together. All but their text is converted on demand.
#[wasm_bindgen]
pub struct ChunkBatch(Vec<Chunk>);

#[wasm_bindgen]
impl ChunkBatch {
    /// The text of each chunk.
    pub fn texts(&self) -> JsValue {
        to_js(&self.0.iter().map(Parts::text).collect::<Vec<_>>())
    }

    /// One chunk's parts, by kind.
    pub fn parts(&self, index: usize) -> JsValue {
        parts_to_js(self.0[index].parts())
    }

    /// The custom state after one chunk's patch.
    pub fn custom(&self, index: usize) -> JsValue {
        optional(self.0[index].custom())
    }

    /// One chunk as it was on the wire.
    pub fn raw(&self, index: usize) -> JsValue {
        to_js(self.0[index].raw())
    }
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

    /// Its snapshot once it has ended.
    pub fn wait(&self, interval_ms: &JsValue) -> Result<Promise, Thrown> {
        let (task, interval) = (self.0.clone(), milliseconds("intervalMs", interval_ms)?);
        Ok(promise(async move { Ok(to_js(&task.wait(interval).await?)) }))
    }
}

/// Reads a duration. A fraction is dropped, and it is kept within what `setTimeout` takes.
pub fn milliseconds(name: &str, value: &JsValue) -> Result<Duration, Thrown> {
    let milliseconds = argument::<f64>(name, value)? as i32;
    Ok(Duration::from_millis(milliseconds.max(0) as u64))
}
