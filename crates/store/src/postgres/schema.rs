//! Checks or creates the tables.

use super::address::Address;
use super::connection::{Access, Connection};
use crate::StoreError;
use crate::backend::Result;
use crate::sql::{Columns, Sql};

const FORMAT_VERSION: i64 = 1;

/// Returns the connection that it used. Nothing is written to a schema that is refused.
pub(super) fn prepare(address: &Address, may_create: bool) -> Result<Connection> {
    let unusable =
        |cause| StoreError::Incompatible(format!("cannot use {address} as a store: {cause}"));
    let connection = Connection::open(address).and_then(|it| it.begin(Access::Write));
    let mut connection = connection.map_err(unusable)?;
    match check_or_create(&mut connection, &address.schema, may_create) {
        Ok(None) => connection.end(true).map(|()| connection),
        Ok(Some(problem)) => Err(unusable(problem)),
        Err(error) => Err(unusable(error.to_string())),
    }
}

/// Returns what is wrong with the schema, if anything is.
fn check_or_create(
    connection: &mut Connection,
    schema: &str,
    may_create: bool,
) -> Result<Option<String>> {
    let name = &[schema.into()];
    // Nodes that start together take turns.
    connection.change("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", name)?;
    let sql = "SELECT relname::text FROM pg_namespace n
               LEFT JOIN pg_class ON relnamespace = n.oid WHERE nspname::text = ?";
    let listed = connection.all(sql, name, |row| row.optional_text::<String>(0))?;
    if listed.iter().flatten().any(|table| table == "forkline_format") {
        let version = connection.one("SELECT version FROM forkline_format", &[], |it| it.number(0));
        let version: i64 = version?.unwrap_or_default();
        return Ok((version != FORMAT_VERSION).then(|| {
            format!("it has format {version}, from a newer forkline; this one reads format {FORMAT_VERSION}")
        }));
    }
    if listed.iter().any(Option::is_some) {
        return Ok(Some("the schema has another program's tables; name a new one".into()));
    }
    if !may_create {
        return Ok(Some("there is no store in it".into()));
    }
    // `IF NOT EXISTS` would need the right to create schemas even where this one exists.
    if listed.is_empty() {
        connection.execute(&format!("CREATE SCHEMA \"{schema}\""))?;
    }
    connection.execute(include_str!("schema.sql"))?;
    connection.change("INSERT INTO forkline_format VALUES (?)", &[FORMAT_VERSION.into()])?;
    Ok(None)
}
