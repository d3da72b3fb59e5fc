//! The columns of each kind of row, and how they are read.

use super::Columns;
use crate::backend::{ContentRow, NodeRow, Result, SessionRow, ShareRow, SnapshotRow};

macro_rules! select_sessions {
    ($rest:literal) => {
        concat!(
            "SELECT key, id, title, renamed, head, counter, created_at, updated_at FROM sessions ",
            $rest
        )
    };
}

/// The columns of a [`SnapshotRow`] from `snapshots s`, then the rest of the statement.
macro_rules! select_snapshots {
    ($($rest:literal),+) => {
        concat!(
            "SELECT s.key, s.id, s.session, s.parent, s.input, s.ordinal, s.depth, s.fan, s.picked,
                    s.hidden, s.status, s.origin, s.request_hash, s.created_at, s.updated_at ",
            $($rest),+
        )
    };
}

const SNAPSHOT_COLUMNS: usize = 15;

macro_rules! select_nodes {
    ($condition:literal) => {
        select_snapshots!(
            ", s.model, coalesce(o.preview, ''), coalesce(i.preview, '')
             FROM snapshots s
             LEFT JOIN inputs i ON i.key = s.input
             LEFT JOIN outputs o ON o.snapshot = s.key WHERE ",
            $condition
        )
    };
}

macro_rules! select_contents {
    ($from:literal, $condition:literal) => {
        select_snapshots!(
            ", sessions.id, p.id, i.body, coalesce(o.body, r.saved) FROM ",
            $from,
            " CROSS JOIN sessions
             LEFT JOIN snapshots p ON p.key = s.parent
             LEFT JOIN inputs i ON i.key = s.input
             LEFT JOIN outputs o ON o.snapshot = s.key
             LEFT JOIN runs r ON r.snapshot = s.key
             WHERE sessions.key = s.session AND ",
            $condition
        )
    };
}

pub(super) use {select_contents, select_nodes, select_sessions, select_snapshots};

pub(super) fn session_row(row: &impl Columns) -> Result<SessionRow> {
    Ok(SessionRow {
        key: row.number(0)?,
        id: row.text(1)?,
        title: row.text(2)?,
        renamed: row.flag(3)?,
        head: row.number(4)?,
        counter: row.number(5)?,
        created_at: row.number(6)?,
        updated_at: row.number(7)?,
    })
}

pub(super) fn snapshot_row(row: &impl Columns) -> Result<SnapshotRow> {
    Ok(SnapshotRow {
        key: row.number(0)?,
        id: row.text(1)?,
        session: row.number(2)?,
        parent: row.optional_number(3)?,
        input: row.number(4)?,
        order: row.number(5)?,
        depth: row.number(6)?,
        fan: row.optional_number(7)?,
        picked: row.optional_number(8)?,
        hidden: row.flag(9)?,
        status: row.text(10)?,
        origin: row.text(11)?,
        request_hash: row.number(12)?,
        created_at: row.number(13)?,
        updated_at: row.number(14)?,
    })
}

pub(super) fn node_row(row: &impl Columns) -> Result<NodeRow> {
    Ok(NodeRow {
        row: snapshot_row(row)?,
        model: row.optional_text(SNAPSHOT_COLUMNS)?,
        preview: row.text(SNAPSHOT_COLUMNS + 1)?,
        question: row.text(SNAPSHOT_COLUMNS + 2)?,
    })
}

pub(super) fn content_row(row: &impl Columns) -> Result<ContentRow> {
    Ok(ContentRow {
        row: snapshot_row(row)?,
        session_id: row.text(SNAPSHOT_COLUMNS)?,
        parent_id: row.optional_text(SNAPSHOT_COLUMNS + 1)?,
        input: row.body(SNAPSHOT_COLUMNS + 2)?,
        output: row.body(SNAPSHOT_COLUMNS + 3)?,
    })
}

pub(super) fn share_row(row: &impl Columns) -> Result<ShareRow> {
    Ok(ShareRow {
        token: row.text(0)?,
        scope: row.number(1)?,
        snapshot: row.number(2)?,
        created_at: row.number(3)?,
    })
}
