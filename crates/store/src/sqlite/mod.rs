//! The SQLite backend: one thread that groups writes into synced commits, and a few that read.

mod backup;
mod log;
mod open;
mod rows;
mod search;

use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, ffi};

use self::rows::SqliteRows;
use crate::StoreError;
use crate::backend::{Backend, Job, Result};
use crate::queue::{Queue, spawn};

/// More than one, so that a large tree does not hold up small reads.
const READERS: usize = 2;

/// The most writes that share one commit, which bounds how long the first of them waits.
const LARGEST_GROUP: usize = 256;

/// After this long without a write, the log is folded into the database file.
const IDLE: Duration = Duration::from_secs(1);

/// How long a deletion waits for the log's readers. Leases cannot be renewed meanwhile.
const ERASE_PATIENCE: Duration = Duration::from_secs(1);

struct Write {
    job: Box<dyn Job>,
    erases: bool,
}

pub(crate) struct Sqlite {
    writes: Arc<Queue<Write>>,
    /// `None` in memory, where there is only the writer's connection.
    reads: Option<Arc<Queue<Box<dyn Job>>>>,
    /// For reads on the caller's thread. `None` in memory.
    glances: Mutex<Option<Connection>>,
    readers: Vec<JoinHandle<()>>,
    writer: Option<JoinHandle<()>>,
}

impl Sqlite {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let mut sqlite = Self::with_writer(open::writer(path)?)?;
        *sqlite.glances.get_mut() = Some(open::reader(path)?);
        let reads = sqlite.reads.insert(Arc::default());
        for _ in 0..READERS {
            let (connection, reads) = (open::reader(path)?, reads.clone());
            sqlite.readers.push(spawn("forkline-read", move || serve_reads(&connection, &reads))?);
        }
        Ok(sqlite)
    }

    pub(crate) fn memory() -> Result<Self> {
        Self::with_writer(open::in_memory()?)
    }

    fn with_writer(connection: Connection) -> Result<Self> {
        let writes = Arc::<Queue<Write>>::default();
        let queue = writes.clone();
        let writer = spawn("forkline-write", move || serve_writes(&connection, &queue))?;
        Ok(Self {
            writes,
            reads: None,
            glances: Mutex::default(),
            readers: Vec::new(),
            writer: Some(writer),
        })
    }
}

impl Backend for Sqlite {
    fn read(&self, job: Box<dyn Job>) {
        match &self.reads {
            Some(reads) => reads.push(job),
            None => self.write(job),
        }
    }

    /// Waking a thread costs more than such a read, which never waits for a writer.
    fn glance(&self, job: Box<dyn Job>) {
        match self.glances.try_lock().as_deref() {
            Some(Some(connection)) => read(connection, job),
            _ => self.read(job),
        }
    }

    fn write(&self, job: Box<dyn Job>) {
        self.writes.push(Write { job, erases: false });
    }

    fn erase(&self, job: Box<dyn Job>) {
        self.writes.push(Write { job, erases: true });
    }
}

impl Drop for Sqlite {
    /// The writer closes last, so that it can fold the log in and leave a single file.
    fn drop(&mut self) {
        self.glances.get_mut().take();
        self.reads.iter().for_each(|reads| reads.close());
        self.readers.drain(..).for_each(|reader| drop(reader.join()));
        self.writes.close();
        drop(self.writer.take().map(JoinHandle::join));
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(cause: rusqlite::Error) -> Self {
        store_error(&cause)
    }
}

/// A quota or a limit on the size of files shows only as a write that failed.
fn store_error(cause: &rusqlite::Error) -> StoreError {
    match cause.sqlite_error().map(|error| error.extended_code.get()) {
        Some(ffi::SQLITE_FULL | ffi::SQLITE_IOERR_WRITE | ffi::SQLITE_IOERR_SHMSIZE) => {
            StoreError::Full(cause.to_string().into())
        }
        _ => StoreError::Unavailable(cause.to_string().into()),
    }
}

fn serve_reads(connection: &Connection, reads: &Queue<Box<dyn Job>>) {
    while let Some(jobs) = reads.take(1, None) {
        jobs.into_iter().for_each(|job| read(connection, job));
    }
}

fn read(connection: &Connection, mut job: Box<dyn Job>) {
    let begun = execute(connection, "BEGIN");
    if begun.is_ok() {
        run(connection, &mut *job);
        roll_back(connection);
    }
    job.end(begun.map_err(StoreError::from));
}

fn serve_writes(connection: &Connection, writes: &Queue<Write>) {
    let mut has_log = false;
    while let Some(mut group) = writes.take(LARGEST_GROUP, has_log.then_some(IDLE)) {
        let committed = if group.is_empty() { Ok(()) } else { commit(connection, &mut group) };
        roll_back(connection);
        has_log = true;
        // Deleted text is overwritten in the file, but the log still has it until it is emptied.
        if group.is_empty() || group.iter().any(|write| write.erases) {
            let patience = if group.is_empty() { Duration::ZERO } else { ERASE_PATIENCE };
            has_log = !log::empty(connection, patience).unwrap_or(false);
        }
        for Write { job, .. } in group {
            job.end(committed.as_ref().copied().map_err(store_error));
        }
    }
}

/// Runs a group in one transaction. A job that fails takes back only its own writes.
fn commit(connection: &Connection, group: &mut [Write]) -> rusqlite::Result<()> {
    execute(connection, "BEGIN IMMEDIATE")?;
    for Write { job, .. } in group {
        execute(connection, "SAVEPOINT job")?;
        if !run(connection, &mut **job) {
            execute(connection, "ROLLBACK TO job")?;
        }
        execute(connection, "RELEASE job")?;
    }
    execute(connection, "COMMIT")
}

fn run(connection: &Connection, job: &mut dyn Job) -> bool {
    job.run_on(&mut SqliteRows(connection))
}

fn roll_back(connection: &Connection) {
    if !connection.is_autocommit()
        && let Err(error) = execute(connection, "ROLLBACK")
    {
        tracing::error!(%error, "could not end a transaction");
    }
}

fn execute(connection: &Connection, sql: &str) -> rusqlite::Result<()> {
    connection.prepare_cached(sql)?.execute([]).map(drop)
}
