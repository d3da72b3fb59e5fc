//! Deleting branches and sessions. Only the snapshots' ids stay.

use forkline_protocol::{Deleted, SessionId, SnapshotId, SnapshotStatus};

use crate::backend::{Key, Result, Rows, SessionRow, SnapshotRow};
use crate::sessions::opening;
use crate::signals::Signal;
use crate::store::{Work, nearest};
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
            let (session, gone) = (rows.session(top.session)?, rows.subtree(top.key)?);
            remove(rows, session, gone, top.parent)
        })
        .await
    }

    /// Deletes a session.
    pub async fn delete_session(&self, scope: &Scope, id: &SessionId) -> Result<Deleted> {
        let (scope, id) = (scope.clone(), id.clone());
        self.delete(move |rows: &mut dyn Rows| {
            let session = scope.session(rows, &id)?;
            let gone = rows.session_nodes(session.key)?.into_iter().map(|node| node.row).collect();
            remove(rows, session, gone, None)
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

/// If the head goes, it moves to `above`, or without one to where it last stood.
fn remove(
    rows: &mut dyn Rows,
    mut session: SessionRow,
    mut gone: Vec<SnapshotRow>,
    above: Option<Key>,
) -> Result<(Deleted, Vec<SnapshotRow>)> {
    gone.sort_unstable_by_key(|row| row.order);
    rows.delete_snapshots(&gone)?;
    let snapshot_ids = gone.iter().map(|row| row.id.clone()).collect();
    let Some(first_words) = opening(rows, session.key)? else {
        rows.delete_session(session.key)?;
        return Ok((Deleted { snapshot_ids, head: None }, gone));
    };
    // The title may quote a question that is being deleted.
    if !session.renamed {
        session.title = first_words;
    }
    if gone.iter().any(|row| row.key == session.head) {
        session.head = above.map_or_else(|| latest(rows, session.key), Ok)?;
    }
    rows.update_session(&session)?;
    let head = rows.snapshot(session.head)?.map(|row| row.id);
    Ok((Deleted { snapshot_ids, head }, gone))
}

/// The snapshot that was created or picked last.
fn latest(rows: &mut dyn Rows, session: Key) -> Result<Key> {
    let all = rows.session_nodes(session)?.into_iter().map(|node| node.row);
    Ok(all.max_by_key(|row| row.picked.unwrap_or(row.order)).map_or(0, |row| row.key))
}
