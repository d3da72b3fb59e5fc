//! What a database must do for a [`Store`](crate::Store): run transactions, and move rows.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use forkline_protocol::{Origin, SessionId, SnapshotId, SnapshotStatus};

use crate::search::SearchRows;
use crate::signals::{Signal, Watchers};
use crate::{Scope, StoreError};

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

/// Names a row. A snapshot's key is never used again, so content may be cached under it.
pub(crate) type Key = i64;

/// Milliseconds since 1970.
pub(crate) type Time = i64;

pub(crate) trait Backend: Send + Sync + 'static {
    /// Runs `job` later, on a consistent view that has every write acknowledged before now.
    fn read(&self, job: Box<dyn Job>);

    /// Like `read`, for a job that reads a few rows by their keys. It may run before this returns.
    fn glance(&self, job: Box<dyn Job>) {
        self.read(job);
    }

    /// Runs `job` later, as if no other write ran meanwhile, and ends it once that is durable.
    /// That holds for the scope that `job` looks up first, or for the runs that it locks first.
    fn write(&self, job: Box<dyn Job>);

    /// Like `write`, but also leaves no trace on disk of what `job` deleted.
    fn erase(&self, job: Box<dyn Job>);

    /// Like `write`, for a job that only renews runs, by rising key, and must not wait long.
    fn renew(&self, job: Box<dyn Job>) {
        self.write(job);
    }

    /// Passes signals to the watchers of every node, as far as it can.
    fn announce(&self, _signals: &mut dyn Iterator<Item = Signal>) {}

    /// `None` if it passes no signals.
    fn watchers(&self) -> Option<&Arc<Watchers>> {
        None
    }
}

pub(crate) trait Job: Send {
    /// Does the work, and returns whether its writes are to be kept.
    fn run(&mut self, rows: &mut dyn Rows) -> bool;

    /// Takes the fate of the transaction. If that never began, `run` has not been called.
    fn end(self: Box<Self>, committed: Result<()>);

    /// Like `run`, but a panic only means that nothing is to be kept.
    fn run_on(&mut self, rows: &mut dyn Rows) -> bool {
        catch_unwind(AssertUnwindSafe(|| self.run(rows))).unwrap_or(false)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SessionRow {
    pub key: Key,
    pub id: SessionId,
    pub title: String,
    /// Whether a person chose the title. If not, it follows the first message.
    pub renamed: bool,
    pub head: Key,
    /// The last number given to a snapshot or a pick.
    pub counter: u32,
    pub created_at: Time,
    pub updated_at: Time,
}

#[derive(Clone, Debug)]
pub(crate) struct SnapshotRow {
    pub key: Key,
    pub id: SnapshotId,
    pub session: Key,
    pub parent: Option<Key>,
    pub input: Key,
    pub order: u32,
    /// How many ancestors it has.
    pub depth: u32,
    /// The order of its fan's first entry, if the fan has several.
    pub fan: Option<u32>,
    /// The session's counter when it was last picked.
    pub picked: Option<u32>,
    pub hidden: bool,
    pub status: SnapshotStatus,
    pub origin: Origin,
    /// Tells a repeat of the request that made it from another use of its id.
    pub request_hash: i64,
    pub created_at: Time,
    pub updated_at: Time,
}

/// A snapshot with what a tree shows of it.
#[derive(Clone)]
pub(crate) struct NodeRow {
    pub row: SnapshotRow,
    pub model: Option<String>,
    pub preview: String,
    pub question: String,
}

/// A snapshot's encoded content. A pending one's `output` is what its run last saved.
pub(crate) struct ContentRow {
    pub row: SnapshotRow,
    pub session_id: SessionId,
    pub parent_id: Option<SnapshotId>,
    pub input: Vec<u8>,
    pub output: Vec<u8>,
}

pub(crate) struct InputRow {
    pub hash: [u8; 16],
    pub preview: String,
    pub body: Vec<u8>,
}

pub(crate) struct OutputRow {
    pub status: SnapshotStatus,
    pub preview: String,
    pub body: Vec<u8>,
}

/// One variant that a pick passed over.
pub(crate) struct PickRow {
    pub chosen: Key,
    pub order: u32,
    pub passed_over: Key,
}

pub(crate) struct ShareRow {
    /// Hexadecimal digits.
    pub token: String,
    pub scope: Key,
    pub snapshot: Key,
    pub created_at: Time,
}

/// Why an id that names no snapshot is not free.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reservation {
    Deleted,
    /// A stop came before the turn. It may be forgotten after this time.
    Stopped(Time),
}

/// The rows of one transaction. A miss is `None` or an empty list, never an error, and an insert
/// ignores the `key` of the row that it is given and returns the real one.
pub(crate) trait Rows: SearchRows {
    fn scope(&mut self, scope: &Scope) -> Result<Option<Key>>;
    fn scopes(&mut self) -> Result<Vec<Scope>>;
    fn insert_scope(&mut self, scope: &Scope) -> Result<Key>;

    fn session(&mut self, key: Key) -> Result<SessionRow>;
    fn session_by_id(&mut self, scope: Key, id: &SessionId) -> Result<Option<SessionRow>>;
    /// By falling `(updated_at, key)`, starting below `before`.
    fn sessions(&mut self, scope: Key, before: (Time, Key), limit: u32) -> Result<Vec<SessionRow>>;
    /// By rising key.
    fn session_ids(&mut self, scope: Key) -> Result<Vec<SessionId>>;
    fn insert_session(&mut self, scope: Key, session: &SessionRow) -> Result<Key>;
    fn update_session(&mut self, session: &SessionRow) -> Result<()>;
    fn delete_session(&mut self, key: Key) -> Result<()>;

