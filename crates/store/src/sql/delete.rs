//! Deletes any number of snapshots in a few statements, since each is a round trip to a server.

use super::{Columns, Sql, Value};
use crate::backend::{Key, Result, SnapshotRow};

/// Keeps each statement short, however much is deleted.
const KEYS_AT_ONCE: usize = 1000;

/// The keys that `select` gives for the list `keys`.
fn select_keys(sql: &mut impl Sql, select: &'static str, keys: &[Key]) -> Result<Vec<Key>> {
    let mut found = Vec::new();
    for keys in keys.chunks(KEYS_AT_ONCE) {
        found.append(&mut sql.all(select, &[Value::Keys(keys)], |row| row.number(0))?);
    }
    Ok(found)
}

/// Runs `statement` for the list `keys`.
pub(crate) fn change_keys(sql: &mut impl Sql, statement: &'static str, keys: &[Key]) -> Result<()> {
    let change = |keys| sql.change(statement, &[Value::Keys(keys)]).map(drop);
    keys.chunks(KEYS_AT_ONCE).try_for_each(change)
}

pub(super) fn delete_snapshots(sql: &mut impl Sql, gone: &[SnapshotRow]) -> Result<()> {
    let keys = Vec::from_iter(gone.iter().map(|row| row.key));
    for statement in [
        "INSERT INTO reserved_ids (scope, id)
         SELECT scope, id FROM snapshots WHERE key IN (SELECT value FROM json_each(?))
         ON CONFLICT (scope, id) DO UPDATE SET stop_until = NULL",
        "DELETE FROM snapshots WHERE key IN (SELECT value FROM json_each(?))",
        "DELETE FROM runs WHERE snapshot IN (SELECT value FROM json_each(?))",
        "DELETE FROM shares WHERE snapshot IN (SELECT value FROM json_each(?))",
        "DELETE FROM picks WHERE chosen IN (SELECT value FROM json_each(?))",
        "DELETE FROM picks WHERE passed_over IN (SELECT value FROM json_each(?))",
    ] {
        change_keys(sql, statement, &keys)?;
    }

    let mut inputs = Vec::from_iter(gone.iter().map(|row| row.input));
    inputs.sort_unstable();
    inputs.dedup();
    let unused = "SELECT key FROM inputs WHERE key IN (SELECT value FROM json_each(?))
                  AND (SELECT 1 FROM snapshots WHERE input = inputs.key LIMIT 1) IS NULL";
    let inputs = select_keys(sql, unused, &inputs)?;

    // An index finds an entry's terms in its body, so the bodies go last.
    delete_entries(sql, &inputs, &keys)?;
    let statement = "DELETE FROM inputs WHERE key IN (SELECT value FROM json_each(?))";
    change_keys(sql, statement, &inputs)?;
    let statement = "DELETE FROM outputs WHERE snapshot IN (SELECT value FROM json_each(?))";
    change_keys(sql, statement, &keys)
}

fn delete_entries(sql: &mut impl Sql, inputs: &[Key], snapshots: &[Key]) -> Result<()> {
    let select = "SELECT key FROM search_entries WHERE input IN (SELECT value FROM json_each(?))";
    let mut entries = select_keys(sql, select, inputs)?;
    let select = "SELECT key FROM search_entries
                  WHERE snapshot IN (SELECT value FROM json_each(?))";
    entries.append(&mut select_keys(sql, select, snapshots)?);
    entries.sort_unstable();
    sql.remove(&entries)?;
    let statement = "DELETE FROM search_entries WHERE key IN (SELECT value FROM json_each(?))";
    change_keys(sql, statement, &entries)
}
