//! The SQL behind each row operation.

use forkline_protocol::{SessionId, SnapshotId};
use rusqlite::{Connection, OptionalExtension, Params, Row, params};

use crate::Scope;
use crate::backend::{
    ContentRow, InputRow, Key, NodeRow, OutputRow, Reservation, Result, Rows, SessionRow,
    SnapshotRow, Time,
};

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

type Reader<T> = fn(&Row<'_>) -> rusqlite::Result<T>;

pub(super) struct SqliteRows<'a>(pub(super) &'a Connection);

impl SqliteRows<'_> {
    fn one<T>(&self, sql: &str, params: impl Params, read: Reader<T>) -> Result<Option<T>> {
        Ok(self.0.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    fn all<T>(&self, sql: &str, params: impl Params, read: Reader<T>) -> Result<Vec<T>> {
        Ok(self.0.prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
    }

    fn change(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }

    fn insert(&self, sql: &str, params: impl Params) -> Result<Key> {
        Ok(self.0.prepare_cached(sql)?.insert(params)?)
    }
}

fn first<T: rusqlite::types::FromSql>(row: &Row<'_>) -> rusqlite::Result<T> {
    row.get(0)
}

fn text<T: for<'a> From<&'a str>>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    Ok(row.get_ref(column)?.as_str()?.into())
}

fn session_row(row: &Row<'_>) -> rusqlite::Result<SessionRow> {
    Ok(SessionRow {
        key: row.get(0)?,
        id: text(row, 1)?,
        title: row.get(2)?,
        renamed: row.get(3)?,
        head: row.get(4)?,
        counter: row.get(5)?,
        created_at: row.get(6)?,
        updated_at: row.get(7)?,
    })
}

fn snapshot_row(row: &Row<'_>) -> rusqlite::Result<SnapshotRow> {
    Ok(SnapshotRow {
        key: row.get(0)?,
        id: text(row, 1)?,
        session: row.get(2)?,
        parent: row.get(3)?,
        input: row.get(4)?,
        order: row.get(5)?,
        depth: row.get(6)?,
        fan: row.get(7)?,
        picked: row.get(8)?,
        hidden: row.get(9)?,
        status: text(row, 10)?,
        origin: text(row, 11)?,
        request_hash: row.get(12)?,
        created_at: row.get(13)?,
        updated_at: row.get(14)?,
    })
}

fn node_row(row: &Row<'_>) -> rusqlite::Result<NodeRow> {
    Ok(NodeRow {
        row: snapshot_row(row)?,
        model: row.get(SNAPSHOT_COLUMNS)?,
        preview: row.get(SNAPSHOT_COLUMNS + 1)?,
        question: row.get(SNAPSHOT_COLUMNS + 2)?,
    })
}

fn content_row(row: &Row<'_>) -> rusqlite::Result<ContentRow> {
    // A body that is missing or of another type is damage, which decoding reports with its id.
    let body =
        |column| Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_bytes().unwrap_or(&[]).to_vec());
    Ok(ContentRow {
        row: snapshot_row(row)?,
        session_id: text(row, SNAPSHOT_COLUMNS)?,
        parent_id: row.get::<_, Option<String>>(SNAPSHOT_COLUMNS + 1)?.map(SnapshotId::from),
        input: body(SNAPSHOT_COLUMNS + 2)?,
        output: body(SNAPSHOT_COLUMNS + 3)?,
    })
}

