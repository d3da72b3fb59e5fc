//! Opens connections, and checks or creates the schema.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::log;
use crate::StoreError;
use crate::backend::Result;

/// "FKLN", which marks a SQLite file as a store.
const APPLICATION_ID: i32 = 0x464B_4C4E;
const FORMAT_VERSION: i32 = 1;

/// How long to wait for another process's write.
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

/// A connection to the store at `path`. Nothing is written, so a file that is refused is untouched.
pub(super) fn existing(path: &Path) -> Result<Connection> {
    if path.is_dir() {
        return Err(unusable(path, "it is a folder; name a file, such as chats.db"));
    }
    let connection = connect(path).map_err(|cause| unusable(path, cause))?;
    match format_problem(&connection) {
        Ok(None) => Ok(connection),
        Ok(Some(problem)) => Err(unusable(path, problem)),
        Err(cause) if cause.sqlite_error_code() == Some(ErrorCode::NotADatabase) => {
            Err(unusable(path, "it is not a SQLite database"))
        }
        Err(cause) => Err(unusable(path, StoreError::from(cause))),
    }
}

fn unusable(path: &Path, cause: impl std::fmt::Display) -> StoreError {
    StoreError::Incompatible(format!("cannot use {} as a store: {cause}", path.display()))
}

pub(super) fn writer(path: &Path) -> Result<Connection> {
    create_private(path).map_err(|cause| unusable(path, cause))?;
    let mut connection = existing(path)?;
    log::enable(&connection).map_err(|cause| unusable(path, cause))?;
    let pragmas = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
                   PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;";
    connection.execute_batch(pragmas).map_err(|cause| unusable(path, cause))?;
    create_schema(&mut connection).map_err(|cause| unusable(path, cause))?;
    Ok(connection)
}

pub(super) fn reader(path: &Path) -> Result<Connection> {
    let connection = connect(path)?;
    connection.execute_batch("PRAGMA query_only = ON; PRAGMA temp_store = MEMORY;")?;
    Ok(connection)
}

pub(super) fn in_memory() -> Result<Connection> {
    let mut connection = Connection::open_in_memory()?;
    connection.set_prepared_statement_cache_capacity(64);
    create_schema(&mut connection)?;
    Ok(connection)
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    // Absolute, so that a name such as `:memory:` or `file:x` is a file like any other.
    let path = std::path::absolute(path).map_err(|_| rusqlite::Error::InvalidPath(path.into()))?;
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(64);
    Ok(connection)
}

/// SQLite gives its log files the permissions of the database file.
fn create_private(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

fn format_problem(connection: &Connection) -> rusqlite::Result<Option<String>> {
    // In one statement, since another process may be creating the schema.
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version";
    let found: (i32, i32, i32) =
        connection.query_row(sql, [], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
    Ok(match found {
        (0, 0, 0) | (APPLICATION_ID, FORMAT_VERSION, _) => None,
        (APPLICATION_ID, version, _) => Some(format!(
            "it has format {version}, from a newer forkline; this one reads format {FORMAT_VERSION}"
        )),
        _ => Some("it is another program's database".into()),
    })
}

fn create_schema(connection: &mut Connection) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if transaction.query_row("PRAGMA user_version", [], |row| row.get::<_, i32>(0))? == 0 {
        transaction.execute_batch(include_str!("schema.sql"))?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    }
    transaction.commit()
}
