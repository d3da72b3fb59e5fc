//! Writes a fan's snapshots as pending, before any model is called.

use forkline_protocol::{Base, Origin, Provenance, SessionId, SnapshotId, SnapshotStatus};

use crate::backend::{InputRow, Key, Reservation, Result, Rows, SessionRow, SnapshotRow, Time};
use crate::content::rfc3339;
use crate::runs::Lease;
use crate::store::nearest;
use crate::{Content, Input, Output, Run, Scope, Store, StoreError, codec};

/// One input, to be run as one or more turns.
#[derive(Clone, Debug, Default)]
pub struct NewFan {
    /// The input.
    pub input: Input,
    /// The session. Without one it is that of the bases, or else a new one.
    pub session_id: Option<SessionId>,
    /// The turns. The first becomes the head.
    pub turns: Vec<NewTurn>,
}

/// One turn of a [`NewFan`].
#[derive(Clone, Debug, Default)]
pub struct NewTurn {
    /// The id of its snapshot.
    pub id: SnapshotId,
    /// Where in the tree it goes.
    pub base: Base,
    /// All else that its request said. With the input, it tells a retry from a clash of ids.
    pub request: String,
    /// How it is being made.
    pub provenance: Provenance,
}

/// What became of a [`NewFan`].
#[derive(Debug)]
pub enum Begun {
    /// Its snapshots are pending and durable. The caller must run and finish each.
    Started(Vec<Run>),
    /// The same request has begun before, and nothing was written.
    Repeated,
}

pub(crate) struct Plan {
    scope: Scope,
    session_id: Option<SessionId>,
    input: InputRow,
    turns: Vec<PlannedTurn>,
    node: std::sync::Arc<str>,
    now: Time,
    lease: Lease,
}

struct PlannedTurn {
    id: SnapshotId,
    base: Base,
    request_hash: i64,
    origin: Origin,
    model: Option<String>,
    saved: Vec<u8>,
}

pub(crate) struct Written {
    pub(crate) row: SnapshotRow,
    session_id: SessionId,
    parent_id: Option<SnapshotId>,
    has_variant: bool,
    stopped: bool,
}

impl Store {
    /// Writes all of the fan's snapshots as pending and moves the head to the first, or writes
    /// nothing.
    pub async fn begin(&self, scope: &Scope, fan: NewFan) -> Result<Begun> {
        let (plan, input_bytes) = self.plan(scope, &fan);
        self.settle_lapsed().await;
        let Some(written) = self.write(move |rows: &mut dyn Rows| plan.write(rows)).await? else {
            return Ok(Begun::Repeated);
        };
        let runs = written.into_iter().zip(fan.turns).map(|(written, turn)| {
            let content = Content {
                id: written.row.id,
                session_id: written.session_id,
                parent_id: written.parent_id,
                created_at: rfc3339(written.row.created_at),
                input: fan.input.clone(),
                output: Output { provenance: turn.provenance, ..Output::default() },
                key: written.row.key,
                parent: written.row.parent,
                depth: written.row.depth,
                bytes: input_bytes,
            };
            Run::new(self, content, written.has_variant, written.stopped)
        });
        Ok(Begun::Started(runs.collect()))
    }

    /// All that can be worked out before the transaction, and the length of the input's JSON.
    pub(crate) fn plan(&self, scope: &Scope, fan: &NewFan) -> (Plan, usize) {
        let (input, input_bytes) = InputRow::of(&fan.input);
        let mut turns = Vec::new();
        for NewTurn { id, base, request, provenance } in fan.turns.iter().cloned() {
            let hash =
                blake3::Hasher::new().update(&input.hash).update(request.as_bytes()).finalize();
            let request_hash = i64::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at]));
            let (origin, model) = (provenance.origin.clone(), provenance.model.clone());
            let saved = codec::encode(&Output { provenance, ..Output::default() }).0;
            turns.push(PlannedTurn { id, base, request_hash, origin, model, saved });
        }
        let plan = Plan {
            scope: scope.clone(),
            session_id: fan.session_id.clone(),
            input,
            turns,
            node: self.0.node.clone(),
            now: self.now(),
            lease: self.lease(),
        };
        (plan, input_bytes)
    }
}

