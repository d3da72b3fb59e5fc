//! What the chats of one client share: settled snapshots, and where the user has been.

use std::collections::VecDeque;
use std::sync::Arc;

use forkline_protocol::{SharedMessage, SnapshotId, SnapshotStatus};
use rustc_hash::FxHashMap;

use crate::chat::WeakChat;
use crate::{Chat, Snapshot};

/// Enough to find shared history and the way back, in a request of about 500 bytes.
const VISITS_KEPT: usize = 12;

pub(crate) struct Cache {
    snapshots: FxHashMap<SnapshotId, (Arc<Snapshot>, usize)>,
    oldest_first: VecDeque<SnapshotId>,
    bytes: usize,
    max_bytes: usize,
    visits: VecDeque<SnapshotId>,
    chats: Vec<WeakChat>,
}

impl Cache {
    pub(crate) fn new(max_bytes: usize) -> Self {
        Self {
            snapshots: FxHashMap::default(),
            oldest_first: VecDeque::new(),
            bytes: 0,
            max_bytes,
            visits: VecDeque::new(),
            chats: Vec::new(),
        }
    }

    pub(crate) fn get(&self, id: &SnapshotId) -> Option<Arc<Snapshot>> {
        self.snapshots.get(id).map(|(snapshot, _)| snapshot.clone())
    }

    /// Keeps a settled snapshot. One that is known already keeps its messages' identity, and a
    /// question that equals `asked`, which a chat is showing, takes the identity of that.
    pub(crate) fn insert(
        &mut self,
        mut snapshot: Snapshot,
        asked: Option<SharedMessage>,
    ) -> Arc<Snapshot> {
        let asked = asked.filter(|asked| snapshot.question.as_ref() == Some(asked));
        let is_settled = snapshot.status != SnapshotStatus::Pending;
        let id = snapshot.snapshot_id.clone();
        match self.snapshots.get(&id) {
            _ if !is_settled => {}
            Some((known, _)) if asked.is_none() && !snapshot.supersedes(known) => {
                return known.clone();
            }
            Some((known, bytes)) => {
                snapshot.share_messages_with(known);
                self.bytes -= bytes;
            }
            None => self.oldest_first.push_back(id.clone()),
        }
        if asked.is_some() {
            snapshot.delta.question = asked;
        }
        if !is_settled {
            return Arc::new(snapshot);
        }
        let bytes = snapshot.approximate_bytes();
        let snapshot = Arc::new(snapshot);
        self.snapshots.insert(id, (snapshot.clone(), bytes));
        self.bytes += bytes;
        while self.bytes > self.max_bytes
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.remove(&oldest);
        }
        snapshot
    }

    pub(crate) fn forget(&mut self, ids: &[SnapshotId]) {
        for id in ids {
            self.remove(id);
        }
        self.oldest_first.retain(|id| self.snapshots.contains_key(id));
    }

    fn remove(&mut self, id: &SnapshotId) {
        self.bytes -= self.snapshots.remove(id).map_or(0, |(_, bytes)| bytes);
    }

    /// Notes that a chat stood at `snapshot`, which takes the place of a visit to its parent.
    pub(crate) fn visit(&mut self, snapshot: &Snapshot) {
        let parent = snapshot.parent_id.as_ref();
        self.visits.retain(|id| *id != snapshot.snapshot_id && Some(id) != parent);
        self.visits.push_front(snapshot.snapshot_id.clone());
        self.visits.truncate(VISITS_KEPT);
    }

    /// The latest visits first.
    pub(crate) fn visits(&self) -> Vec<SnapshotId> {
        self.visits.iter().cloned().collect()
    }

    pub(crate) fn add_chat(&mut self, chat: WeakChat) {
        if self.chats.len() == self.chats.capacity() {
            self.chats.retain(WeakChat::is_alive);
        }
        self.chats.push(chat);
    }

    pub(crate) fn live_chats(&self) -> Vec<Chat> {
        self.chats.iter().filter_map(WeakChat::upgrade).collect()
    }
}
