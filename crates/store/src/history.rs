//! Reading snapshots, and the histories that lead to them.

use std::collections::HashSet;
use std::sync::Arc;

use bytes::Bytes;
use forkline_protocol::{
    History, HistoryRequest, Lookup, PatchOp, SessionSnapshot, SessionState, SharedMessage,
    SideState, SnapshotId, SnapshotStatus,
};

use crate::backend::{Backend, ContentRow, Key, Result, Rows, SnapshotRow};
use crate::content::rfc3339;
use crate::store::{check_session, nearest};
use crate::stretch::{self, Stretch};
use crate::tree::{last_left, offered};
use crate::{Content, Scope, Store, StoreError};

/// How many snapshots a walk reads at once. It starts with few, since many walks are short.
const FIRST_BATCH: u32 = 2;
const LARGEST_BATCH: u32 = 256;

/// More visits than this say nothing new about what a client has.
const MAX_VISITS: usize = 32;

/// A snapshot as it is now.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// What it holds.
    pub content: Arc<Content>,
    /// Its nearest ancestor that is not hidden.
    visible_parent_id: Option<SnapshotId>,
    updated_at: String,
    heartbeat_at: Option<String>,
}

/// Everything that a conversation holds at one snapshot.
#[derive(Clone, Debug, Default)]
pub struct Conversation {
    /// The history.
    pub messages: Vec<SharedMessage>,
    /// The custom state and the artifacts.
    pub side: Arc<SideState>,
}

/// Where two snapshots of one session part.
#[derive(Clone, Debug)]
pub struct Divergence {
    /// The last snapshot that both histories share.
    pub ancestor: Option<Arc<Content>>,
    /// For each of the two: the snapshots below that ancestor, newest first.
    pub branches: [Vec<Arc<Content>>; 2],
}

/// Walks from a snapshot towards its root, through the cache where it can.
pub(crate) struct Walk<'a> {
    store: &'a Store,
    /// The key and depth of the snapshot that comes next.
    pub(crate) next: Option<(Key, u32)>,
    /// Rows read ahead, with the next one last. Only those that are reached are decoded.
    ahead: Vec<ContentRow>,
    batch: u32,
    start: SnapshotId,
}

impl<'a> Walk<'a> {
    fn new(store: &'a Store, start: &SnapshotId, next: Option<(Key, u32)>) -> Self {
        Self { store, next, ahead: Vec::new(), batch: FIRST_BATCH, start: start.clone() }
    }

    fn from_row(store: &'a Store, row: &SnapshotRow) -> Self {
        Self::new(store, &row.id, Some((row.key, row.depth)))
    }

    pub(crate) fn above(store: &'a Store, content: &Content) -> Self {
        Self::new(store, &content.id, content.parent.map(|key| (key, content.depth - 1)))
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Arc<Content>>> {
        let Some((key, _)) = self.next else { return Ok(None) };
        let ahead = self.ahead.pop_if(|stored| stored.row.key == key);
        let content = match (self.store.0.caches.contents.get(key), ahead) {
            (Some(cached), _) => cached,
            (None, Some(stored)) => self.store.0.caches.keep(Content::decode(stored)?),
            (None, None) => self.read_ahead(key).await?,
        };
        self.next = content.parent.map(|parent| (parent, content.depth - 1));
        Ok(Some(content))
    }

    async fn read_ahead(&mut self, key: Key) -> Result<Arc<Content>> {
        let limit = self.batch;
        self.batch = (limit * 4).min(LARGEST_BATCH);
        self.ahead =
            self.store.read(move |rows: &mut dyn Rows| rows.contents_upwards(key, limit)).await?;
        self.ahead.reverse();
        let stored = self.ahead.pop().ok_or_else(|| StoreError::NotFound(self.start.clone()))?;
        Ok(self.store.0.caches.keep(Content::decode(stored)?))
    }

    /// Moves up to `depth`, and tells whether the snapshot there is `key`.
    async fn passes(&mut self, key: Key, depth: u32) -> Result<bool> {
        while self.next.is_some_and(|(_, next_depth)| next_depth > depth) {
            self.next().await?;
        }
        Ok(self.next == Some((key, depth)))
    }
}

impl Store {
    /// A snapshot, by its id or as the head of its session.
    pub async fn snapshot(&self, scope: &Scope, lookup: &Lookup) -> Result<Snapshot> {
        self.settle_lapsed().await;
        let (scope, lookup) = (scope.clone(), lookup.clone());
        let find = move |rows: &mut dyn Rows| {
            let row = scope.look_up(rows, &lookup)?;
            let parent = nearest(rows, row.parent, |row| !row.hidden)?;
            let is_pending = row.status == SnapshotStatus::Pending;
            let lease = if is_pending { rows.lease(row.key)? } else { None };
            Ok((row, parent, lease))
        };
        let (row, parent, lease) = self.submit(Backend::glance, find).await?;
        let content = self.content(&row).await?;
        let renewed_at = lease.map(|until| until - self.0.options.lease.as_millis() as i64);
        Ok(Snapshot {
            visible_parent_id: parent.map(|parent| parent.id),
            updated_at: rfc3339(row.updated_at),
            heartbeat_at: renewed_at.filter(|_| content.is_pending()).map(rfc3339),
            content,
        })
    }

