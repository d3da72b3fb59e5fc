//! Runs the shared SQL on a PostgreSQL connection.

use std::time::Duration;

use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Row, Statement};

use super::connection::{Access, Connection, PATIENCE, explain};
use crate::backend::{Key, Result, Time};
use crate::sql::{Columns, IN_LIST, Sql, Value};
use crate::{Scope, StoreError};

type Parameter<'a> = Box<dyn ToSql + Sync + 'a>;

impl Connection {
    fn prepare(&mut self, sql: &'static str, ending: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.get(sql) {
            return Ok(statement.clone());
        }
        let text = with_dollars(&sql.replace(IN_LIST, "= ANY(?)")) + ending;
        let statement = self.call(PATIENCE, async |client| client.prepare(&text).await)?;
        self.statements.insert(sql, statement.clone());
        Ok(statement)
    }

    fn query(&mut self, sql: &'static str, ending: &str, values: &[Value<'_>]) -> Result<Vec<Row>> {
        let statement = self.prepare(sql, ending)?;
        let params = parameters(&statement, values);
        self.call(PATIENCE, async |client| client.query(&statement, &borrowed(&params)).await)
    }

    fn time(&mut self, sql: &'static str) -> Result<Time> {
        only(self.query(sql, "", &[])?)
    }
}

impl Sql for Connection {
    type Row<'a> = Row;

    const HIDDEN_SNAPSHOTS: &'static str = "SELECT key FROM snapshots WHERE session = ? AND hidden";
    const FORGET_STOPS: &'static str = "DELETE FROM reserved_ids WHERE (scope, id) IN
        (SELECT scope, id FROM reserved_ids WHERE stop_until < ? FOR UPDATE SKIP LOCKED)";

    fn all<T>(
        &mut self,
        sql: &'static str,
        params: &[Value<'_>],
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.query(sql, "", params)?.iter().map(read).collect()
    }

    fn change(&mut self, sql: &'static str, values: &[Value<'_>]) -> Result<u64> {
        let statement = self.prepare(sql, "")?;
        let params = parameters(&statement, values);
        self.call(PATIENCE, async |client| client.execute(&statement, &borrowed(&params)).await)
    }

    fn insert(&mut self, sql: &'static str, params: &[Value<'_>]) -> Result<Key> {
        only(self.query(sql, " RETURNING key", params)?)
    }

    fn lock_scope(&mut self, scope: &Scope) -> Result<()> {
        if self.access == Access::Write && self.locked.as_ref() != Some(scope) {
            let names = [scope.owner.id().into(), (*scope.agent).into()];
            self.change("SELECT pg_advisory_xact_lock(scope_lock(?, ?))", &names)?;
            self.locked = Some(scope.clone());
        }
        Ok(())
    }

    fn lock_runs(&mut self, keys: &[Key]) -> Result<()> {
        let scopes = "SELECT pg_advisory_xact_lock(id) FROM (
            SELECT DISTINCT scope_lock(owner, agent) AS id
            FROM snapshots JOIN scopes ON scopes.key = scope
            WHERE snapshots.key = ANY(?) ORDER BY id) locks";
        let runs = "SELECT FROM runs WHERE snapshot = ANY(?) ORDER BY snapshot FOR UPDATE";
        for sql in [scopes, runs] {
            let statement = self.prepare(sql, "")?;
            self.call(PATIENCE, async |client| client.execute(&statement, &[&keys]).await)?;
        }
        Ok(())
    }

    fn now(&mut self, _: fn() -> Time) -> Result<Time> {
        self.time("SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint")
    }

    fn up_since(&mut self) -> Result<Time> {
        self.time("SELECT (extract(epoch FROM pg_postmaster_start_time()) * 1000)::bigint")
    }

    fn keys(&mut self, query: &str) -> Result<Vec<Key>> {
        // A check reads whole tables, for as long as that takes.
        self.execute("SET LOCAL enable_seqscan = on; SET LOCAL enable_hashjoin = on")?;
        let rows = self.call(Duration::MAX, async |client| client.query(query, &[]).await)?;
        rows.iter().map(|row| row.number(0)).collect()
    }

    fn integrity_problems(&mut self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

impl Columns for Row {
    fn value(&self, column: usize) -> Result<Value<'_>> {
        let value = match *self.columns()[column].type_() {
            Type::BOOL => self.try_get::<_, Option<bool>>(column).map(Value::from),
            Type::INT8 => self.try_get::<_, Option<i64>>(column).map(Value::from),
            Type::TEXT => self.try_get(column).map(|it: Option<&str>| it.map(str::as_bytes).into()),
            _ => self.try_get::<_, Option<&[u8]>>(column).map(Value::from),
        };
        value.map_err(|cause| StoreError::Unavailable(explain(&cause).into()))
    }
}

fn only(rows: Vec<Row>) -> Result<i64> {
    rows.first().ok_or_else(|| StoreError::Unavailable("a row is missing".into()))?.number(0)
}

/// Each value as the type that the statement wants there.
fn parameters<'a>(statement: &Statement, values: &[Value<'a>]) -> Vec<Parameter<'a>> {
    let convert = |(value, wanted): (&Value<'a>, &Type)| -> Parameter<'a> {
        match (*value, wanted) {
            (Value::Null, &Type::INT8) => Box::new(None::<i64>),
            (Value::Null, _) => Box::new(None::<&[u8]>),
            (Value::Number(flag), &Type::BOOL) => Box::new(flag != 0),
            (Value::Number(number), _) => Box::new(number),
            (Value::Text(text), &Type::TEXT) => Box::new(text),
            (Value::Text(text), _) => Box::new(text.as_bytes()),
            (Value::Bytes(bytes), _) => Box::new(bytes),
            (Value::Keys(keys), _) => Box::new(keys),
            (Value::Texts(all), _) => Box::new(Vec::from_iter(all.iter().map(|it| it.as_bytes()))),
        }
    };
    values.iter().zip(statement.params()).map(convert).collect()
}

fn borrowed<'a>(params: &'a [Parameter<'_>]) -> Vec<&'a (dyn ToSql + Sync)> {
    params.iter().map(|param| &**param as _).collect()
}

/// Turns `?1` into `$1`, and each bare `?` into the number of its place.
fn with_dollars(sql: &str) -> String {
    let mark = |(place, rest): (usize, &str)| match place {
        0 => rest.to_owned(),
        _ if rest.starts_with(|next: char| next.is_ascii_digit()) => format!("${rest}"),
        _ => format!("${place}{rest}"),
    };
    sql.split('?').enumerate().map(mark).collect()
}
