//! Reads whole sessions.

use std::collections::{BTreeMap, HashMap};

use forkline_protocol::{
    PickRecord, SessionId, SessionRecord, ShareRecord, SnapshotId, SnapshotRecord,
};

use crate::backend::{ContentRow, Key, Result, Rows, SessionRow};
use crate::{Content, Scope, Store};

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

    /// All of one session at one moment, with its owner and the secrets of its shares.
    pub async fn export_session(&self, scope: &Scope, id: &SessionId) -> Result<SessionRecord> {
        self.settle_lapsed().await;
        let (owner, agent) = (Some(scope.owner.id().into()), Some(scope.agent.to_string()));
        let (scope, id) = (scope.clone(), id.clone());
        self.read(move |rows: &mut dyn Rows| {
            let session = scope.session(rows, &id)?;
            let contents = rows.session_contents(session.key)?;
            Ok(SessionRecord { owner, agent, ..record(rows, &session, contents)? })
        })
        .await
    }
}

pub(super) fn record(
    rows: &mut dyn Rows,
    session: &SessionRow,
    mut contents: Vec<ContentRow>,
) -> Result<SessionRecord> {
    contents.sort_unstable_by_key(|content| content.row.order);
    let ids: HashMap<Key, SnapshotId> =
        contents.iter().map(|content| (content.row.key, content.row.id.clone())).collect();
    let id_of = |key: Key| ids.get(&key).cloned().unwrap_or_default();

    let mut picks = BTreeMap::new();
    let pick = |order, chosen| PickRecord { order, chosen: id_of(chosen), passed_over: Vec::new() };
    // A pick that passed over nothing has no row of its own.
    for ContentRow { row, .. } in &contents {
        picks.extend(row.picked.map(|order| (order, pick(order, row.key))));
    }
    for row in rows.session_picks(session.key)? {
        let record = picks.entry(row.order).or_insert_with(|| pick(row.order, row.chosen));
        record.passed_over.push(id_of(row.passed_over));
    }

    let shares = rows.session_shares(session.key)?.into_iter().map(|share| ShareRecord {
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