    pub(crate) async fn content(&self, row: &SnapshotRow) -> Result<Arc<Content>> {
        Walk::from_row(self, row).next().await?.ok_or_else(|| StoreError::NotFound(row.id.clone()))
    }

    /// A snapshot with its whole state, as Genkit's `getSnapshot` gives it. Its messages come
    /// apart from it, as pieces of JSON that join into the elements of an array.
    pub async fn whole_snapshot(
        &self,
        scope: &Scope,
        lookup: &Lookup,
    ) -> Result<(SessionSnapshot, Vec<Bytes>)> {
        let snapshot = self.snapshot(scope, lookup).await?;
        let content = &snapshot.content;
        let stretches = self.stretches_to(content).await?;
        let side = self.side_state(&stretches)?;
        let whole = SessionSnapshot {
            snapshot_id: content.id.clone(),
            session_id: Some(content.session_id.clone()),
            parent_id: snapshot.visible_parent_id,
            created_at: content.created_at.clone(),
            updated_at: Some(snapshot.updated_at),
            heartbeat_at: snapshot.heartbeat_at,
            status: content.output.status(),
            finish_reason: content.output.finish_reason.clone(),
            error: content.output.error.clone(),
            state: SessionState {
                session_id: Some(content.session_id.clone()),
                messages: Vec::new(),
                custom: side.custom().cloned(),
                artifacts: side.artifacts.clone(),
            },
        };
        Ok((whole, stretch::json_pieces(&stretches)))
    }

    /// The conversation up to and including `content`; if that is pending, only its question.
    pub async fn conversation(&self, content: &Arc<Content>) -> Result<Conversation> {
        self.add_up(&self.stretches_to(content).await?)
    }

    /// The conversation that `content` continues.
    pub async fn conversation_before(&self, content: &Content) -> Result<Conversation> {
        self.add_up(&self.stretches_above(content).await?)
    }

    fn add_up(&self, stretches: &[Arc<Stretch>]) -> Result<Conversation> {
        Ok(Conversation {
            messages: stretch::messages(stretches),
            side: self.side_state(stretches)?,
        })
    }

    /// Applies the changes in `stretches` to the latest state that is cached.
    fn side_state(&self, stretches: &[Arc<Stretch>]) -> Result<Arc<SideState>> {
        let (mut state, mut unapplied) = (Arc::<SideState>::default(), Vec::new());
        for content in stretches.iter().flat_map(|stretch| &stretch.side_changes) {
            match self.0.caches.side_states.get(content.key) {
                Some(cached) => {
                    state = cached;
                    break;
                }
                None => unapplied.push(content),
            }
        }
        for Content { id, output, .. } in unapplied.iter().rev().map(|content| &***content) {
            let applied = Arc::make_mut(&mut state).apply(&output.custom_patch, &output.artifacts);
            applied.map_err(|cause| StoreError::Damaged(id.clone(), cause.into()))?;
        }
        if let Some(newest) = unapplied.first() {
            self.0.caches.keep_side_state(newest.key, state.clone());
        }
        Ok(state)
    }

