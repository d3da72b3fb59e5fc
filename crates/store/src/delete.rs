//! Deleting branches and sessions. Only the snapshots' ids stay.

use std::collections::HashSet;

use forkline_protocol::{Deleted, SessionId, SnapshotId, SnapshotStatus};

use crate::backend::{Key, NodeRow, Reservation, Result, Rows, SessionRow, SnapshotRow};
use crate::search::Source;
use crate::signals::Signal;
use crate::store::{Work, nearest};
use crate::tree::{in_order, subtree};
use crate::{Scope, Store};

impl Store {
    /// Deletes a snapshot and all below it. The session goes with its last snapshot.
    pub async fn delete_branch(&self, scope: &Scope, id: &SnapshotId) -> Result<Deleted> {
        let (scope, id) = (scope.clone(), id.clone());
        self.delete(move |rows: &mut dyn Rows| {
            let mut top = scope.snapshot(rows, &id)?;
            // Hidden ancestors lead only here, so nothing could reach them afterwards.
            while let Some(parent) = nearest(rows, top.parent, |_| true)?.filter(|it| it.hidden) {
                top = parent;
            }
            let nodes = in_order(rows.session_nodes(top.session)?);
            let doomed = subtree(&nodes, top.key);
            let mut session = rows.session(top.session)?;
            let (gone, kept): (Vec<_>, Vec<_>) =
                nodes.into_iter().partition(|node| doomed.contains(&node.row.key));
            if doomed.contains(&session.head) {
                let latest =
                    kept.iter().max_by_key(|node| node.row.picked.unwrap_or(node.row.order));
                session.head = top.parent.or(latest.map(|node| node.row.key)).unwrap_or_default();
            }
            remove(rows, &scope, session, gone, &kept)
        })
        .await
    }

    /// Deletes a session.
    pub async fn delete_session(&self, scope: &Scope, id: &SessionId) -> Result<Deleted> {
        let (scope, id) = (scope.clone(), id.clone());
        self.delete(move |rows: &mut dyn Rows| {
            let session = scope.session(rows, &id)?;
            let gone = in_order(rows.session_nodes(session.key)?);
            remove(rows, &scope, session, gone, &[])
        })
        .await
    }

    async fn delete(&self, work: impl Work<(Deleted, Vec<SnapshotRow>)>) -> Result<Deleted> {
        let (deleted, gone) = self.erase(work).await?;
        gone.iter().for_each(|row| self.0.caches.forget(row.key));
        let running = gone.iter().filter(|row| row.status == SnapshotStatus::Pending);
        self.announce(running.flat_map(|row| [Signal::Stop(row.key), Signal::Change(row.key)]));
        Ok(deleted)
    }
}

fn remove(
    rows: &mut dyn Rows,
    scope: &Scope,
    mut session: SessionRow,
    gone: Vec<NodeRow>,
    kept: &[NodeRow],
) -> Result<(Deleted, Vec<SnapshotRow>)> {
    let scope = scope.key_or_insert(rows)?;
    let mut spared_inputs: HashSet<Key> = kept.iter().map(|node| node.row.input).collect();
    let inputs = gone.iter().map(|node| node.row.input).filter(|it| !spared_inputs.contains(it));
    let outputs = gone.iter().map(|node| Source::Output(node.row.key));
    rows.delete_entries(&Vec::from_iter(inputs.map(Source::Input).chain(outputs)))?;
    for NodeRow { row, .. } in &gone {
        rows.delete_snapshot(row.key)?;
        rows.reserve(scope, &row.id, Reservation::Deleted)?;
        if spared_inputs.insert(row.input) {
            rows.delete_input(row.input)?;
        }
    }
    match kept.first() {
        None => rows.delete_session(session.key)?,
        Some(first) => {
            // The title may quote a question that is being deleted.
            if !session.renamed {
                session.title.clone_from(&first.question);
            }
            rows.update_session(&session)?;
        }
    }
    let head =
        kept.iter().find(|node| node.row.key == session.head).map(|node| node.row.id.clone());
    let (snapshot_ids, gone) = gone.into_iter().map(|node| (node.row.id.clone(), node.row)).unzip();
    Ok((Deleted { snapshot_ids, head }, gone))
}
