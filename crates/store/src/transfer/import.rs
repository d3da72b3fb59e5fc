//! Writes whole sessions, or what is new in them.

use std::collections::HashMap;

use forkline_protocol::{PickRecord, SessionRecord, SnapshotId, SnapshotRecord};

use super::overlap::Overlap;
use super::{PreparedSession, export};
use crate::backend::{
    InputRow, Key, OutputRow, Result, Rows, SessionRow, ShareRow, SnapshotRow, Time,
};
use crate::sessions::opening;
use crate::{Scope, Store, StoreError};

/// What the import of one session did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Imported {
    /// Whether the session is new.
    pub is_new: bool,
    /// How many snapshots were added.
    pub snapshots: u32,
    /// How many picks were added.
    pub picks: u32,
    /// How many of the added snapshots had been deleted here.
    pub restored: u32,
    /// How many were left out, since they or an ancestor are stored with another history.
    pub conflicts: u32,
    /// How many were imported before with other content, such as without their images.
    pub reworded: u32,
    /// The session's head now.
    pub head: SnapshotId,
    /// When that last moved, in milliseconds since 1970.
    pub updated_at: i64,
}

impl Store {
    /// Adds what is new in `sessions`, in one transaction, and changes no snapshot that is stored.
    /// A session that has the id of another session's snapshot is refused alone.
    pub async fn import(
        &self,
        scope: &Scope,
        sessions: Vec<PreparedSession>,
    ) -> Result<Vec<Result<Imported>>> {
        let (scope, now) = (scope.clone(), self.now());
        self.write(move |rows: &mut dyn Rows| {
            let key = scope.key_or_insert(rows)?;
            sessions.iter().map(|session| import(rows, (key, &scope), session, now)).collect()
        })
        .await
    }
}

/// The inner error refuses this session before anything of it is written.
fn import(
    rows: &mut dyn Rows,
    (scope_key, scope): (Key, &Scope),
    prepared: &PreparedSession,
    now: Time,
) -> Result<Result<Imported>> {
    let record = &prepared.record;
    let known = rows.session_by_id(scope_key, &record.session_id)?;
    let (mut placed, mut stored) = (HashMap::new(), SessionRecord::default());
    if let Some(session) = &known {
        let whole =
            export::Whole::read(rows, &[session.key])?.remove(&session.key).unwrap_or_default();
        placed.extend(whole.contents.iter().map(|it| (it.row.id.clone(), it.row.clone())));
        stored = whole.into_record(session)?;
    }
    let ids = record.snapshots.iter().map(|snapshot| &snapshot.snapshot_id);
    let mut new_ids: Vec<_> = ids.filter(|id| !placed.contains_key(*id)).cloned().collect();
    if let Some(taken) = rows.snapshots_by_id(scope_key, &new_ids)?.into_iter().next() {
        let clash = format!("its snapshot '{}' is already part of another conversation", taken.id);
        return Ok(Err(StoreError::Invalid(clash)));
    }
    let Overlap { conflicts, reworded, new_picks } = Overlap::of(record, &stored);
    new_ids.retain(|id| !conflicts.contains(id));
    let done = Imported {
        restored: rows.release(scope_key, &new_ids)? as u32,
        is_new: known.is_none(),
        conflicts: conflicts.len() as u32,
        reworded,
        ..Imported::default()
    };
    let session = known.map_or_else(|| new_session(rows, scope_key, record, now), Ok)?;
    let first_new = session.counter + 1;
    let (fans, inputs) = Default::default();
    let mut writer = Writer { rows, scope: scope_key, session, placed, fans, inputs, done };

    let mut picks = new_picks.into_iter().peekable();
    for (snapshot, content) in record.snapshots.iter().zip(&prepared.rows) {
        let id = &snapshot.snapshot_id;
        if !writer.placed.contains_key(id) && !conflicts.contains(id) {
            while let Some(pick) = picks.next_if(|it| it.order < snapshot.order && writer.has(it)) {
                writer.add_pick(pick)?;
            }
            writer.add_snapshot(snapshot, content)?;
        }
    }
    picks.try_for_each(|pick| writer.add_pick(pick))?;
    writer.finish(record, &scope.agent, first_new).map(Ok)
}

fn new_session(
    rows: &mut dyn Rows,
    scope: Key,
    record: &SessionRecord,
    now: Time,
) -> Result<SessionRow> {
    let earliest = record.snapshots.iter().filter_map(|it| it.created_at).min();
    let created_at = record.created_at.or(earliest).or(record.updated_at).unwrap_or(now);
    let session = SessionRow {
        key: 0,
        id: record.session_id.clone(),
        title: record.title.clone().unwrap_or_default(),
        renamed: record.title.is_some(),
        head: 0,
        counter: 0,
        created_at,
        updated_at: Time::MIN,
    };
    Ok(SessionRow { key: rows.insert_session(scope, &session)?, ..session })
}