    /// The end of a branch, back to what the caller has or to its limit.
    pub async fn history(&self, scope: &Scope, request: HistoryRequest) -> Result<History> {
        self.settle_lapsed().await;
        let limit = request.limit.map_or(usize::MAX, |limit| limit.max(1) as usize);
        let scope = scope.clone();
        let End { tip, visits, offered, hidden } =
            self.read(move |rows: &mut dyn Rows| End::find(rows, &scope, &request)).await?;
        let mut visits: Vec<Walk> = visits.iter().map(|row| Walk::from_row(self, row)).collect();
        let mut walk = Walk::from_row(self, &tip);
        let mut chain = Vec::new();
        let mut is_known = false;
        while let Some((key, depth)) = walk.next {
            for visit in &mut visits {
                is_known = is_known || visit.passes(key, depth).await?;
            }
            if chain.len() == limit || (is_known && !chain.is_empty()) {
                break;
            }
            chain.extend(walk.next().await?);
        }
        let mut snapshots: Vec<_> = chain.iter().rev().map(|content| content.delta()).collect();
        for (snapshot, content) in snapshots.iter_mut().zip(chain.iter().rev()) {
            snapshot.hidden = hidden.contains(&content.key);
        }
        // A caller that lacks what came before cannot apply changes to it.
        if let (Some(first), Some(oldest)) = (snapshots.first_mut(), chain.last())
            && walk.next.is_some()
            && !is_known
        {
            let side = self.conversation(oldest).await?.side;
            first.whole_state = true;
            first.custom_patch =
                side.custom().cloned().map(PatchOp::replace_all).into_iter().collect();
            first.artifacts.clone_from(&side.artifacts);
        }
        Ok(History { snapshots, offered })
    }

    /// Where snapshots `a` and `b`, which must be of one session, part.
    pub async fn divergence(
        &self,
        scope: &Scope,
        a: &SnapshotId,
        b: &SnapshotId,
    ) -> Result<Divergence> {
        self.settle_lapsed().await;
        let (scope, a, b) = (scope.clone(), a.clone(), b.clone());
        let find = move |rows: &mut dyn Rows| {
            let (a, b) = (scope.snapshot(rows, &a)?, scope.snapshot(rows, &b)?);
            check_session(rows, &b, a.session)?;
            Ok([a, b])
        };
        let mut walks = self.read(find).await?.map(|row| Walk::from_row(self, &row));
        let mut branches = [Vec::new(), Vec::new()];
        while walks[0].next != walks[1].next {
            let [depth_a, depth_b] = [0, 1].map(|side| walks[side].next.map(|(_, depth)| depth));
            let deeper = usize::from(depth_b > depth_a);
            branches[deeper].extend(walks[deeper].next().await?);
        }
        Ok(Divergence { ancestor: walks[0].next().await?, branches })
    }
}

/// What only the database can say about the end of a branch.
struct End {
    tip: SnapshotRow,
    visits: Vec<SnapshotRow>,
    offered: Vec<SnapshotId>,
    hidden: HashSet<Key>,
}

impl End {
    fn find(rows: &mut dyn Rows, scope: &Scope, request: &HistoryRequest) -> Result<Self> {
        let mut tip = match request.to.snapshot_id.as_ref().filter(|_| request.earlier) {
            Some(id) => {
                scope.any_snapshot(rows, id)?.ok_or_else(|| StoreError::NotFound(id.clone()))?
            }
            None => scope.look_up(rows, &request.to)?,
        };
        let mut visits = Vec::new();
        for id in request.have.iter().take(MAX_VISITS) {
            visits.extend(scope.any_snapshot(rows, id)?.filter(|row| row.session == tip.session));
        }
        if request.descend {
            tip = last_left(rows, tip, &visits)?;
        }
        let offered = if request.earlier { Vec::new() } else { offered(rows, &tip)? };
        let hidden = rows.hidden_snapshots(tip.session)?.into_iter().collect();
        Ok(Self { tip, visits, offered, hidden })
    }
}
