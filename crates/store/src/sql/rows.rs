//! The SQL behind each row operation.

use forkline_protocol::{SessionId, SnapshotId};

use super::delete::delete_snapshots;
use super::read::{
    content_row, node_row, select_contents, select_nodes, select_sessions, select_snapshots,
    session_row, share_row, snapshot_row,
};
use super::search::enter;
use super::{Columns, Sql, Value};
use crate::backend::{
    ContentRow, InputRow, Key, NodeRow, OutputRow, PickRow, Reservation, Result, Rows, SessionRow,
    ShareRow, SnapshotRow, Time,
};
use crate::search::Source;
use crate::{Owner, Scope, StoreError};

macro_rules! params {
    ($($value:expr),*) => { &[$(Value::from($value)),*] };
}

fn texts(ids: &[SnapshotId]) -> Vec<&str> {
    ids.iter().map(|id| &**id).collect()
}

impl<S: Sql> Rows for S {
    fn scope(&mut self, scope: &Scope) -> Result<Option<Key>> {
        self.lock_scope(scope)?;
        let sql = "SELECT key FROM scopes WHERE owner = ? AND agent = ?";
        self.one(sql, params![scope.owner.id(), &*scope.agent], |row| row.number(0))
    }

    fn scopes(&mut self) -> Result<Vec<Scope>> {
        self.all("SELECT owner, agent FROM scopes ORDER BY key", params![], |row| {
            let (owner, agent): (String, String) = (row.text(0)?, row.text(1)?);
            Ok(Scope { owner: Owner::new(&owner), agent: agent.into() })
        })
    }

    fn insert_scope(&mut self, scope: &Scope) -> Result<Key> {
        let sql = "INSERT INTO scopes (owner, agent) VALUES (?, ?)";
        self.insert(sql, params![scope.owner.id(), &*scope.agent])
    }

    fn session(&mut self, key: Key) -> Result<SessionRow> {
        let session =
            self.one(select_sessions!("WHERE key = ?"), params![key], |row| session_row(row))?;
        session.ok_or_else(|| StoreError::Unavailable("a snapshot's session is missing".into()))
    }

    fn session_by_id(&mut self, scope: Key, id: &SessionId) -> Result<Option<SessionRow>> {
        let sql = select_sessions!("WHERE scope = ? AND id = ?");
        self.one(sql, params![scope, &**id], |row| session_row(row))
    }

    fn sessions(&mut self, scope: Key, before: (Time, Key), limit: u32) -> Result<Vec<SessionRow>> {
        let sql = select_sessions!(
            "WHERE scope = ? AND (updated_at, key) < (?, ?) ORDER BY updated_at DESC, key DESC LIMIT ?"
        );
        self.all(sql, params![scope, before.0, before.1, limit], |row| session_row(row))
    }

    fn session_ids(&mut self, scope: Key) -> Result<Vec<SessionId>> {
        let sql = "SELECT id FROM sessions WHERE scope = ? ORDER BY key";
        self.all(sql, params![scope], |row| row.text(0))
    }

    fn insert_session(&mut self, scope: Key, session: &SessionRow) -> Result<Key> {
        let SessionRow { renamed, head, counter, created_at, updated_at, .. } = *session;
        let (id, title) = (&*session.id, &*session.title);
        self.insert(
            "INSERT INTO sessions (scope, id, title, renamed, head, counter, created_at, updated_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            params![scope, id, title, renamed, head, counter, created_at, updated_at],
        )
    }

    fn update_session(&mut self, session: &SessionRow) -> Result<()> {
        let SessionRow { key, renamed, head, counter, updated_at, .. } = *session;
        let sql = "UPDATE sessions
                   SET title = ?, renamed = ?, head = ?, counter = ?, updated_at = ? WHERE key = ?";
        let params = params![&*session.title, renamed, head, counter, updated_at, key];
        self.change(sql, params).map(drop)
    }

    fn delete_session(&mut self, key: Key) -> Result<()> {
        self.change("DELETE FROM sessions WHERE key = ?", params![key]).map(drop)
    }

    fn input_by_hash(&mut self, session: Key, hash: &[u8; 16]) -> Result<Option<Key>> {
        let sql = "SELECT key FROM inputs WHERE session = ? AND hash = ?";
        self.one(sql, params![session, &hash[..]], |row| row.number(0))
    }