impl Plan {
    pub(crate) fn write(self, rows: &mut dyn Rows) -> Result<Option<Vec<Written>>> {
        let scope = self.scope.key_or_insert(rows)?;
        if self.is_repeat(rows, scope)? {
            return Ok(None);
        }
        let anchors: Vec<_> =
            self.turns.iter().map(|turn| anchor(rows, scope, &turn.base)).collect::<Result<_>>()?;
        let mut session = self.session(rows, scope, &anchors)?;
        let known_input = rows.input_by_hash(session.key, &self.input.hash)?;
        let input =
            known_input.map_or_else(|| rows.insert_input(scope, session.key, &self.input), Ok)?;
        let fan = (self.turns.len() > 1).then_some(session.counter + 1);
        let lease_until = self.lease.until(rows)?;
        let mut written = Vec::new();
        for (turn, anchor) in self.turns.iter().zip(anchors) {
            let stopped = match rows.reservation(scope, &turn.id)? {
                Some(Reservation::Deleted) => return Err(StoreError::IdDeleted(turn.id.clone())),
                reservation => reservation.is_some(),
            };
            let parent = parent(rows, &turn.base, anchor, &session)?;
            let parent_key = parent.as_ref().map(|parent| parent.key);
            let has_variant =
                known_input.is_some() && rows.has_variant(session.key, parent_key, input)?;
            session.counter += 1;
            let mut row = SnapshotRow {
                key: 0,
                id: turn.id.clone(),
                session: session.key,
                parent: parent_key,
                input,
                order: session.counter,
                depth: parent.as_ref().map_or(0, |parent| parent.depth + 1),
                fan,
                picked: None,
                hidden: false,
                status: SnapshotStatus::Pending,
                origin: turn.origin.clone(),
                request_hash: turn.request_hash,
                created_at: self.now,
                updated_at: self.now,
            };
            row.key = rows.insert_snapshot(scope, &row, turn.model.as_deref())?;
            rows.insert_run(row.key, &self.node, lease_until, &turn.saved)?;
            let (session_id, parent_id) = (session.id.clone(), parent.map(|parent| parent.id));
            written.push(Written { row, session_id, parent_id, has_variant, stopped });
        }
        let first =
            written.first().ok_or_else(|| StoreError::Invalid("a fan needs a turn".into()))?;
        rows.update_session(&SessionRow { head: first.row.key, updated_at: self.now, ..session })?;
        Ok(Some(written))
    }

    /// A retry may lack some of its snapshots, if they were deleted meanwhile; it adds none.
    fn is_repeat(&self, rows: &mut dyn Rows, scope: Key) -> Result<bool> {
        let (mut repeated, mut has_new_id) = (None, false);
        for turn in &self.turns {
            match rows.snapshot_by_id(scope, &turn.id)? {
                Some(row) if row.request_hash == turn.request_hash => repeated = Some(row.id),
                Some(row) => return Err(StoreError::IdTaken(row.id)),
                None if self.turns.len() > 1 => {
                    has_new_id |= rows.reservation(scope, &turn.id)? != Some(Reservation::Deleted);
                }
                None => {}
            }
        }
        match repeated {
            Some(id) if has_new_id => Err(StoreError::IdTaken(id)),
            repeated => Ok(repeated.is_some()),
        }
    }

    /// The one session that the request and its anchors agree on, created if it is new.
    fn session(
        &self,
        rows: &mut dyn Rows,
        scope: Key,
        anchors: &[Option<SnapshotRow>],
    ) -> Result<SessionRow> {
        let known = match (&self.session_id, anchors.iter().flatten().next()) {
            (Some(id), _) => rows.session_by_id(scope, id)?,
            (None, Some(anchor)) => Some(rows.session(anchor.session)?),
            (None, None) => None,
        };
        let mut session = known.unwrap_or_else(|| SessionRow {
            key: 0,
            id: self.session_id.clone().unwrap_or_else(|| uuid::Uuid::new_v4().to_string().into()),
            title: self.input.preview.clone(),
            renamed: false,
            head: 0,
            counter: 0,
            created_at: self.now,
            updated_at: self.now,
        });
        if let Some(stranger) = anchors.iter().flatten().find(|row| row.session != session.key) {
            return Err(StoreError::WrongSession(stranger.id.clone(), session.id));
        }
        if session.key == 0 {
            session.key = rows.insert_session(scope, &session)?;
        }
        Ok(session)
    }
}

/// The snapshot that a base names.
fn anchor(rows: &mut dyn Rows, scope: Key, base: &Base) -> Result<Option<SnapshotRow>> {
    let (Base::After(id) | Base::Beside(id)) = base else { return Ok(None) };
    let row = rows.snapshot_by_id(scope, id)?.filter(|row| !row.hidden);
    row.map(Some).ok_or_else(|| StoreError::NotFound(id.clone()))
}

fn parent(
    rows: &mut dyn Rows,
    base: &Base,
    anchor: Option<SnapshotRow>,
    session: &SessionRow,
) -> Result<Option<SnapshotRow>> {
    let can_continue = |row: &SnapshotRow| row.status.can_continue();
    let parent = match (base, anchor) {
        (Base::Head, _) => nearest(rows, Some(session.head), can_continue)?,
        (Base::Beside(_), Some(sibling)) => nearest(rows, sibling.parent, |_| true)?,
        (_, Some(row)) if !can_continue(&row) => {
            return Err(StoreError::CannotContinue(row.id, row.status));
        }
        (_, anchor) => anchor,
    };
    // It is about to become a fork point, and those are never hidden.
    if let Some(hidden) = parent.as_ref().filter(|parent| parent.hidden) {
        rows.set_hidden(hidden.key, false)?;
    }
    Ok(parent)
}