    fn input_by_hash(&mut self, session: Key, hash: &[u8; 16]) -> Result<Option<Key>>;
    fn insert_input(&mut self, scope: Key, session: Key, input: &InputRow) -> Result<Key>;

    fn snapshot(&mut self, key: Key) -> Result<Option<SnapshotRow>>;
    fn snapshot_by_id(&mut self, scope: Key, id: &SnapshotId) -> Result<Option<SnapshotRow>>;
    /// In no particular order, like every list of snapshots here.
    fn fan(&mut self, session: Key, fan: u32) -> Result<Vec<SnapshotRow>>;
    fn snapshots(&mut self, keys: &[Key]) -> Result<Vec<SnapshotRow>>;
    fn snapshots_by_id(&mut self, scope: Key, ids: &[SnapshotId]) -> Result<Vec<SnapshotRow>>;
    /// `top` and all below it.
    fn subtree(&mut self, top: Key) -> Result<Vec<SnapshotRow>>;
    fn session_nodes(&mut self, session: Key) -> Result<Vec<NodeRow>>;
    fn session_contents(&mut self, sessions: &[Key]) -> Result<Vec<ContentRow>>;
    /// With no parent, the roots.
    fn child_nodes(&mut self, session: Key, parent: Option<Key>) -> Result<Vec<NodeRow>>;
    fn nodes_after(&mut self, session: Key, parents: &[Key]) -> Result<Vec<NodeRow>>;
    /// Counts to 2 at most.
    fn count_children(&mut self, session: Key, parent: Key) -> Result<u32>;
    fn has_variant(&mut self, session: Key, parent: Option<Key>, input: Key) -> Result<bool>;
    fn hidden_snapshots(&mut self, session: Key) -> Result<Vec<Key>>;
    /// Up to `limit` snapshots: `key`, then its parent, and so on.
    fn contents_upwards(&mut self, key: Key, limit: u32) -> Result<Vec<ContentRow>>;
    fn insert_snapshot(
        &mut self,
        scope: Key,
        row: &SnapshotRow,
        model: Option<&str>,
    ) -> Result<Key>;
    /// For a snapshot that was inserted as settled.
    fn insert_output(&mut self, scope: Key, key: Key, output: &OutputRow) -> Result<()>;
    /// If the snapshot is pending: gives it its output and status, and removes its run.
    fn settle_snapshot(&mut self, key: Key, output: &OutputRow, now: Time) -> Result<bool>;
    fn set_hidden(&mut self, key: Key, hidden: bool) -> Result<()>;
    /// Reserves their ids. Also removes their outputs, runs, shares and search entries, the picks
    /// that they are in, and the inputs that nothing else uses.
    fn delete_snapshots(&mut self, gone: &[SnapshotRow]) -> Result<()>;

    fn session_picks(&mut self, sessions: &[Key]) -> Result<Vec<PickRow>>;
    fn insert_pick(&mut self, chosen: Key, order: u32, passed_over: &[Key]) -> Result<()>;

    fn insert_run(&mut self, key: Key, node: &str, lease_until: Time, saved: &[u8]) -> Result<()>;
    /// Renews the lease, replaces what is saved if `saved` is given, and returns the stop flag.
    fn renew_run(
        &mut self,
        key: Key,
        lease_until: Time,
        saved: Option<&[u8]>,
    ) -> Result<Option<bool>>;
    /// Keeps every other write away from these snapshots' runs and scopes. Call it once, and first.
    fn lock_runs(&mut self, keys: &[Key]) -> Result<()>;
    /// The clock of leases: the database server's, so that nodes agree, or else `own_clock`.
    fn now(&mut self, own_clock: fn() -> Time) -> Result<Time>;
    /// When the database server started, if there is one, and otherwise long ago.
    fn up_since(&mut self) -> Result<Time>;
    fn flag_stop(&mut self, key: Key) -> Result<()>;
    fn lease(&mut self, key: Key) -> Result<Option<Time>>;
    fn lapsed_runs(&mut self, now: Time) -> Result<Vec<Key>>;

    fn reservation(&mut self, scope: Key, id: &SnapshotId) -> Result<Option<Reservation>>;
    /// Replaces any earlier reservation of the id.
    fn reserve(&mut self, scope: Key, id: &SnapshotId, reservation: Reservation) -> Result<()>;
    /// Frees the ids, and returns how many were reserved.
    fn release(&mut self, scope: Key, ids: &[SnapshotId]) -> Result<u64>;
    fn forget_stops(&mut self, now: Time) -> Result<()>;

    /// The share `token`, if it is in a scope of `agent`.
    fn share(&mut self, agent: &str, token: &str) -> Result<Option<ShareRow>>;
    /// Newest first.
    fn shares(&mut self, scope: Key) -> Result<Vec<ShareRow>>;
    fn session_shares(&mut self, sessions: &[Key]) -> Result<Vec<ShareRow>>;
    fn count_shares(&mut self, scope: Key) -> Result<i64>;
    fn insert_share(&mut self, share: &ShareRow) -> Result<()>;
    fn delete_share(&mut self, token: &str) -> Result<()>;

    /// Runs a query of the check's, which is plain SQL that selects one column of keys.
    fn keys(&mut self, query: &str) -> Result<Vec<Key>>;
    /// What the database's own check of its files finds, if it has one.
    fn integrity_problems(&mut self) -> Result<Vec<String>>;
}
