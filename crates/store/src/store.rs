//! The store itself: opening one, and running work on its backend.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::time::Duration;

use forkline_protocol::{Lookup, SessionId, SnapshotId};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::StoreError;
use crate::backend::{Backend, Job, Key, Result, Rows, SessionRow, SnapshotRow, Time};
use crate::cache::Caches;
use crate::sqlite::Sqlite;

/// Whose conversations these are. The default is the single owner of a local server.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Owner(Arc<str>);

impl Owner {
    /// The owner with this id.
    pub fn new(id: &str) -> Self {
        Self(id.into())
    }

    /// Its id.
    pub fn id(&self) -> &str {
        &self.0
    }
}

impl Default for Owner {
    fn default() -> Self {
        Self::new("local")
    }
}

/// One owner's conversations with one agent. Ids mean nothing outside their scope.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scope {
    /// The owner.
    pub owner: Owner,
    /// The agent's name.
    pub agent: Arc<str>,
}

/// Settings of a [`Store`].
#[derive(Clone, Debug)]
pub struct StoreOptions {
    /// How much memory the caches may take. 32 MB by default.
    pub cache_bytes: u64,
    /// How long a running turn may go unrenewed before it counts as lost. 5 seconds by default.
    pub lease: Duration,
    /// Milliseconds since 1970. It dates snapshots, and never orders them. On SQLite it also times
    /// leases; on PostgreSQL the database's clock does.
    pub clock: fn() -> i64,
}

impl Default for StoreOptions {
    fn default() -> Self {
        let clock = || jiff::Timestamp::now().as_millisecond();
        Self { cache_bytes: 32 << 20, lease: Duration::from_secs(5), clock }
    }
}

/// Sessions of snapshots, for any number of owners and agents. Clones share one database.
#[derive(Clone)]
pub struct Store(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    pub(crate) backend: Box<dyn Backend>,
    pub(crate) caches: Caches,
    pub(crate) options: StoreOptions,
    /// Names this process in the runs that it holds.
    pub(crate) node: Arc<str>,
    /// The runs that this process holds. They are alive whatever the clock says of their leases.
    pub(crate) own_runs: Arc<Mutex<HashSet<Key>>>,
    pub(crate) last_sweep: AtomicI64,
}

impl Store {
    /// Opens the SQLite file at `path`, and creates it and its folder if they are missing.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, StoreOptions::default())
    }

    /// Like [`Store::open`], with other settings than the default ones.
    pub fn open_with(path: impl AsRef<Path>, options: StoreOptions) -> Result<Self> {
        Ok(Self::over(Sqlite::open(path.as_ref())?, options))
    }

    /// A store that lasts as long as the process.
    pub fn memory() -> Result<Self> {
        Self::memory_with(StoreOptions::default())
    }

    /// Like [`Store::memory`], with other settings than the default ones.
    pub fn memory_with(options: StoreOptions) -> Result<Self> {
        Ok(Self::over(Sqlite::memory()?, options))
    }

    pub(crate) fn over(backend: impl Backend, options: StoreOptions) -> Self {
        Self(Arc::new(Inner {
            backend: Box::new(backend),
            caches: Caches::new(options.cache_bytes),
            options,
            node: uuid::Uuid::new_v4().simple().to_string()[..12].into(),
            own_runs: Arc::default(),
            last_sweep: AtomicI64::new(0),
        }))
    }

    pub(crate) fn now(&self) -> Time {
        (self.0.options.clock)()
    }

    pub(crate) async fn read<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        self.submit(Backend::read, work).await
    }

    pub(crate) async fn write<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        self.submit(Backend::write, work).await
    }

    pub(crate) async fn erase<T: Send + 'static>(&self, work: impl Work<T>) -> Result<T> {
        self.submit(Backend::erase, work).await
    }

    pub(crate) async fn submit<T: Send + 'static>(
        &self,
        to: fn(&dyn Backend, Box<dyn Job>),
        work: impl Work<T>,
    ) -> Result<T> {
        let (reply, replied) = oneshot::channel();
        to(&*self.0.backend, Box::new(Submitted { work: Some(work), result: None, reply }));
        replied.await.map_err(|dropped| StoreError::Unavailable(dropped.into()))?
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Store").finish_non_exhaustive()
    }
}

