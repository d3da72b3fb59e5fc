//! Verifies every invariant that a store can show.

use std::sync::Arc;

use crate::backend::{InputRow, Key, Result, Rows, SnapshotRow};
use crate::{Content, Store, StoreError};

/// How many snapshots are read at once, which bounds the memory that a check takes.
const BATCH: u32 = 500;

/// What is wrong with a snapshot `s`, and the condition that shows it. Plain SQL, for any backend.
const SNAPSHOT_RULES: &[(&str, &str)] = &[
    (
        "its session is missing, or in another scope",
        "NOT EXISTS (SELECT 1 FROM sessions x WHERE x.key = s.session AND x.scope = s.scope)",
    ),
    (
        "its order or pick is past its session's counter",
        "EXISTS (SELECT 1 FROM sessions x
                 WHERE x.key = s.session AND (s.ordinal > x.counter OR s.picked > x.counter))",
    ),
    (
        "it shares its order with another snapshot",
        "(s.session, s.ordinal) IN
            (SELECT session, ordinal FROM snapshots GROUP BY session, ordinal HAVING count(*) > 1)",
    ),
    ("it is a root, but has a depth", "s.parent IS NULL AND s.depth <> 0"),
    (
        "its parent is not an earlier snapshot, one level up in its session, that can be continued",
        "s.parent IS NOT NULL AND NOT EXISTS (
            SELECT 1 FROM snapshots p
            WHERE p.key = s.parent AND p.session = s.session AND p.depth = s.depth - 1
              AND p.ordinal < s.ordinal AND p.status IN ('completed', 'aborted'))",
    ),
    (
        "its input is missing, or of another session",
        "NOT EXISTS (SELECT 1 FROM inputs i WHERE i.key = s.input AND i.session = s.session)",
    ),
    (
        "it must have a run if it is pending, and otherwise none",
        "(s.status = 'pending') <> EXISTS (SELECT 1 FROM runs r WHERE r.snapshot = s.key)",
    ),
    (
        "it must have an output if it is settled, and otherwise none",
        "(s.status = 'pending') = EXISTS (SELECT 1 FROM outputs o WHERE o.snapshot = s.key)",
    ),
    (
        "it is hidden, but is a head, a leaf or a fork point",
        "s.hidden AND (
            EXISTS (SELECT 1 FROM sessions x WHERE x.key = s.session AND x.head = s.key)
            OR (SELECT count(*) FROM snapshots c WHERE c.session = s.session AND c.parent = s.key) <> 1)",
    ),
    (
        "its id is marked as deleted",
        "EXISTS (SELECT 1 FROM reserved_ids r
                 WHERE r.scope = s.scope AND r.id = s.id AND r.stop_until IS NULL)",
    ),
];

/// What is wrong with another kind of row, and the query for the keys of such rows.
const ROW_RULES: &[(&str, &str)] = &[
    (
        "a session's head is not one of its snapshots",
        "SELECT key FROM sessions x
         WHERE NOT EXISTS (SELECT 1 FROM snapshots s WHERE s.key = x.head AND s.session = x.key)",
    ),
    (
        "a session has no owner",
        "SELECT key FROM sessions x WHERE NOT EXISTS (SELECT 1 FROM scopes c WHERE c.key = x.scope)",
    ),
    ("an input is used by no snapshot", "SELECT key FROM inputs EXCEPT SELECT input FROM snapshots"),
    ("an output has no snapshot", "SELECT snapshot FROM outputs EXCEPT SELECT key FROM snapshots"),
    ("a run has no snapshot", "SELECT snapshot FROM runs EXCEPT SELECT key FROM snapshots"),
    (
        "a pick is not between two variants",
        "SELECT chosen FROM picks p WHERE NOT EXISTS (
            SELECT 1 FROM snapshots a, snapshots b
            WHERE a.key = p.chosen AND b.key = p.passed_over AND a.input = b.input
              AND coalesce(a.parent, 0) = coalesce(b.parent, 0))",
    ),
    (
        "a share is not of its owner's snapshot",
        "SELECT snapshot FROM shares h
         WHERE NOT EXISTS (SELECT 1 FROM snapshots s WHERE s.key = h.snapshot AND s.scope = h.scope)",
    ),
    (
        "an input has no search entry in its scope",
        "SELECT i.key FROM inputs i JOIN sessions x ON x.key = i.session WHERE NOT EXISTS
            (SELECT 1 FROM search_entries e WHERE e.input = i.key AND e.scope = x.scope)",
    ),
    (
        "an output has no search entry in its scope",
        "SELECT s.key FROM outputs o JOIN snapshots s ON s.key = o.snapshot WHERE NOT EXISTS
            (SELECT 1 FROM search_entries e WHERE e.snapshot = s.key AND e.scope = s.scope)",
    ),
    (
        "a search entry is of no input or output",
        "SELECT key FROM search_entries e
         WHERE NOT EXISTS (SELECT 1 FROM inputs i WHERE i.key = e.input)
           AND NOT EXISTS (SELECT 1 FROM outputs o WHERE o.snapshot = e.snapshot)",
    ),
];

