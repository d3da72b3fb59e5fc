//! Builds branches from the cache, and fetches what it lacks.

use std::sync::Arc;

use forkline_protocol::{
    Endpoint, History, HistoryRequest, Lookup, SessionSnapshot, SessionState, SnapshotDelta,
    SnapshotId, SnapshotStatus, Status,
};

use crate::runtime::Pending;
use crate::{AgentError, Branch, RemoteAgent, Snapshot};

/// The end of a branch as the server gave it, oldest first.
#[derive(Default)]
struct Page {
    snapshots: Vec<Arc<Snapshot>>,
    offered: Vec<SnapshotId>,
}

impl RemoteAgent {
    /// Asks the server for a branch, and for the turns on offer at its end.
    pub(crate) async fn open(
        &self,
        to: Lookup,
        limit: Option<u32>,
        descend: bool,
    ) -> Result<(Branch, Vec<SnapshotId>), AgentError> {
        let have = self.cache().visits();
        let page = self.fetch(&HistoryRequest { to, have, limit, descend, earlier: false }).await?;
        let tip = page.snapshots.last().map(|last| last.snapshot_id.clone());
        Ok((self.walk(tip, limit, page.snapshots).await?, page.offered))
    }

    /// The branch that ends at `tip`, or the empty one. No request is made if it is all cached.
    pub(crate) fn branch<'a>(
        &'a self,
        tip: Option<&'a SnapshotId>,
        limit: Option<u32>,
    ) -> Pending<'a, Branch> {
        Box::pin(async move {
            let mut fetched = Vec::new();
            if let Some(id) = tip.filter(|id| self.cache().get(id).is_none()) {
                let have = self.cache().visits();
                fetched = self.fetch(&earlier_request(id, have, limit)).await?.snapshots;
            }
            self.walk(tip.cloned(), limit, fetched).await
        })
    }

    async fn walk(
        &self,
        mut next: Option<SnapshotId>,
        limit: Option<u32>,
        mut fetched: Vec<Arc<Snapshot>>,
    ) -> Result<Branch, AgentError> {
        let wanted = limit.map_or(usize::MAX, |limit| limit as usize);
        let mut newest_first: Vec<Arc<Snapshot>> = Vec::new();
        let mut has_state = false;
        while let Some(id) = next.take().filter(|_| newest_first.len() < wanted || !has_state) {
            let is_next = |snapshot: &mut Arc<Snapshot>| snapshot.snapshot_id == id;
            let mut snapshot = fetched.pop_if(is_next).or_else(|| self.cache().get(&id));
            if snapshot.is_none() {
                let rest =
                    limit.map(|limit| limit.saturating_sub(newest_first.len() as u32).max(1));
                fetched = self.fetch(&earlier_request(&id, Vec::new(), rest)).await?.snapshots;
                snapshot = fetched.pop_if(is_next);
            }
            let snapshot = snapshot.ok_or_else(|| not_found(&id))?;
            has_state |= snapshot.whole_state;
            next = snapshot.parent_id.clone().filter(|_| !snapshot.whole_history);
            newest_first.push(snapshot);
        }
        newest_first.reverse();
        Ok(Branch::new(newest_first, wanted)?)
    }

    async fn fetch(&self, request: &HistoryRequest) -> Result<Page, AgentError> {
        match self.request::<History>(Endpoint::History, request).await {
            Ok(History { snapshots, offered }) => {
                let mut cache = self.cache();
                let snapshots =
                    snapshots.into_iter().map(|it| cache.insert(it.into(), None)).collect();
                Ok(Page { snapshots, offered })
            }
            // Any error, since a browser reports a Genkit server's missing route as a failed fetch.
            Err(_) if !self.is_extended() && !request.descend => {
                let snapshot = self.fetch_whole(&request.to, None).await?;
                Ok(Page { snapshots: vec![snapshot], ..Page::default() })
            }
            Err(error) => Err(error),
        }
    }

    /// Reads a snapshot through Genkit's endpoint, as what it adds to `base` if that is its parent.
    pub(crate) async fn fetch_whole(
        &self,
        lookup: &Lookup,
        base: Option<&Branch>,
    ) -> Result<Arc<Snapshot>, AgentError> {
        let whole: SessionSnapshot = self.request(Endpoint::GetSnapshot, lookup).await?;
        // Genkit Go gives a pending or aborted snapshot no state; it adds nothing to its parent.
        let lacks_state =
            whole.status != SnapshotStatus::Completed && whole.state == SessionState::default();
        // Genkit JS saves a detached snapshot as its own parent; `base` is then the real one.
        let base_id = base.and_then(Branch::snapshot_id);
        let delta = SnapshotDelta {
            parent_id: whole.parent().or(base_id.filter(|_| whole.parent_id.is_some())).cloned(),
            snapshot_id: whole.snapshot_id,
            session_id: whole.session_id.or(whole.state.session_id.clone()).unwrap_or_default(),
            created_at: whole.created_at,
            status: whole.status,
            finish_reason: whole.finish_reason,
            error: whole.error,
            ..SnapshotDelta::default()
        };
        let parent = base.filter(|base| base.ends_at(delta.parent_id.as_ref()));
        let snapshot = if lacks_state && delta.parent_id.is_some() {
            Snapshot::from(delta)
        } else {
            Snapshot::from_state(delta, whole.state, parent)
        };
        Ok(self.cache().insert(snapshot, None))
    }
}

fn earlier_request(id: &SnapshotId, have: Vec<SnapshotId>, limit: Option<u32>) -> HistoryRequest {
    HistoryRequest { to: id.clone().into(), have, limit, descend: false, earlier: true }
}

pub(crate) fn not_found(id: &SnapshotId) -> AgentError {
    AgentError::new(Status::NotFound, format!("snapshot '{id}' not found"))
}