    fn insert_input(&mut self, scope: Key, session: Key, input: &InputRow) -> Result<Key> {
        let sql = "INSERT INTO inputs (session, hash, preview, body) VALUES (?, ?, ?, ?)";
        let params = params![session, &input.hash[..], &*input.preview, &*input.body];
        let key = self.insert(sql, params)?;
        enter(self, scope, Source::Input(key), &input.body)?;
        Ok(key)
    }

    fn snapshot(&mut self, key: Key) -> Result<Option<SnapshotRow>> {
        let sql = select_snapshots!("FROM snapshots s WHERE key = ?");
        self.one(sql, params![key], |row| snapshot_row(row))
    }

    fn snapshot_by_id(&mut self, scope: Key, id: &SnapshotId) -> Result<Option<SnapshotRow>> {
        let sql = select_snapshots!("FROM snapshots s WHERE scope = ? AND id = ?");
        self.one(sql, params![scope, &**id], |row| snapshot_row(row))
    }

    fn fan(&mut self, session: Key, fan: u32) -> Result<Vec<SnapshotRow>> {
        let sql = select_snapshots!("FROM snapshots s WHERE session = ? AND fan = ?");
        self.all(sql, params![session, fan], |row| snapshot_row(row))
    }

    fn snapshots(&mut self, keys: &[Key]) -> Result<Vec<SnapshotRow>> {
        let sql =
            select_snapshots!("FROM snapshots s WHERE key IN (SELECT value FROM json_each(?))");
        self.all(sql, &[Value::Keys(keys)], |row| snapshot_row(row))
    }

    fn snapshots_by_id(&mut self, scope: Key, ids: &[SnapshotId]) -> Result<Vec<SnapshotRow>> {
        let sql = select_snapshots!(
            "FROM snapshots s WHERE scope = ? AND id IN (SELECT value FROM json_each(?))"
        );
        self.all(sql, params![scope, Value::Texts(&texts(ids))], |row| snapshot_row(row))
    }