/// What [`Store::check`] found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CheckReport {
    /// How many snapshots were read.
    pub snapshots: usize,
    /// A line for each thing that is wrong.
    pub problems: Vec<String>,
}

impl Store {
    /// Verifies the database, the links between its rows, and every record. It changes nothing,
    /// and may run while the store is in use.
    pub async fn check(&self) -> Result<CheckReport> {
        let mut report = CheckReport { snapshots: 0, problems: self.read(broken_links).await? };
        // A history can be followed only if its links hold; a cycle would never end.
        let follows_links = report.problems.is_empty();
        let mut after = 0;
        loop {
            let next =
                format!("SELECT key FROM snapshots WHERE key > {after} ORDER BY key LIMIT {BATCH}");
            let keys = self.read(move |rows: &mut dyn Rows| rows.keys(&next)).await?;
            let Some(&last) = keys.last() else { return Ok(report) };
            after = last;
            for key in keys {
                report.snapshots += 1;
                match self.check_record(key, follows_links).await {
                    Err(error @ StoreError::Damaged(..)) => report.note(&error),
                    // It was deleted while the check ran.
                    Err(StoreError::NotFound(_)) => {}
                    other => other?,
                }
            }
        }
    }

    async fn check_record(&self, key: Key, follows_links: bool) -> Result<()> {
        let read = move |rows: &mut dyn Rows| {
            let Some(stored) = rows.contents_upwards(key, 1)?.pop() else { return Ok(None) };
            let row: SnapshotRow = stored.row.clone();
            let content = Content::decode(stored)?;
            let problem = if content.output.status() != row.status {
                "its status is not that of its output"
            } else if rows.input_by_hash(row.session, &InputRow::of(&content.input).0.hash)?
                != Some(row.input)
            {
                "its input is not stored under its own hash"
            } else {
                return Ok(Some(Arc::new(content)));
            };
            Err(StoreError::Damaged(row.id, problem.into()))
        };
        let Some(content) = self.read(read).await?.filter(|_| follows_links) else { return Ok(()) };
        if content.output.changes_side_state() {
            self.conversation(&content).await?;
        }
        let dropped = content.output.dropped as usize;
        if dropped > 0 && dropped > self.conversation_before(&content).await?.messages.len() {
            let problem = "it drops more messages than its parent has";
            return Err(StoreError::Damaged(content.id.clone(), problem.into()));
        }
        Ok(())
    }
}

impl CheckReport {
    /// A damaged record is met again by each history that passes through it, and reported once.
    fn note(&mut self, error: &StoreError) {
        let cause = std::error::Error::source(error).map(ToString::to_string).unwrap_or_default();
        let problem = format!("{error}: {cause}");
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }
}

fn broken_links(rows: &mut dyn Rows) -> Result<Vec<String>> {
    let mut problems = rows.integrity_problems()?;
    for (problem, condition) in SNAPSHOT_RULES {
        for key in rows.keys(&format!("SELECT s.key FROM snapshots s WHERE {condition}"))? {
            problems
                .extend(rows.snapshot(key)?.map(|row| format!("snapshot '{}': {problem}", row.id)));
        }
    }
    let entries = "SELECT key FROM search_entries";
    let indexed = format!("SELECT * FROM ({}) held", rows.indexed_entries_query());
    let (lacking, stray) =
        (format!("{entries} EXCEPT {indexed}"), format!("{indexed} EXCEPT {entries}"));
    let index_rules = [
        ("the search index lacks an entry", &*lacking),
        ("the search index has words of no entry", &*stray),
    ];
    for (problem, query) in ROW_RULES.iter().chain(&index_rules) {
        problems.extend(rows.keys(query)?.into_iter().map(|key| format!("{problem} (row {key})")));
    }
    Ok(problems)
}
