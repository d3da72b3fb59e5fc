//! Reads whole sessions.

use std::collections::{BTreeMap, HashMap};

use forkline_protocol::{
    PickRecord, SessionId, SessionRecord, ShareRecord, SnapshotId, SnapshotRecord,
};

use crate::backend::{ContentRow, Key, PickRow, Result, Rows, SessionRow, ShareRow};
use crate::{Content, Scope, Store};

/// Short sessions are read together, which saves round trips, until there are this many of either.
const SESSIONS_AT_ONCE: usize = 16;
const SNAPSHOTS_AT_ONCE: u32 = 64;

impl Store {
    /// Every owner and agent that has stored anything.
    pub async fn scopes(&self) -> Result<Vec<Scope>> {
        self.read(|rows: &mut dyn Rows| rows.scopes()).await
    }

    /// The ids of all of a scope's sessions, in the order in which they were stored.
    pub async fn session_ids(&self, scope: &Scope) -> Result<Vec<SessionId>> {
        let scope = scope.clone();
        self.read(move |rows: &mut dyn Rows| {
            rows.scope(&scope)?.map_or(Ok(Vec::new()), |scope| rows.session_ids(scope))
        })
        .await
    }

    /// The first few of `ids`, and at least one: each whole, with its owner and the secrets of its
    /// shares, or `None` if it is not there.
    pub async fn export_sessions(
        &self,
        scope: &Scope,
        ids: &[SessionId],
    ) -> Result<Vec<Option<SessionRecord>>> {
        self.settle_lapsed().await;
        let (scope, ids) = (scope.clone(), ids[..ids.len().min(SESSIONS_AT_ONCE)].to_vec());
        self.read(move |rows: &mut dyn Rows| {
            let Some(key) = rows.scope(&scope)? else { return Ok(vec![None; ids.len()]) };
            let (mut sessions, mut snapshots) = (Vec::new(), 0);
            for id in &ids {
                let session = rows.session_by_id(key, id)?;
                snapshots += session.as_ref().map_or(0, |session| session.counter);
                sessions.push(session);
                if snapshots >= SNAPSHOTS_AT_ONCE {
                    break;
                }
            }
            let keys = Vec::from_iter(sessions.iter().flatten().map(|session| session.key));
            let mut wholes = Whole::read(rows, &keys)?;
            let mut record = |session: &SessionRow| {
                let record =
                    wholes.remove(&session.key).unwrap_or_default().into_record(session)?;
                let (owner, agent) = (Some(scope.owner.id().into()), Some(scope.agent.to_string()));
                Ok(SessionRecord { owner, agent, ..record })
            };
            sessions.iter().map(|session| session.as_ref().map(&mut record).transpose()).collect()
        })
        .await
    }
}

/// The rows of one session.
#[derive(Default)]
pub(super) struct Whole {
    pub(super) contents: Vec<ContentRow>,
    picks: Vec<PickRow>,
    shares: Vec<ShareRow>,
}

impl Whole {
    /// Each of `sessions`, by its key.
    pub(super) fn read(rows: &mut dyn Rows, sessions: &[Key]) -> Result<HashMap<Key, Self>> {
        let (mut wholes, mut session_of) = (HashMap::<Key, Self>::new(), HashMap::new());
        for content in rows.session_contents(sessions)? {
            session_of.insert(content.row.key, content.row.session);
            wholes.entry(content.row.session).or_default().contents.push(content);
        }
        let session_of = |snapshot: Key| session_of.get(&snapshot).copied().unwrap_or_default();
        for pick in rows.session_picks(sessions)? {
            wholes.entry(session_of(pick.chosen)).or_default().picks.push(pick);
        }
        for share in rows.session_shares(sessions)? {
            wholes.entry(session_of(share.snapshot)).or_default().shares.push(share);
        }
        Ok(wholes)
    }

    pub(super) fn into_record(self, session: &SessionRow) -> Result<SessionRecord> {
        let Self { mut contents, picks: pick_rows, shares } = self;
        contents.sort_unstable_by_key(|content| content.row.order);
        let ids: HashMap<Key, SnapshotId> =
            contents.iter().map(|content| (content.row.key, content.row.id.clone())).collect();
        let id_of = |key: Key| ids.get(&key).cloned().unwrap_or_default();

        let mut picks = BTreeMap::new();
        let pick =
            |order, chosen| PickRecord { order, chosen: id_of(chosen), passed_over: Vec::new() };
        // A pick that passed over nothing has no row of its own.
        for ContentRow { row, .. } in &contents {
            picks.extend(row.picked.map(|order| (order, pick(order, row.key))));
        }
        for row in pick_rows {
            let record = picks.entry(row.order).or_insert_with(|| pick(row.order, row.chosen));
            record.passed_over.push(id_of(row.passed_over));
        }

        let shares = shares.into_iter().map(|share| ShareRecord {
            token: share.token,
            snapshot_id: id_of(share.snapshot),
            created_at: share.created_at,
        });
        Ok(SessionRecord {
            session_id: session.id.clone(),
            owner: None,
            agent: None,
            title: session.renamed.then(|| session.title.clone()),
            created_at: Some(session.created_at),
            updated_at: Some(session.updated_at),
            head: id_of(session.head),
            snapshots: contents.into_iter().map(snapshot).collect::<Result<_>>()?,
            picks: picks.into_values().collect(),
            shares: shares.collect(),
        })
    }
}

fn snapshot(stored: ContentRow) -> Result<SnapshotRecord> {
    let row = stored.row.clone();
    let Content { parent_id, input, output, .. } = Content::decode(stored)?;
    Ok(SnapshotRecord {
        snapshot_id: row.id,
        parent_id,
        order: row.order,
        fan: row.fan,
        hidden: row.hidden,
        created_at: Some(row.created_at),
        updated_at: Some(row.updated_at),
        input,
        output,
    })
}