    fn subtree(&mut self, top: Key) -> Result<Vec<SnapshotRow>> {
        let sql = concat!(
            "WITH RECURSIVE below (key, session) AS (
                SELECT key, session FROM snapshots WHERE key = ? UNION
                SELECT c.key, c.session FROM below CROSS JOIN snapshots c
                WHERE c.session = below.session AND c.parent = below.key
             ) ",
            select_snapshots!("FROM below CROSS JOIN snapshots s WHERE s.key = below.key")
        );
        self.all(sql, params![top], |row| snapshot_row(row))
    }

    fn session_nodes(&mut self, session: Key) -> Result<Vec<NodeRow>> {
        self.all(select_nodes!("s.session = ?"), params![session], |row| node_row(row))
    }

    fn session_contents(&mut self, sessions: &[Key]) -> Result<Vec<ContentRow>> {
        let sql = select_contents!("snapshots s", "s.session IN (SELECT value FROM json_each(?))");
        self.all(sql, &[Value::Keys(sessions)], |row| content_row(row))
    }

    fn child_nodes(&mut self, session: Key, parent: Option<Key>) -> Result<Vec<NodeRow>> {
        // PostgreSQL uses no index for a comparison under which NULL equals NULL.
        let (sql, params): (_, &[_]) = match parent {
            Some(key) => (select_nodes!("s.session = ? AND s.parent = ?"), params![session, key]),
            None => (select_nodes!("s.session = ? AND s.parent IS NULL"), params![session]),
        };
        self.all(sql, params, |row| node_row(row))
    }

    fn nodes_after(&mut self, session: Key, parents: &[Key]) -> Result<Vec<NodeRow>> {
        let sql = select_nodes!("s.session = ? AND s.parent IN (SELECT value FROM json_each(?))");
        self.all(sql, params![session, Value::Keys(parents)], |row| node_row(row))
    }

    fn count_children(&mut self, session: Key, parent: Key) -> Result<u32> {
        let sql = "SELECT count(*)
                   FROM (SELECT 1 FROM snapshots WHERE session = ? AND parent = ? LIMIT 2) children";
        Ok(self.one(sql, params![session, parent], |row| row.number(0))?.unwrap_or_default())
    }

    fn has_variant(&mut self, session: Key, parent: Option<Key>, input: Key) -> Result<bool> {
        let (sql, params): (_, &[_]) = match parent {
            Some(parent) => (
                "SELECT 1 FROM snapshots WHERE session = ? AND parent = ? AND input = ? LIMIT 1",
                params![session, parent, input],
            ),
            None => (
                "SELECT 1 FROM snapshots WHERE session = ? AND parent IS NULL AND input = ? LIMIT 1",
                params![session, input],
            ),
        };
        Ok(self.one(sql, params, |_| Ok(()))?.is_some())
    }

    fn hidden_snapshots(&mut self, session: Key) -> Result<Vec<Key>> {
        self.all(S::HIDDEN_SNAPSHOTS, params![session], |row| row.number(0))
    }

    fn contents_upwards(&mut self, key: Key, limit: u32) -> Result<Vec<ContentRow>> {
        // CROSS JOIN makes SQLite start from the chain.
        let sql = concat!(
            "WITH RECURSIVE chain (key, remaining) AS (
                SELECT CAST(? AS BIGINT), CAST(? AS BIGINT) UNION ALL
                SELECT parent, remaining - 1 FROM snapshots JOIN chain USING (key)
                WHERE parent IS NOT NULL AND remaining > 1
             ) ",
            select_contents!("chain CROSS JOIN snapshots s", "s.key = chain.key")
        );
        let mut contents = self.all(sql, params![key, limit], |row| content_row(row))?;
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
                row.updated_at
            ],
        )
    }

    fn insert_output(&mut self, scope: Key, key: Key, output: &OutputRow) -> Result<()> {
        let sql = "INSERT INTO outputs (snapshot, preview, body) VALUES (?, ?, ?)";
        self.change(sql, params![key, &*output.preview, &*output.body])?;
        enter(self, scope, Source::Output(key), &output.body)
    }

    fn settle_snapshot(&mut self, key: Key, output: &OutputRow, now: Time) -> Result<bool> {
        let sql =
            "UPDATE snapshots SET status = ?, updated_at = ? WHERE key = ? AND status = 'pending'";
        let was_pending = self.change(sql, params![output.status.as_str(), now, key])? == 1;
        if was_pending {
            let sql = "SELECT scope FROM snapshots WHERE key = ?";
            let scope = self.one(sql, params![key], |row| row.number(0))?.unwrap_or_default();
            self.insert_output(scope, key, output)?;
            self.change("DELETE FROM runs WHERE snapshot = ?", params![key])?;
        }
        Ok(was_pending)
    }

    fn set_hidden(&mut self, key: Key, hidden: bool) -> Result<()> {
        self.change("UPDATE snapshots SET hidden = ? WHERE key = ?", params![hidden, key]).map(drop)
    }

    fn delete_snapshots(&mut self, gone: &[SnapshotRow]) -> Result<()> {
        delete_snapshots(self, gone)
    }

    fn session_picks(&mut self, sessions: &[Key]) -> Result<Vec<PickRow>> {
        let sql = "SELECT chosen, picks.ordinal, passed_over
                   FROM snapshots JOIN picks ON chosen = key
                   WHERE session IN (SELECT value FROM json_each(?)) ORDER BY passed_over";
        self.all(sql, &[Value::Keys(sessions)], |row| {
            let (chosen, order, passed_over) = (row.number(0)?, row.number(1)?, row.number(2)?);
            Ok(PickRow { chosen, order, passed_over })
        })
    }

    fn insert_pick(&mut self, chosen: Key, order: u32, passed_over: &[Key]) -> Result<()> {
        self.change("UPDATE snapshots SET picked = ? WHERE key = ?", params![order, chosen])?;
        let sql = "INSERT INTO picks (chosen, ordinal, passed_over) VALUES (?, ?, ?)";
        let insert = |other: &Key| self.change(sql, params![chosen, order, *other]).map(drop);
        passed_over.iter().try_for_each(insert)
    }

    fn insert_run(&mut self, key: Key, node: &str, lease_until: Time, saved: &[u8]) -> Result<()> {
        let sql = "INSERT INTO runs (snapshot, node, lease_until, saved) VALUES (?, ?, ?, ?)";
        self.change(sql, params![key, node, lease_until, saved]).map(drop)
    }

    fn renew_run(
        &mut self,
        key: Key,
        lease_until: Time,
        saved: Option<&[u8]>,
    ) -> Result<Option<bool>> {
        let sql = "UPDATE runs SET lease_until = ?, saved = coalesce(?, saved) WHERE snapshot = ?
                   RETURNING stop";
        self.one(sql, params![lease_until, saved, key], |row| row.flag(0))
    }

    fn flag_stop(&mut self, key: Key) -> Result<()> {
        self.change("UPDATE runs SET stop = TRUE WHERE snapshot = ?", params![key]).map(drop)
    }

    fn lease(&mut self, key: Key) -> Result<Option<Time>> {
        let sql = "SELECT lease_until FROM runs WHERE snapshot = ?";
        self.one(sql, params![key], |row| row.number(0))
    }

    fn lapsed_runs(&mut self, now: Time) -> Result<Vec<Key>> {
        let sql = "SELECT snapshot FROM runs WHERE lease_until < ?";
        self.all(sql, params![now], |row| row.number(0))
    }

    fn reservation(&mut self, scope: Key, id: &SnapshotId) -> Result<Option<Reservation>> {
        let sql = "SELECT stop_until FROM reserved_ids WHERE scope = ? AND id = ?";
        let stop_until = self.one(sql, params![scope, &**id], |row| row.optional_number(0))?;
        Ok(stop_until.map(|until| until.map_or(Reservation::Deleted, Reservation::Stopped)))
    }

    fn reserve(&mut self, scope: Key, id: &SnapshotId, reservation: Reservation) -> Result<()> {
        let stop_until = match reservation {
            Reservation::Deleted => None,
            Reservation::Stopped(until) => Some(until),
        };
        let sql = "INSERT INTO reserved_ids (scope, id, stop_until) VALUES (?, ?, ?)
                   ON CONFLICT (scope, id) DO UPDATE SET stop_until = excluded.stop_until";
        self.change(sql, params![scope, &**id, stop_until]).map(drop)
    }

    fn release(&mut self, scope: Key, ids: &[SnapshotId]) -> Result<u64> {
        let sql = "DELETE FROM reserved_ids
                   WHERE scope = ? AND id IN (SELECT value FROM json_each(?))";
        self.change(sql, params![scope, Value::Texts(&texts(ids))])
    }

    fn forget_stops(&mut self, now: Time) -> Result<()> {
        self.change(S::FORGET_STOPS, params![now]).map(drop)
    }

    fn share(&mut self, agent: &str, token: &str) -> Result<Option<ShareRow>> {
        let sql = "SELECT token, scope, snapshot, created_at FROM shares
                   JOIN scopes ON scopes.key = scope WHERE token = ? AND agent = ?";
        self.one(sql, params![token, agent], |row| share_row(row))
    }

    fn shares(&mut self, scope: Key) -> Result<Vec<ShareRow>> {
        let sql = "SELECT token, scope, snapshot, created_at FROM shares WHERE scope = ?
                   ORDER BY created_at DESC";
        self.all(sql, params![scope], |row| share_row(row))
    }

    fn session_shares(&mut self, sessions: &[Key]) -> Result<Vec<ShareRow>> {
        let sql = "SELECT token, shares.scope, snapshot, shares.created_at
                   FROM snapshots JOIN shares ON snapshot = key
                   WHERE session IN (SELECT value FROM json_each(?)) ORDER BY token";
        self.all(sql, &[Value::Keys(sessions)], |row| share_row(row))
    }

    fn count_shares(&mut self, scope: Key) -> Result<i64> {
        let sql = "SELECT count(*) FROM shares WHERE scope = ?";
        Ok(self.one(sql, params![scope], |row| row.number(0))?.unwrap_or(0))
    }

    fn insert_share(&mut self, share: &ShareRow) -> Result<()> {
        let ShareRow { scope, snapshot, created_at, .. } = *share;
        let sql = "INSERT INTO shares (token, scope, snapshot, created_at) VALUES (?, ?, ?, ?)";
        self.change(sql, params![&*share.token, scope, snapshot, created_at]).map(drop)
    }

    fn delete_share(&mut self, token: &str) -> Result<()> {
        self.change("DELETE FROM shares WHERE token = ?", params![token]).map(drop)
    }

    fn lock_runs(&mut self, keys: &[Key]) -> Result<()> {
        Sql::lock_runs(self, keys)
    }

    fn now(&mut self, own_clock: fn() -> Time) -> Result<Time> {
        Sql::now(self, own_clock)
    }

    fn up_since(&mut self) -> Result<Time> {
        Sql::up_since(self)
    }

    fn keys(&mut self, query: &str) -> Result<Vec<Key>> {
        Sql::keys(self, query)
    }

    fn integrity_problems(&mut self) -> Result<Vec<String>> {
        Sql::integrity_problems(self)
    }
}
