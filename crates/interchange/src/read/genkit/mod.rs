//! Genkit's file stores, in which each file holds a snapshot with its whole state.
//!
//! The files are read twice: once for their links, and then session by session for their changes.
//! So memory holds two states at a time, and not the store.

mod delta;
mod session;

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::forest::Forest;
use super::input::{Files, Json};
use super::record::derived_id;
use super::{ReadError, Reason};
pub use session::SessionReader;

/// What the first reading keeps of a snapshot.
pub struct Header {
    pub file: usize,
    id: String,
    parent: Option<String>,
    session: Option<String>,
    created_at: Option<i64>,
    /// A hash of its history, if a turn could have continued from it.
    history: Option<u64>,
}

/// The snapshots that have been seen.
#[derive(Default)]
pub struct Index {
    headers: Vec<Header>,
    by_id: HashMap<String, usize>,
}

pub fn is_snapshot(item: Json) -> bool {
    item.has("snapshotId") && ["state", "createdAt", "status"].iter().any(|key| item.has(key))
}

/// The session that a file is the pointer of, if it is one.
pub fn pointer_session(name: &str) -> Option<&str> {
    let (folder, base) = name.rsplit_once('/')?;
    base.strip_suffix(".json").filter(|_| folder.rsplit('/').next() == Some(".pointers"))
}

impl Index {
    /// Refuses a snapshot in another folder than the first, since each folder is a tenant's.
    pub fn check_tenant(&self, files: &Files, file: usize) -> Result<(), ReadError> {
        let folder = |file: usize| files.entries[file].name.rsplit_once('/').map_or(".", |it| it.0);
        match self.headers.first().map(|first| folder(first.file)) {
            Some(first) if first != folder(file) => {
                Err(ReadError::SeveralTenants(first.to_owned(), folder(file).to_owned()))
            }
            _ => Ok(()),
        }
    }

    /// Notes the snapshot in `file`.
    pub fn add(&mut self, file: usize, item: Json) -> Result<(), Reason> {
        if self.headers.last().is_some_and(|last| last.file == file) {
            return Err("a file of a Genkit store holds only one snapshot");
        }
        let id = item.get("snapshotId").name().ok_or("its snapshot has no id")?;
        if self.by_id.contains_key(&id) {
            return Err("another file holds a snapshot with the same id");
        }
        delta::State::of(item)?;
        let is_usable = matches!(&*item.get("status").text(), "" | "completed" | "aborted");
        self.by_id.insert(id.clone(), self.headers.len());
        self.headers.push(Header {
            file,
            id,
            parent: item.get("parentId").name(),
            session: item.get("sessionId").or(item.get("state").get("sessionId")).name(),
            created_at: item.get("createdAt").time(),
            history: history_hashes(item).last().copied().filter(|_| is_usable),
        });
        Ok(())
    }

    /// The snapshots by session. One that names none is in its parent's, or else in a new one.
    pub fn into_sessions(self) -> BTreeMap<String, Vec<Header>> {
        let Self { mut headers, by_id } = self;
        let parents = headers.iter().map(|it| by_id.get(it.parent.as_ref()?).copied()).collect();
        let forest = Forest::new(parents, |_| (), &mut Vec::new());
        for index in forest.order {
            if headers[index].session.is_none() {
                headers[index].session = match forest.parents[index] {
                    Some(parent) => headers[parent].session.clone(),
                    None => Some(derived_id(["Genkit", &headers[index].id])),
                };
            }
        }
        let mut sessions: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for mut header in headers {
            sessions.entry(header.session.take().unwrap_or_default()).or_default().push(header);
        }
        sessions
    }
}

/// A hash of each start of a snapshot's history, from its first message to all of it.
fn history_hashes(item: Json) -> Vec<u64> {
    let mut hasher = DefaultHasher::new();
    let hashes = item.get("state").get("messages").items().map(|message| {
        message.compact().hash(&mut hasher);
        hasher.finish()
    });
    hashes.collect()
}