struct Writer<'a> {
    rows: &'a mut dyn Rows,
    scope: Key,
    session: SessionRow,
    /// The session's snapshots so far.
    placed: HashMap<SnapshotId, SnapshotRow>,
    /// The number here of each of the record's fans.
    fans: HashMap<u32, u32>,
    /// The inputs that have been placed, by hash.
    inputs: HashMap<[u8; 16], Key>,
    done: Imported,
}

impl Writer<'_> {
    /// The record's own number, unless the session has used it.
    fn next_order(&mut self, wanted: u32) -> u32 {
        self.session.counter = wanted.max(self.session.counter + 1);
        self.session.counter
    }

    fn place_input(&mut self, input: &InputRow) -> Result<Key> {
        let session = self.session.key;
        let mut known = self.inputs.get(&input.hash).copied();
        if known.is_none() && !self.done.is_new {
            known = self.rows.input_by_hash(session, &input.hash)?;
        }
        let key = known.map_or_else(|| self.rows.insert_input(self.scope, session, input), Ok)?;
        self.inputs.insert(input.hash, key);
        Ok(key)
    }

    fn add_snapshot(
        &mut self,
        snapshot: &SnapshotRecord,
        (input, output): &(InputRow, OutputRow),
    ) -> Result<()> {
        let (order, session) = (self.next_order(snapshot.order), self.session.key);
        let input = self.place_input(input)?;
        let parent = snapshot.parent_id.as_ref().and_then(|id| self.placed.get(id));
        if let Some(fork_point) = parent.filter(|parent| parent.hidden) {
            self.rows.set_hidden(fork_point.key, false)?;
        }
        let inherited_time = parent.map_or(self.session.created_at, |parent| parent.created_at);
        let created_at = snapshot.created_at.unwrap_or(inherited_time);
        // A new session keeps the record's numbers, also that of a fan whose first entry is gone.
        let number = |fan: u32| if self.done.is_new { fan.min(order) } else { order };
        let fan = snapshot.fan.map(|fan| *self.fans.entry(fan).or_insert(number(fan)));
        let provenance = &snapshot.output.provenance;
        let mut row = SnapshotRow {
            key: 0,
            id: snapshot.snapshot_id.clone(),
            session,
            parent: parent.map(|parent| parent.key),
            input,
            order,
            depth: parent.map_or(0, |parent| parent.depth + 1),
            fan,
            picked: None,
            hidden: false,
            status: output.status.clone(),
            origin: provenance.origin.clone(),
            request_hash: 0,
            created_at,
            updated_at: snapshot.updated_at.unwrap_or(created_at),
        };
        row.key = self.rows.insert_snapshot(self.scope, &row, provenance.model.as_deref())?;
        self.rows.insert_output(self.scope, row.key, output)?;
        self.done.snapshots += 1;
        self.placed.insert(row.id.clone(), row);
        Ok(())
    }

    fn has(&self, pick: &PickRecord) -> bool {
        pick.passed_over.iter().chain([&pick.chosen]).all(|id| self.placed.contains_key(id))
    }

    fn add_pick(&mut self, pick: &PickRecord) -> Result<()> {
        let order = self.next_order(pick.order);
        let chosen = &self.placed[&pick.chosen];
        let shown = pick.passed_over.iter().filter_map(|id| self.placed.get(id));
        self.done.picks += 1;
        self.rows.insert_pick(chosen.key, order, &chosen.rivals_among(shown))
    }

    /// Hides, shares and opens only snapshots that were added, which have an order from `first_new`.
    fn finish(mut self, record: &SessionRecord, agent: &str, first_new: u32) -> Result<Imported> {
        let added = |id: &SnapshotId| self.placed.get(id).filter(|row| row.order >= first_new);
        if let Some(head) = added(&record.head) {
            self.session.head = head.key;
        }
        for snapshot in record.snapshots.iter().filter(|snapshot| snapshot.hidden) {
            if let Some(row) = added(&snapshot.snapshot_id).filter(|it| it.key != self.session.head)
                && self.rows.count_children(row.session, row.key)? == 1
            {
                self.rows.set_hidden(row.key, true)?;
            }
        }
        for share in &record.shares {
            if let Some(row) = added(&share.snapshot_id)
                && self.rows.share(agent, &share.token)?.is_none()
            {
                let (token, created_at) = (share.token.clone(), share.created_at);
                let share = ShareRow { token, scope: self.scope, snapshot: row.key, created_at };
                self.rows.insert_share(&share)?;
            }
        }
        if self.done.snapshots + self.done.picks > 0 {
            let latest = self.placed.values().map(|row| row.created_at).max();
            let active = record.updated_at.or(latest).unwrap_or(self.session.created_at);
            self.session.updated_at = self.session.updated_at.max(active);
            if !self.session.renamed {
                self.session.title = opening(self.rows, self.session.key)?.unwrap_or_default();
            }
            self.rows.update_session(&self.session)?;
        }
        let head = self.placed.into_values().find(|row| row.key == self.session.head);
        let head = head.map(|row| row.id).unwrap_or_default();
        Ok(Imported { head, updated_at: self.session.updated_at, ..self.done })
    }
}
