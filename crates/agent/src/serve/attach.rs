//! Finds a turn by its id, wherever it is in its life, to follow it or to stop it.

use std::sync::Arc;
use std::time::Duration;

use forkline_protocol::{
    AbortResult, AgentStreamChunk, ApiError, FinishReason, Lookup, MAX_FAN, ModelChunk, PatchOp,
    Seen, SideState, SnapshotId, SnapshotIds, SnapshotStatus, Status, check_id,
};
use forkline_store::{Content, Scope};
use futures_util::future::join_all;
use tokio::time::{Instant, sleep, timeout};

use super::frames::{self, Reader};
use super::required;
use crate::turn::{Live, Stop, announcement, ending_of};
use crate::{Agent, Answer};

/// How long an attach waits for a turn that it may have overtaken.
const ARRIVAL_WAIT: Duration = Duration::from_secs(2);
const ARRIVAL_POLL: Duration = Duration::from_millis(25);

/// How often the store is read for a turn that another process runs, if no change is announced.
const REMOTE_POLL: Duration = Duration::from_millis(200);

impl Agent {
    pub(super) async fn attach(
        &self,
        scope: &Scope,
        request: SnapshotIds,
    ) -> Result<Answer, ApiError> {
        if !(1..=MAX_FAN).contains(&request.snapshot_ids.len()) {
            return Err(ApiError::invalid(format!("attach to 1 to {MAX_FAN} snapshots at once")));
        }
        let lives = self.find_all(scope, &request.snapshot_ids).await;
        let readers =
            lives.into_iter().zip(0..).map(|(live, turn)| Reader::of_fan(live, turn, false));
        Ok(Answer::Frames(frames::stream(readers.collect(), None)))
    }

    /// Stops a turn, and returns once its snapshot is settled.
    pub(super) async fn abort(
        &self,
        scope: &Scope,
        lookup: Lookup,
        early: bool,
    ) -> Result<AbortResult, ApiError> {
        let snapshot_id = required(lookup.snapshot_id, "snapshotId")?;
        check_id(&snapshot_id, "snapshotId")?;
        let status = self.store()?.request_stop(scope, &snapshot_id, early).await;
        // Also if the database is down: the model must not run on for that.
        if let Some(live) = self.0.running.find(scope, &snapshot_id) {
            live.stop(Stop::Requested);
        }
        let mut status = status?;
        if status == Some(SnapshotStatus::Pending) {
            let live = self.find(scope, &snapshot_id).await?;
            live.stop(Stop::Requested);
            let settled = live.ended().await?.snapshot.map(|snapshot| snapshot.status);
            // A turn that ended by itself just then was not stopped, and the caller must know.
            status = settled.filter(|it| *it != SnapshotStatus::Aborted).or(status);
        }
        Ok(AbortResult { snapshot_id, status })
    }

    /// A turn that cannot be found is one that has ended with that error.
    pub(super) async fn find_all(&self, scope: &Scope, ids: &[SnapshotId]) -> Vec<Arc<Live>> {
        let or_ended = |found: Result<Arc<Live>, ApiError>| {
            found.unwrap_or_else(|error| {
                let live = Live::new(None);
                live.end(Err(error));
                live
            })
        };
        join_all(ids.iter().map(|id| self.find(scope, id)))
            .await
            .into_iter()
            .map(or_ended)
            .collect()
    }

    async fn find(&self, scope: &Scope, id: &SnapshotId) -> Result<Arc<Live>, ApiError> {
        let deadline = Instant::now() + ARRIVAL_WAIT;
        let mut was_pending = false;
        loop {
            if let Some(live) = self.0.running.find(scope, id) {
                return Ok(live);
            }
            match self.content(scope, id).await {
                // A turn of this process is listed a moment after its snapshot is written.
                Ok(content) if content.is_pending() && !was_pending => was_pending = true,
                Ok(content) => return Ok(self.mirror(scope, content)),
                Err(error) if error.status == Status::NotFound && Instant::now() < deadline => {}
                Err(error) => return Err(error),
            }
            sleep(ARRIVAL_POLL).await;
        }
    }

    /// Streams a turn from the store: one that has ended, or that another process runs.
    fn mirror(&self, scope: &Scope, content: Arc<Content>) -> Arc<Live> {
        let mut unstarted = Content::clone(&content);
        unstarted.output.finish_reason = None;
        let live = Live::new(Some(unstarted.delta()));
        let (agent, scope, mirrored) = (self.clone(), scope.clone(), live.clone());
        tokio::spawn(async move {
            if let Err(error) = agent.follow_stored(&scope, content, &mirrored).await {
                mirrored.end(Err(error));
            }
        });
        live
    }

    async fn follow_stored(
        &self,
        scope: &Scope,
        mut content: Arc<Content>,
        live: &Arc<Live>,
    ) -> Result<(), ApiError> {
        let mut seen = Seen::default();
        let mut watch = self.store()?.watch(&content);
        loop {
            let side = self.store()?.conversation(&content).await?.side;
            seen.restart();
            let chunks = stored_chunks(&content, &side).into_iter();
            chunks.filter_map(|chunk| seen.filter(chunk)).for_each(|chunk| live.push(&chunk));
            if !content.is_pending() {
                live.end(Ok(ending_of(&content, side.artifacts.clone())));
                return Ok(());
            }
            let _nothing_announced = timeout(REMOTE_POLL, watch.changed()).await;
            let has_readers = Arc::strong_count(live) > 1;
            if !has_readers {
                return Ok(());
            }
            content = self.content(scope, &content.id).await?;
        }
    }
}

/// Chunks that add up to what the snapshot's turn streamed, with its messages numbered alike.
fn stored_chunks(content: &Content, side: &SideState) -> Vec<AgentStreamChunk> {
    let output = &content.output;
    let streamed = output.replies.iter().skip(output.carried as usize).map(|it| it.to_message());
    let mut chunks: Vec<AgentStreamChunk> = streamed
        .zip(0..)
        .filter(|(message, _)| !message.content.is_empty())
        .map(|(message, index)| ModelChunk::new(message.role, index, message.content).into())
        .collect();
    if content.is_pending() {
        return chunks;
    }
    if !output.custom_patch.is_empty() {
        let custom_patch = Some(vec![PatchOp::replace_all(side.custom.clone())]);
        chunks.push(AgentStreamChunk { custom_patch, ..AgentStreamChunk::default() });
    }
    let artifacts = output.artifacts.iter().cloned().map(Some);
    chunks.extend(artifacts.map(|artifact| AgentStreamChunk { artifact, ..Default::default() }));
    if output.finish_reason == Some(FinishReason::Interrupted) {
        chunks.extend(output.replies.last().map(|last| announcement(&last.to_message()).into()));
    }
    chunks
}
