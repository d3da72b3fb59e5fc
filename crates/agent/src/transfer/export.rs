//! An export: each session is read whole, then written.

use std::io;

use forkline_interchange::{Exporter, Written, only_branch};
use forkline_protocol::{ApiError, SessionId, SessionRecord, SnapshotId, Status};
use forkline_store::{Scope, Store, StoreError};
use tokio::runtime::Handle;

/// Which conversations to export.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The owners and agents.
    pub scopes: Vec<Scope>,
    /// Only this session.
    pub session_id: Option<SessionId>,
    /// Only the branch that ends at this snapshot.
    pub snapshot_id: Option<SnapshotId>,
    /// Whether to write each session's owner and shares, as a move to another store needs.
    pub with_owners: bool,
}

/// The sessions of a [`Selection`], found and ready to be written.
#[derive(Debug)]
pub struct Export {
    store: Store,
    sessions: Vec<(Scope, Vec<SessionId>)>,
    selection: Selection,
}

impl Export {
    /// Fails if the selection names a session or a snapshot that is not there.
    pub async fn find(store: &Store, selection: Selection) -> Result<Self, ApiError> {
        let lookup = match (&selection.snapshot_id, &selection.session_id) {
            (Some(_), Some(_)) => {
                return Err(ApiError::invalid("name a session or a snapshot, not both"));
            }
            (Some(id), None) => Some((id.clone().into(), StoreError::NotFound(id.clone()))),
            (None, Some(id)) => Some((id.clone().into(), StoreError::SessionNotFound(id.clone()))),
            (None, None) => None,
        };
        let mut sessions = Vec::new();
        for scope in &selection.scopes {
            let ids = match &lookup {
                None => store.session_ids(scope).await?,
                Some((lookup, _)) => match store.snapshot(scope, lookup).await {
                    Err(StoreError::NotFound(_) | StoreError::SessionNotFound(_)) => Vec::new(),
                    found => vec![found?.content.session_id.clone()],
                },
            };
            sessions.extend((!ids.is_empty()).then(|| (scope.clone(), ids)));
        }
        match lookup {
            Some((_, missing)) if sessions.is_empty() => Err(missing.into()),
            _ => Ok(Self { store: store.clone(), sessions, selection }),
        }
    }

    /// Writes them to the exporter that `open` gives, on a thread where that may block.
    pub async fn write(
        self,
        open: impl FnOnce() -> io::Result<Exporter> + Send + 'static,
    ) -> Result<Written, ApiError> {
        let runtime = Handle::current();
        let write = move || self.write_all(open().map_err(unwritable)?, &runtime);
        tokio::task::spawn_blocking(write).await.map_err(|panic| unwritable(panic.into()))?
    }

    fn write_all(self, mut exporter: Exporter, runtime: &Handle) -> Result<Written, ApiError> {
        for (scope, ids) in &self.sessions {
            let mut rest = ids.as_slice();
            while !rest.is_empty() {
                let records = runtime.block_on(self.store.export_sessions(scope, rest))?;
                rest = &rest[records.len()..];
                // One that is missing was deleted while the export ran.
                for record in records.into_iter().flatten() {
                    exporter.add(&self.selected(record)?).map_err(unwritable)?;
                }
            }
        }
        exporter.finish().map_err(unwritable)
    }

    fn selected(&self, mut record: SessionRecord) -> Result<SessionRecord, ApiError> {
        if let Some(end) = &self.selection.snapshot_id {
            only_branch(&mut record, end);
            if record.snapshots.is_empty() {
                return Err(StoreError::NotFound(end.clone()).into());
            }
        }
        if !self.selection.with_owners {
            (record.owner, record.shares) = (None, Vec::new());
        }
        Ok(record)
    }
}

fn unwritable(cause: io::Error) -> ApiError {
    ApiError::new(Status::Internal, format!("the export could not be written: {cause}"))
}