impl Rows for SqliteRows<'_> {
    fn scope(&mut self, scope: &Scope) -> Result<Option<Key>> {
        let sql = "SELECT key FROM scopes WHERE owner = ? AND agent = ?";
        self.one(sql, [scope.owner.id(), &scope.agent], first)
    }

    fn insert_scope(&mut self, scope: &Scope) -> Result<Key> {
        self.insert(
            "INSERT INTO scopes (owner, agent) VALUES (?, ?)",
            [scope.owner.id(), &scope.agent],
        )
    }

    fn session(&mut self, key: Key) -> Result<SessionRow> {
        let session = self.one(select_sessions!("WHERE key = ?"), [key], session_row)?;
        Ok(session.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    fn session_by_id(&mut self, scope: Key, id: &SessionId) -> Result<Option<SessionRow>> {
        self.one(select_sessions!("WHERE scope = ? AND id = ?"), (scope, &**id), session_row)
    }

    fn sessions(&mut self, scope: Key, before: (Time, Key), limit: u32) -> Result<Vec<SessionRow>> {
        let sql = select_sessions!(
            "WHERE scope = ? AND (updated_at, key) < (?, ?) ORDER BY updated_at DESC, key DESC LIMIT ?"
        );
        self.all(sql, (scope, before.0, before.1, limit), session_row)
    }

    fn insert_session(&mut self, scope: Key, session: &SessionRow) -> Result<Key> {
        let SessionRow { id, title, renamed, head, counter, created_at, updated_at, .. } = session;
        self.insert(
            "INSERT INTO sessions (scope, id, title, renamed, head, counter, created_at, updated_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (scope, &**id, title, renamed, head, counter, created_at, updated_at),
        )
    }

    fn update_session(&mut self, session: &SessionRow) -> Result<()> {
        let SessionRow { key, title, renamed, head, counter, updated_at, .. } = session;
        let sql =
            "UPDATE sessions SET title = ?, renamed = ?, head = ?, counter = ?, updated_at = ?
                   WHERE key = ?";
        self.change(sql, (title, renamed, head, counter, updated_at, key)).map(drop)
    }

    fn delete_session(&mut self, key: Key) -> Result<()> {
        self.change("DELETE FROM sessions WHERE key = ?", [key]).map(drop)
    }

    fn input_by_hash(&mut self, session: Key, hash: &[u8; 16]) -> Result<Option<Key>> {
        self.one("SELECT key FROM inputs WHERE session = ? AND hash = ?", (session, hash), first)
    }

    fn insert_input(&mut self, session: Key, input: &InputRow) -> Result<Key> {
        let sql = "INSERT INTO inputs (session, hash, preview, body) VALUES (?, ?, ?, ?)";
        self.insert(sql, (session, &input.hash, &input.preview, &input.body))
    }

    fn delete_input(&mut self, key: Key) -> Result<()> {
        self.change("DELETE FROM inputs WHERE key = ?", [key]).map(drop)
    }

    fn snapshot(&mut self, key: Key) -> Result<Option<SnapshotRow>> {
        self.one(select_snapshots!("FROM snapshots s WHERE key = ?"), [key], snapshot_row)
    }

    fn snapshot_by_id(&mut self, scope: Key, id: &SnapshotId) -> Result<Option<SnapshotRow>> {
        let sql = select_snapshots!("FROM snapshots s WHERE scope = ? AND id = ?");
        self.one(sql, (scope, &**id), snapshot_row)
    }

    fn fan(&mut self, session: Key, fan: u32) -> Result<Vec<SnapshotRow>> {
        let sql = select_snapshots!("FROM snapshots s WHERE session = ? AND fan = ?");
        self.all(sql, (session, fan), snapshot_row)
    }

    fn session_nodes(&mut self, session: Key) -> Result<Vec<NodeRow>> {
        self.all(select_nodes!("s.session = ?"), [session], node_row)
    }

    fn child_nodes(&mut self, session: Key, parent: Option<Key>) -> Result<Vec<NodeRow>> {
        self.all(select_nodes!("s.session = ? AND s.parent IS ?"), (session, parent), node_row)
    }

    fn count_children(&mut self, session: Key, parent: Key) -> Result<u32> {
        let sql = "SELECT count(*) FROM (SELECT 1 FROM snapshots WHERE session = ? AND parent = ? LIMIT 2)";
        Ok(self.one(sql, [session, parent], first)?.unwrap_or_default())
    }

    fn has_variant(&mut self, session: Key, parent: Option<Key>, input: Key) -> Result<bool> {
        let sql =
            "SELECT key FROM snapshots WHERE session = ? AND parent IS ? AND input = ? LIMIT 1";
        Ok(self.one(sql, (session, parent, input), first::<Key>)?.is_some())
    }

    fn hidden_snapshots(&mut self, session: Key) -> Result<Vec<Key>> {
        let sql =
            "SELECT key FROM snapshots INDEXED BY hidden_snapshots WHERE session = ? AND hidden";
        self.all(sql, [session], first)
    }

    fn contents_upwards(&mut self, key: Key, limit: u32) -> Result<Vec<ContentRow>> {
        let sql = concat!(
            "WITH RECURSIVE chain (key) AS (
                SELECT ?1 UNION ALL
                SELECT parent FROM snapshots JOIN chain USING (key) WHERE parent IS NOT NULL LIMIT ?2
             ) ",
            select_snapshots!(
                ", sessions.id, p.id, i.body, coalesce(o.body, r.saved)
                 FROM chain
                 CROSS JOIN snapshots s ON s.key = chain.key
                 CROSS JOIN sessions ON sessions.key = s.session
                 LEFT JOIN snapshots p ON p.key = s.parent
                 LEFT JOIN inputs i ON i.key = s.input
                 LEFT JOIN outputs o ON o.snapshot = s.key
                 LEFT JOIN runs r ON r.snapshot = s.key"
            )
        );
        let mut contents = self.all(sql, (key, limit), content_row)?;
        contents.sort_unstable_by_key(|content| std::cmp::Reverse(content.row.depth));
        Ok(contents)
    }

    fn insert_snapshot(
        &mut self,
        scope: Key,
        row: &SnapshotRow,
        model: Option<&str>,
    ) -> Result<Key> {
        self.insert(
            "INSERT INTO snapshots (scope, id, session, parent, input, ordinal, depth, fan, status,
                                    origin, model, request_hash, created_at, updated_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                scope,
                &*row.id,
                row.session,
                row.parent,
                row.input,
                row.order,
                row.depth,
                row.fan,
                row.status.as_str(),
                row.origin.as_str(),
                model,
                row.request_hash,
                row.created_at,
                row.updated_at,
            ],
        )
    }

    fn settle_snapshot(&mut self, key: Key, output: &OutputRow, now: Time) -> Result<bool> {
        let sql =
            "UPDATE snapshots SET status = ?, updated_at = ? WHERE key = ? AND status = 'pending'";
        let was_pending = self.change(sql, (output.status.as_str(), now, key))? == 1;
        if was_pending {
            let sql = "INSERT INTO outputs (snapshot, preview, body) VALUES (?, ?, ?)";
            self.change(sql, (key, &output.preview, &output.body))?;
            self.change("DELETE FROM runs WHERE snapshot = ?", [key])?;
        }
        Ok(was_pending)
    }

    fn set_hidden(&mut self, key: Key, hidden: bool) -> Result<()> {
        self.change("UPDATE snapshots SET hidden = ? WHERE key = ?", (hidden, key)).map(drop)
    }

    fn delete_snapshot(&mut self, key: Key) -> Result<()> {
        let statements = [
            "DELETE FROM snapshots WHERE key = ?",
            "DELETE FROM outputs WHERE snapshot = ?",
            "DELETE FROM runs WHERE snapshot = ?",
            "DELETE FROM picks WHERE chosen = ?1 OR passed_over = ?1",
        ];
        statements.into_iter().try_for_each(|sql| self.change(sql, [key]).map(drop))
    }

    fn insert_pick(&mut self, chosen: Key, order: u32, passed_over: &[Key]) -> Result<()> {
        self.change("UPDATE snapshots SET picked = ? WHERE key = ?", (order, chosen))?;
        let sql = "INSERT INTO picks (chosen, ordinal, passed_over) VALUES (?, ?, ?)";
        passed_over.iter().try_for_each(|other| self.change(sql, (chosen, order, other)).map(drop))
    }

    fn insert_run(&mut self, key: Key, node: &str, lease_until: Time, saved: &[u8]) -> Result<()> {
        let sql = "INSERT INTO runs (snapshot, node, lease_until, saved) VALUES (?, ?, ?, ?)";
        self.change(sql, (key, node, lease_until, saved)).map(drop)
    }

    fn renew_run(
        &mut self,
        key: Key,
        lease_until: Time,
        saved: Option<&[u8]>,
    ) -> Result<Option<bool>> {
        let sql = "UPDATE runs SET lease_until = ?, saved = coalesce(?, saved) WHERE snapshot = ?
                   RETURNING stop";
        self.one(sql, (lease_until, saved, key), first)
    }

    fn flag_stop(&mut self, key: Key) -> Result<()> {
        self.change("UPDATE runs SET stop = 1 WHERE snapshot = ?", [key]).map(drop)
    }

    fn lease(&mut self, key: Key) -> Result<Option<Time>> {
        self.one("SELECT lease_until FROM runs WHERE snapshot = ?", [key], first)
    }

    fn lapsed_runs(&mut self, now: Time) -> Result<Vec<Key>> {
        self.all("SELECT snapshot FROM runs WHERE lease_until < ?", [now], first)
    }

    fn reservation(&mut self, scope: Key, id: &SnapshotId) -> Result<Option<Reservation>> {
        let sql = "SELECT stop_until FROM reserved_ids WHERE scope = ? AND id = ?";
        let stop_until = self.one(sql, (scope, &**id), first::<Option<Time>>)?;
        Ok(stop_until.map(|until| until.map_or(Reservation::Deleted, Reservation::Stopped)))
    }

    fn reserve(&mut self, scope: Key, id: &SnapshotId, reservation: Reservation) -> Result<()> {
        let stop_until = match reservation {
            Reservation::Deleted => None,
            Reservation::Stopped(until) => Some(until),
        };
        let sql = "INSERT OR REPLACE INTO reserved_ids (scope, id, stop_until) VALUES (?, ?, ?)";
        self.change(sql, (scope, &**id, stop_until)).map(drop)
    }

    fn forget_stops(&mut self, now: Time) -> Result<()> {
        self.change("DELETE FROM reserved_ids WHERE stop_until < ?", [now]).map(drop)
    }
}
