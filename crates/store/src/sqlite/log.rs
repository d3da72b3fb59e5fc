//! The write-ahead log, whose two operations do not wait for other connections as a write does.

use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode};

use super::open::BUSY_TIMEOUT;

const RETRY_PAUSE: Duration = Duration::from_millis(10);

/// Switches the file to a log. SQLite fails this at once while another process is doing the same.
pub(super) fn enable(connection: &Connection) -> rusqlite::Result<()> {
    let deadline = Instant::now() + BUSY_TIMEOUT;
    loop {
        let enabled = connection.execute_batch("PRAGMA journal_mode = WAL");
        let code = enabled.as_ref().err().and_then(rusqlite::Error::sqlite_error_code);
        if code != Some(ErrorCode::DatabaseBusy) || Instant::now() > deadline {
            return enabled;
        }
        std::thread::sleep(RETRY_PAUSE);
    }
}

/// Folds the log into the file and empties it, and returns whether that was done.
///
/// It needs every reader of the log to finish, and no process can write while it waits for them.
/// A backup reads for as long as it takes, so the wait has a `patience` of its own.
pub(super) fn empty(connection: &Connection, patience: Duration) -> rusqlite::Result<bool> {
    connection.busy_timeout(patience)?;
    let sql = "PRAGMA wal_checkpoint(TRUNCATE)";
    let is_blocked = connection.query_row(sql, [], |row| row.get::<_, bool>(0));
    connection.busy_timeout(BUSY_TIMEOUT)?;
    Ok(!is_blocked?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sqlite::open;

    #[test]
    fn a_new_file_is_opened_once_another_process_lets_go_of_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("chats.db");
        let other = Connection::open(&path).unwrap();
        other.execute_batch("BEGIN IMMEDIATE").unwrap();
        let opening = std::thread::spawn(move || open::writer(&path).map(drop));
        std::thread::sleep(RETRY_PAUSE * 20);
        other.execute_batch("ROLLBACK").unwrap();
        opening.join().unwrap().unwrap();
    }

    #[test]
    fn a_log_that_is_being_read_is_left_for_later_and_writes_keep_their_patience() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("chats.db");
        let (writer, reader) = (open::writer(&path).unwrap(), open::reader(&path).unwrap());
        reader.execute_batch("BEGIN").unwrap();
        reader.query_row("SELECT count(*) FROM scopes", [], |_| Ok(())).unwrap();
        assert!(!empty(&writer, Duration::ZERO).unwrap());
        let timeout: u32 = writer.query_row("PRAGMA busy_timeout", [], |row| row.get(0)).unwrap();
        assert_eq!(Duration::from_millis(timeout.into()), BUSY_TIMEOUT);

        reader.execute_batch("ROLLBACK").unwrap();
        assert!(empty(&writer, Duration::ZERO).unwrap());
        assert_eq!(folder.path().join("chats.db-wal").metadata().unwrap().len(), 0);
    }
}
