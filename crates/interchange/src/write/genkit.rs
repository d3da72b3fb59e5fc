//! A file store as Genkit JS and Go keep one: each snapshot with its whole state.

use std::io;
use std::iter::successors;

use forkline_protocol::{
    Branches, SessionId, SessionRecord, SessionSnapshot, SessionState, SnapshotId, SnapshotRecord,
    SnapshotStatus,
};
use serde_json::json;

use super::folder::Folder;
use super::{Format, Written, rfc3339};

/// With `.json` and Genkit's suffix for a temporary file, it stays under every system's limit.
const MAX_NAME_BYTES: usize = 128;

pub(super) struct FileStore<F>(pub F);

impl<F: Folder> Format for FileStore<F> {
    fn add(&mut self, session: &SessionRecord, written: &mut Written) -> io::Result<()> {
        let branches = Branches::of(session);
        let session_id = SessionId::from(file_name(&session.session_id));
        written.replaced_ids += u64::from(session_id != session.session_id);
        for snapshot in session.snapshots.iter().filter(|snapshot| !snapshot.hidden) {
            let whole = whole_snapshot(&branches, &session_id, snapshot)?;
            let path = format!("global/{}.json", whole.snapshot_id);
            self.0.put(&path, &serde_json::to_vec(&whole)?)?;
            written.snapshots += 1;
            written.replaced_ids += u64::from(whole.snapshot_id != snapshot.snapshot_id);
        }
        let head = branches.get(&session.head);
        let pointer = json!({
            "currentSnapshotId": file_name(&session.head),
            "currentCreatedAt": rfc3339(head.and_then(|head| head.created_at)),
            "updatedAt": rfc3339(session.updated_at),
        });
        self.0.put(&format!("global/.pointers/{session_id}.json"), pointer.to_string().as_bytes())
    }

    fn finish(self: Box<Self>, _: &Written) -> io::Result<()> {
        self.0.finish()
    }
}

fn whole_snapshot(
    branches: &Branches<'_>,
    session_id: &SessionId,
    snapshot @ SnapshotRecord { snapshot_id: id, output, .. }: &SnapshotRecord,
) -> io::Result<SessionSnapshot> {
    let mut ancestors = successors(branches.parent(snapshot), |child| branches.parent(child));
    let parent = ancestors.find(|ancestor| !ancestor.hidden);
    let side = branches.side_state(id).map_err(io::Error::other)?;
    Ok(SessionSnapshot {
        snapshot_id: file_name(id).into(),
        session_id: Some(session_id.clone()),
        parent_id: parent.map(|parent| SnapshotId::from(file_name(&parent.snapshot_id))),
        created_at: rfc3339(snapshot.created_at).unwrap_or_default(),
        updated_at: rfc3339(snapshot.updated_at),
        heartbeat_at: None,
        // Nothing there would ever finish it.
        status: Some(output.status())
            .filter(|status| *status != SnapshotStatus::Pending)
            .unwrap_or(SnapshotStatus::Failed),
        finish_reason: output.finish_reason.clone(),
        error: output.error.clone(),
        state: SessionState {
            session_id: Some(session_id.clone()),
            messages: branches.messages(id),
            custom: side.custom().cloned(),
            artifacts: side.artifacts,
        },
    })
}

/// The id, if Genkit and every file system take it as a name, and otherwise a hash of it.
fn file_name(id: &str) -> String {
    let is_plain = |it: char| !it.is_control() && !r#"/\:*?"<>|"#.contains(it);
    let is_fit = id.len() <= MAX_NAME_BYTES
        && id.chars().all(is_plain)
        && !id.starts_with('.')
        && !id.contains("..");
    if is_fit { id.into() } else { blake3::hash(id.as_bytes()).to_hex()[..32].into() }
}
