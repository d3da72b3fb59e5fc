//! The full-text index on FTS5.
//!
//! Each transaction that writes to FTS5 makes a segment, which costs more than a turn does. So new
//! entries wait in a backlog, and the write that fills it indexes them all.

use super::rows::SqliteRows;
use crate::backend::{Key, Result};
use crate::search::{EntryRow, Source, Term, term_prefix};
use crate::sql::{Columns, ENTRIES_AT_ONCE, Sql, TextIndex, Value, entries};

/// The backlog is indexed at each key that is a multiple of this.
const BACKLOG_ENTRIES: Key = 256;

/// A larger record is indexed at once, which bounds the work that one write can inherit.
const BACKLOG_BODY_BYTES: usize = 16 << 10;

/// Erasing one entry in place costs about as much as rewriting the index for this many.
const ERASE_COST: usize = 1000;

macro_rules! select_backlog {
    ($rest:literal) => {
        concat!(
            "SELECT key FROM search_entries WHERE key > coalesce(
                (SELECT key FROM search_entries WHERE is_indexed ORDER BY key DESC LIMIT 1), 0) ",
            $rest
        )
    };
}

impl TextIndex for SqliteRows<'_> {
    const INDEXED_ENTRIES: &'static str =
        select_backlog!("UNION SELECT rowid FROM search_index('entry')");

    fn add(&mut self, key: Key, _: Key, _: Source, body: &[u8]) -> Result<()> {
        let is_due = key % BACKLOG_ENTRIES == 0 || body.len() > BACKLOG_BODY_BYTES;
        if is_due { self.drain_backlog() } else { Ok(()) }
    }

    fn backlog(&mut self, scope: Key) -> Result<Vec<Key>> {
        self.all(select_backlog!("AND scope = ? ORDER BY key"), &[scope.into()], |it| it.number(0))
    }

    fn drain_backlog(&mut self) -> Result<()> {
        let keys: Vec<Key> = self.all(select_backlog!("ORDER BY key"), &[], |row| row.number(0))?;
        let Some(&first) = keys.first() else { return Ok(()) };
        self.change("UPDATE search_entries SET is_indexed = 1 WHERE key >= ?", &[first.into()])?;
        self.pass_terms("INSERT INTO search_index (rowid, terms) VALUES (?, ?)", &keys)
    }

    /// An ordinary FTS5 delete only masks the words. Either way here takes them out of the file.
    fn remove(&mut self, keys: &[Key]) -> Result<()> {
        let sql = "SELECT coalesce(max(key), 0) FROM
                   (SELECT key FROM search_entries WHERE is_indexed ORDER BY key DESC LIMIT 1)";
        let last_indexed: Key = self.one(sql, &[], |row| row.number(0))?.unwrap_or_default();
        let keys = &keys[..keys.partition_point(|key| *key <= last_indexed)];
        if keys.is_empty() {
            return Ok(());
        }
        let in_place = keys.len() * ERASE_COST < last_indexed as usize;
        let sql = "INSERT INTO search_index (search_index, rank) VALUES ('secure-delete', ?)";
        self.change(sql, &[in_place.into()])?;
        let sql = "INSERT INTO search_index (search_index, rowid, terms) VALUES ('delete', ?, ?)";
        self.pass_terms(sql, keys)?;
        if !in_place {
            self.change("INSERT INTO search_index (search_index) VALUES ('optimize')", &[])?;
        }
        Ok(())
    }

    fn look_up(&mut self, scope: Key, terms: &[Term], newest: Key, limit: u32) -> Result<Vec<Key>> {
        let prefix = term_prefix(scope);
        let quote = |Term { text, is_prefix }: &Term| {
            format!("\"{prefix}{text}\"{} ", if *is_prefix { "*" } else { "" })
        };
        let query: String = terms.iter().map(quote).collect();
        let sql = "SELECT rowid FROM search_index(?) WHERE rowid <= ? ORDER BY rowid DESC LIMIT ?";
        self.all(sql, &[Value::Text(&query), newest.into(), limit.into()], |row| row.number(0))
    }
}

impl SqliteRows<'_> {
    /// Runs `sql` with the key and the terms of each entry. FTS5 starts a segment if a key falls.
    fn pass_terms(&mut self, sql: &'static str, rising_keys: &[Key]) -> Result<()> {
        for keys in rising_keys.chunks(ENTRIES_AT_ONCE) {
            for entry in entries(self, keys)? {
                self.change(sql, &[entry.key.into(), Value::Text(&terms(&entry))])?;
            }
        }
        Ok(())
    }
}

/// Every entry has the term `entry`, by which a check lists what the index holds.
fn terms(entry: &EntryRow) -> String {
    let prefix = format!(" {}", term_prefix(entry.scope));
    let mut terms = String::from("entry");
    entry.visit_terms(|term| terms.extend([&prefix, term]));
    terms
}
