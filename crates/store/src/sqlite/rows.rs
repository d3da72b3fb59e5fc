//! Runs the shared SQL on a SQLite connection.

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, Row, ToSql, params_from_iter};
use serde_json::json;

use crate::Scope;
use crate::backend::{Key, Result, Time};
use crate::sql::{Columns, Sql, Value};

pub(super) struct SqliteRows<'a>(pub(super) &'a Connection);

impl Sql for SqliteRows<'_> {
    type Row<'a> = Row<'a>;

    const HIDDEN_SNAPSHOTS: &'static str =
        "SELECT key FROM snapshots INDEXED BY hidden_snapshots WHERE session = ? AND hidden";
    const FORGET_STOPS: &'static str = "DELETE FROM reserved_ids WHERE stop_until < ?";

    fn all<T>(
        &mut self,
        sql: &'static str,
        params: &[Value<'_>],
        read: impl Fn(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.0.prepare_cached(sql)?.query_and_then(params_from_iter(params), read)?.collect()
    }

    fn one<T>(
        &mut self,
        sql: &'static str,
        params: &[Value<'_>],
        read: impl Fn(&Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.0.prepare_cached(sql)?.query(params_from_iter(params))?.next()?.map(read).transpose()
    }

    fn change(&mut self, sql: &'static str, params: &[Value<'_>]) -> Result<u64> {
        Ok(self.0.prepare_cached(sql)?.execute(params_from_iter(params))? as u64)
    }

    fn insert(&mut self, sql: &'static str, params: &[Value<'_>]) -> Result<Key> {
        Ok(self.0.prepare_cached(sql)?.insert(params_from_iter(params))?)
    }

    /// A write holds the whole file already.
    fn lock_scope(&mut self, _: &Scope) -> Result<()> {
        Ok(())
    }

    fn lock_runs(&mut self, _: &[Key]) -> Result<()> {
        Ok(())
    }

    fn now(&mut self, own_clock: fn() -> Time) -> Result<Time> {
        Ok(own_clock())
    }

    fn up_since(&mut self) -> Result<Time> {
        Ok(Time::MIN)
    }

    fn keys(&mut self, query: &str) -> Result<Vec<Key>> {
        self.0.prepare(query)?.query_and_then([], |row| row.number(0))?.collect()
    }

    fn integrity_problems(&mut self) -> Result<Vec<String>> {
        let lines: Vec<String> = self.all("PRAGMA integrity_check", &[], |row| row.text(0))?;
        Ok(lines.into_iter().filter(|line| line != "ok").collect())
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, parameter: Assign<'_>) -> rusqlite::Result<()> {
        match *self {
            Value::Null => parameter.assign_null(),
            Value::Number(number) => parameter.assign_int(number),
            Value::Text(text) => parameter.assign_transient_text(text),
            Value::Bytes(bytes) => parameter.assign_transient_blob(bytes),
            Value::Keys(keys) => parameter.assign_transient_text(json!(keys).to_string()),
            Value::Texts(all) => parameter.assign_transient_text(json!(all).to_string()),
        }
    }
}

impl Columns for Row<'_> {
    fn value(&self, column: usize) -> Result<Value<'_>> {
        Ok(match self.get_ref(column)? {
            ValueRef::Null | ValueRef::Real(_) => Value::Null,
            ValueRef::Integer(number) => Value::Number(number),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Value::Bytes(bytes),
        })
    }
}
