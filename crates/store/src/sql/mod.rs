//! The SQL that both databases run, and the little that each must supply to run it.

mod delete;
mod read;
mod rows;
mod search;
mod value;

pub(crate) use self::delete::change_keys;
pub(crate) use self::search::{ENTRIES_AT_ONCE, TextIndex, entries};
pub(crate) use self::value::{Columns, Value};
use crate::Scope;
use crate::backend::{Key, Result, Time};

/// How a statement tests for a member of a list that is one parameter. This is SQLite's wording.
pub(crate) const IN_LIST: &str = "IN (SELECT value FROM json_each(?))";

/// A connection inside a transaction. Statements mark their parameters with `?` or `?1`.
pub(crate) trait Sql: TextIndex {
    type Row<'a>: Columns;

    /// Selects the keys of the hidden snapshots of one session.
    const HIDDEN_SNAPSHOTS: &'static str;
    /// Deletes the early stops of every scope that ran out before one time, waiting for no lock.
    const FORGET_STOPS: &'static str;

    fn all<T>(
        &mut self,
        sql: &'static str,
        params: &[Value<'_>],
        read: impl Fn(&Self::Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>>;

    /// For a statement that gives one row at most.
    fn one<T>(
        &mut self,
        sql: &'static str,
        params: &[Value<'_>],
        read: impl Fn(&Self::Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, params, read)?.pop())
    }

    /// Returns how many rows it changed.
    fn change(&mut self, sql: &'static str, params: &[Value<'_>]) -> Result<u64>;

    /// Returns the `key` of the new row.
    fn insert(&mut self, sql: &'static str, params: &[Value<'_>]) -> Result<Key>;

    /// In a write, keeps every other write out of the scope until the transaction ends.
    fn lock_scope(&mut self, scope: &Scope) -> Result<()>;

    // These are as `Rows` describes them.
    fn lock_runs(&mut self, keys: &[Key]) -> Result<()>;
    fn now(&mut self, own_clock: fn() -> Time) -> Result<Time>;
    fn up_since(&mut self) -> Result<Time>;
    fn keys(&mut self, query: &str) -> Result<Vec<Key>>;
    fn integrity_problems(&mut self) -> Result<Vec<String>>;
}
