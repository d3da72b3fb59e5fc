//! The SQL of search entries, and what each database's full-text index must do with them.

use super::read::{select_snapshots, snapshot_row};
use super::{Columns, Sql, Value};
use crate::backend::{Key, Result, SnapshotRow};
use crate::search::{EntryRow, SearchRows, Source, Term};

/// Bounds how many records are in memory together.
pub(crate) const ENTRIES_AT_ONCE: usize = 16;

/// A database's full-text index. What is not described here is as `SearchRows` describes it.
pub(crate) trait TextIndex {
    const INDEXED_ENTRIES: &'static str;

    /// Indexes a new entry, or leaves it in the backlog.
    fn add(&mut self, key: Key, scope: Key, source: Source, body: &[u8]) -> Result<()>;
    /// Takes out entries whose rows are about to go. `keys` rise.
    fn remove(&mut self, keys: &[Key]) -> Result<()>;
    fn look_up(&mut self, scope: Key, terms: &[Term], newest: Key, limit: u32) -> Result<Vec<Key>>;

    /// The scope's entries that are not indexed yet. They are newer than all that are.
    fn backlog(&mut self, _scope: Key) -> Result<Vec<Key>> {
        Ok(Vec::new())
    }

    fn drain_backlog(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Makes the entry of an input or an output.
pub(super) fn enter(sql: &mut impl Sql, scope: Key, source: Source, body: &[u8]) -> Result<()> {
    let (insert, key) = match source {
        Source::Input(key) => ("INSERT INTO search_entries (scope, input) VALUES (?, ?)", key),
        Source::Output(key) => ("INSERT INTO search_entries (scope, snapshot) VALUES (?, ?)", key),
    };
    let entry = sql.insert(insert, &[scope.into(), key.into()])?;
    sql.add(entry, scope, source, body)
}

/// The entries with their records, by rising key.
pub(crate) fn entries(sql: &mut impl Sql, keys: &[Key]) -> Result<Vec<EntryRow>> {
    let select = "SELECT e.key, e.scope, e.input, e.snapshot, coalesce(i.body, o.body)
                  FROM search_entries e
                  LEFT JOIN inputs i ON i.key = e.input
                  LEFT JOIN outputs o ON o.snapshot = e.snapshot
                  WHERE e.key IN (SELECT value FROM json_each(?)) ORDER BY e.key";
    sql.all(select, &[Value::Keys(keys)], |row| {
        let source = match row.optional_number(2)? {
            Some(input) => Source::Input(input),
            None => Source::Output(row.number(3)?),
        };
        Ok(EntryRow { key: row.number(0)?, scope: row.number(1)?, source, body: row.body(4)? })
    })
}

impl<S: Sql> SearchRows for S {
    fn candidates(
        &mut self,
        scope: Key,
        terms: &[Term],
        newest: Key,
        limit: u32,
    ) -> Result<Vec<Key>> {
        let backlog = self.backlog(scope)?.into_iter().rev().filter(|key| *key <= newest);
        Ok(backlog.chain(self.look_up(scope, terms, newest, limit)?).take(limit as usize).collect())
    }

    fn visit_entries(&mut self, keys: &[Key], visit: &mut dyn FnMut(EntryRow)) -> Result<()> {
        for keys in keys.chunks(ENTRIES_AT_ONCE) {
            entries(self, keys)?.into_iter().for_each(&mut *visit);
        }
        Ok(())
    }

    fn has_backlog(&mut self, scope: Key) -> Result<bool> {
        Ok(!self.backlog(scope)?.is_empty())
    }

    fn index_backlog(&mut self) -> Result<()> {
        self.drain_backlog()
    }

    fn indexed_entries_query(&self) -> &'static str {
        S::INDEXED_ENTRIES
    }

    fn snapshot_of_input(&mut self, input: Key) -> Result<Option<SnapshotRow>> {
        let sql = select_snapshots!(
            "FROM snapshots s WHERE input = ? ORDER BY hidden, status = 'failed',
                EXISTS (SELECT 1 FROM snapshots c WHERE c.session = s.session AND c.parent = s.key)
                    DESC,
                coalesce(picked, 0) DESC, ordinal DESC
             LIMIT 1"
        );
        self.one(sql, &[input.into()], |row| snapshot_row(row))
    }

    fn shown_below(&mut self, key: Key) -> Result<Option<SnapshotRow>> {
        let sql = concat!(
            "WITH RECURSIVE chain (key, session, hidden) AS (
                SELECT key, session, hidden FROM snapshots WHERE key = ? UNION ALL
                SELECT c.key, c.session, c.hidden FROM chain CROSS JOIN snapshots c
                WHERE chain.hidden AND c.session = chain.session AND c.parent = chain.key
             ) ",
            select_snapshots!(
                "FROM chain CROSS JOIN snapshots s WHERE s.key = chain.key AND NOT chain.hidden"
            )
        );
        self.one(sql, &[key.into()], |row| snapshot_row(row))
    }
}
