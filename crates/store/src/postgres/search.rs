//! The full-text index on `tsvector` and GIN. Its terms bypass PostgreSQL's parsers.

use std::collections::BTreeSet;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::connection::Connection;
use crate::backend::{Key, Result};
use crate::search::{EntryRow, Source, Term, term_prefix};
use crate::sql::{Columns, Sql, TextIndex, Value, change_keys};

/// A `tsvector` holds 1 MB, so an entry with more terms than this takes several rows.
const TERMS_PER_ROW: usize = 5000;

/// Marks each row of such an entry. No word gives this term.
const SPLIT: &str = "SPLIT";

impl TextIndex for Connection {
    const INDEXED_ENTRIES: &'static str = "SELECT entry FROM search_index";

    fn add(&mut self, key: Key, scope: Key, source: Source, body: &[u8]) -> Result<()> {
        let (prefix, mut terms) = (term_prefix(scope), BTreeSet::new());
        let entry = EntryRow { key, scope, source, body: body.to_vec() };
        entry.visit_terms(|term| _ = terms.insert(lexeme(&prefix, term)));
        let terms = Vec::from_iter(terms);
        let mut rows: Vec<String> = terms.chunks(TERMS_PER_ROW).map(|row| row.join(" ")).collect();
        match rows.len() {
            0 => rows.push(String::new()),
            1 => {}
            _ => rows.iter_mut().for_each(|row| row.extend([" ", &prefix, SPLIT])),
        }
        let sql = "INSERT INTO search_index (entry, terms)
                   VALUES (?, array_to_tsvector(string_to_array(?, ' ')))";
        rows.iter().try_for_each(|row| self.change(sql, &[key.into(), Value::Text(row)]).map(drop))
    }

    fn remove(&mut self, keys: &[Key]) -> Result<()> {
        let sql = "DELETE FROM search_index WHERE entry IN (SELECT value FROM json_each(?))";
        change_keys(self, sql, keys)
    }

    fn look_up(&mut self, scope: Key, terms: &[Term], newest: Key, limit: u32) -> Result<Vec<Key>> {
        let prefix = term_prefix(scope);
        let quote = |Term { text, is_prefix }: &Term| {
            format!("'{}'{}", lexeme(&prefix, text), if *is_prefix { ":*" } else { "" })
        };
        let terms: Vec<String> = terms.iter().map(quote).collect();
        let Some(first) = terms.first() else { return Ok(Vec::new()) };
        // The terms of a split entry may be in different rows, so one is all that can be asked for.
        let query = format!("{} | '{prefix}{SPLIT}' & {first}", terms.join(" & "));
        // Materialised, or the planner may walk every owner's entries in order instead.
        let sql = "WITH found AS MATERIALIZED
                       (SELECT entry FROM search_index WHERE terms @@ CAST(? AS text)::tsquery)
                   SELECT DISTINCT entry FROM found WHERE entry <= ? ORDER BY entry DESC LIMIT ?";
        self.all(sql, &[Value::Text(&query), newest.into(), limit.into()], |row| row.number(0))
    }
}

/// In ASCII, which a database of any encoding can hold.
fn lexeme(prefix: &str, term: &str) -> String {
    format!("{prefix}{}", utf8_percent_encode(term, NON_ALPHANUMERIC))
}
