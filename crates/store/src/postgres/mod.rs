//! The PostgreSQL backend: a few threads, each of which runs one transaction at a time.
//!
//! A write locks its scope before it reads it, so owners do not wait for each other. There is no
//! deadlock, since scopes are locked before runs, and each of the two in rising order.

mod address;
mod connection;
mod listener;
mod schema;
mod search;
mod sql;
mod tls;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use self::address::Address;
use self::connection::{Access, Connection};
use self::listener::Listener;
use crate::backend::{Backend, Job, Result};
use crate::queue::{Queue, spawn};
use crate::signals::{Signal, Watchers};
use crate::{Store, StoreError, StoreOptions};

const READERS: usize = 4;
const WRITERS: usize = 4;

impl Store {
    /// Connects to the PostgreSQL database at a `postgres://` URL, and creates the tables if they
    /// are missing. It blocks until that is done. Any number of processes may share the database.
    pub fn connect(url: &str) -> Result<Self> {
        Self::connect_with(url, StoreOptions::default())
    }

    /// Like [`Store::connect`], with other settings than the default ones.
    pub fn connect_with(url: &str, options: StoreOptions) -> Result<Self> {
        Ok(Self::over(Postgres::connect(url, true)?, options))
    }

    /// Like [`Store::connect`], but fails if the database has no store.
    pub fn connect_existing(url: &str) -> Result<Self> {
        Ok(Self::over(Postgres::connect(url, false)?, StoreOptions::default()))
    }

    /// The database that a `postgres://` URL names, without its password.
    pub fn describe_url(url: &str) -> Result<String> {
        Ok(Address::parse(url)?.to_string())
    }
}

struct Postgres {
    reads: Pool,
    writes: Pool,
    /// Apart from the other writes, so that no lease lapses while those queue.
    renewals: Pool,
    listener: Listener,
}

impl Postgres {
    fn connect(url: &str, may_create: bool) -> Result<Self> {
        let address = Arc::new(Address::parse(url)?);
        // On another thread, since the caller's may be inside a runtime.
        let start = || {
            let idle = Mutex::new(vec![schema::prepare(&address, may_create)?]);
            let connections = Arc::new(Connections { address: address.clone(), idle });
            Ok(Self {
                listener: Listener::start(address.clone())?,
                reads: Pool::start(&connections, READERS, Access::Read)?,
                writes: Pool::start(&connections, WRITERS, Access::Write)?,
                renewals: Pool::start(&connections, 1, Access::Write)?,
            })
        };
        let started = std::thread::scope(|scope| scope.spawn(start).join());
        started.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Backend for Postgres {
    fn read(&self, job: Box<dyn Job>) {
        self.reads.0.push(job);
    }

    fn write(&self, job: Box<dyn Job>) {
        self.writes.0.push(job);
    }

    /// When the bytes leave the disk is up to the server's vacuum, log and backups.
    fn erase(&self, job: Box<dyn Job>) {
        self.write(job);
    }

    fn renew(&self, job: Box<dyn Job>) {
        self.renewals.0.push(job);
    }

    fn announce(&self, signals: &mut dyn Iterator<Item = Signal>) {
        signals.for_each(|signal| self.listener.send(signal));
    }

    fn watchers(&self) -> Option<&Arc<Watchers>> {
        Some(&self.listener.watchers)
    }
}

/// Threads that take jobs from one queue. They end once it is dropped and empty.
struct Pool(Arc<Queue<Box<dyn Job>>>);

impl Pool {
    fn start(connections: &Arc<Connections>, threads: usize, access: Access) -> Result<Self> {
        let pool = Self(Arc::default());
        for _ in 0..threads {
            let (connections, jobs) = (connections.clone(), pool.0.clone());
            spawn("forkline-pg", move || serve(&connections, &jobs, access))?;
        }
        Ok(pool)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.0.close();
    }
}

fn serve(connections: &Connections, jobs: &Queue<Box<dyn Job>>, access: Access) {
    while let Some(mut job) = jobs.take(1, None).and_then(|mut jobs| jobs.pop()) {
        match connections.begin(access) {
            Ok(mut connection) => {
                let is_kept = job.run_on(&mut connection);
                let ended = connection.end(is_kept);
                // One that failed is closed, which frees its locks.
                if ended.is_ok() {
                    connections.idle.lock().push(connection);
                }
                job.end(ended);
            }
            Err(cause) => {
                // Each job that waits could otherwise take a whole timeout of its own to fail.
                let waiting = jobs.take(usize::MAX, Some(Duration::ZERO)).unwrap_or_default();
                for job in waiting.into_iter().chain([job]) {
                    job.end(Err(StoreError::Unavailable(cause.as_str().into())));
                }
            }
        }
    }
}

/// Shared by all threads, so that only as many are opened as are used at once.
struct Connections {
    address: Arc<Address>,
    idle: Mutex<Vec<Connection>>,
}

impl Connections {
    /// Starts a transaction. A connection that died while idle fails here, before any work is lost.
    fn begin(&self, access: Access) -> std::result::Result<Connection, String> {
        let idle = self.idle.lock().pop();
        match idle.map(|connection| connection.begin(access)) {
            Some(Ok(connection)) => Ok(connection),
            _ => Connection::open(&self.address)?.begin(access),
        }
    }
}