/// One transaction's worth of logic. If it returns an error, nothing that it wrote is kept.
pub(crate) trait Work<T>: FnOnce(&mut dyn Rows) -> Result<T> + Send + 'static {}

impl<T, F: FnOnce(&mut dyn Rows) -> Result<T> + Send + 'static> Work<T> for F {}

struct Submitted<T, W> {
    work: Option<W>,
    result: Option<Result<T>>,
    reply: oneshot::Sender<Result<T>>,
}

impl<T: Send, W: Work<T>> Job for Submitted<T, W> {
    fn run(&mut self, rows: &mut dyn Rows) -> bool {
        self.result = self.work.take().map(|work| work(rows));
        matches!(self.result, Some(Ok(_)))
    }

    fn end(self: Box<Self>, committed: Result<()>) {
        let result = match (self.result, committed) {
            (Some(Err(error)), _) | (_, Err(error)) => Err(error),
            (Some(done), Ok(())) => done,
            (None, Ok(())) => Err(StoreError::Unavailable("the transaction panicked".into())),
        };
        let _caller_left = self.reply.send(result);
    }
}

impl Scope {
    /// The snapshot `id`, unless it is unknown or hidden.
    pub(crate) fn snapshot(&self, rows: &mut dyn Rows, id: &SnapshotId) -> Result<SnapshotRow> {
        let row = self.any_snapshot(rows, id)?.filter(|row| !row.hidden);
        row.ok_or_else(|| StoreError::NotFound(id.clone()))
    }

    pub(crate) fn any_snapshot(
        &self,
        rows: &mut dyn Rows,
        id: &SnapshotId,
    ) -> Result<Option<SnapshotRow>> {
        rows.scope(self)?.map_or(Ok(None), |scope| rows.snapshot_by_id(scope, id))
    }

    pub(crate) fn session(&self, rows: &mut dyn Rows, id: &SessionId) -> Result<SessionRow> {
        let session = rows.scope(self)?.map_or(Ok(None), |scope| rows.session_by_id(scope, id))?;
        session.ok_or_else(|| StoreError::SessionNotFound(id.clone()))
    }

    pub(crate) fn look_up(&self, rows: &mut dyn Rows, lookup: &Lookup) -> Result<SnapshotRow> {
        match (&lookup.snapshot_id, &lookup.session_id) {
            (Some(id), None) => self.snapshot(rows, id),
            (None, Some(id)) => {
                let head = self.session(rows, id)?.head;
                rows.snapshot(head)?.ok_or_else(|| StoreError::SessionNotFound(id.clone()))
            }
            _ => {
                Err(StoreError::Invalid("give exactly one of 'snapshotId' and 'sessionId'".into()))
            }
        }
    }

    pub(crate) fn key_or_insert(&self, rows: &mut dyn Rows) -> Result<Key> {
        rows.scope(self)?.map_or_else(|| rows.insert_scope(self), Ok)
    }
}

/// The first snapshot from `start` upwards that `accepts` takes.
pub(crate) fn nearest(
    rows: &mut dyn Rows,
    start: Option<Key>,
    accepts: impl Fn(&SnapshotRow) -> bool,
) -> Result<Option<SnapshotRow>> {
    let mut next = start;
    while let Some(row) = next.map_or(Ok(None), |key| rows.snapshot(key))? {
        if accepts(&row) {
            return Ok(Some(row));
        }
        next = row.parent;
    }
    Ok(None)
}

/// Fails unless `row` is in the session with the key `session`.
pub(crate) fn check_session(rows: &mut dyn Rows, row: &SnapshotRow, session: Key) -> Result<()> {
    if row.session == session {
        return Ok(());
    }
    Err(StoreError::WrongSession(row.id.clone(), rows.session(session)?.id))
}
