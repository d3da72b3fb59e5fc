//! Makes the record of one session of a Genkit store.

use std::collections::HashMap;
use std::io;

use forkline_protocol::{SessionRecord, SnapshotRecord};

use super::delta::{State, ending};
use super::{Header, history_hashes};
use crate::read::forest::Forest;
use crate::read::input::{Document, Files, Json, split};
use crate::read::{ReadLimits, Reason, record};

const UNREADABLE: Reason = "one of its files could not be read a second time";

/// Reads the files of one session.
pub struct SessionReader<'a, 'f> {
    pub files: &'a Files<'f>,
    pub limits: ReadLimits,
    pub headers: &'a [Header],
    pub notes: Vec<Reason>,
}

impl SessionReader<'_, '_> {
    /// The record, open at the snapshot that the file `pointer` names, or else at the newest.
    pub fn read(&mut self, id: &str, pointer: Option<usize>) -> Result<SessionRecord, Reason> {
        let (headers, parents) = (self.headers, self.parents()?);
        let key = |index: usize| (headers[index].created_at, &headers[index].id);
        let forest = Forest::new(parents, key, &mut self.notes);
        let mut record = SessionRecord { session_id: id.into(), ..SessionRecord::default() };
        // For each snapshot, the one whose file has its state.
        let mut state_from: Vec<Option<usize>> = vec![None; headers.len()];
        let (mut last, mut bytes) = ((None, State::default()), 0);
        for &index in &forest.order {
            let parent = forest.parents[index];
            let source = parent.and_then(|parent| state_from[parent]);
            let before = if last.0 == source { last.1 } else { self.state_again(source, index)? };
            let (snapshot, state) = self.snapshot(index, parent, &before)?;
            state_from[index] = if state.is_some() { Some(index) } else { source };
            last = (state_from[index], state.unwrap_or(before));
            bytes += serde_json::to_vec(&snapshot).map_or(0, |json| json.len() as u64);
            if bytes > self.limits.conversation_bytes {
                return Err(record::TOO_LARGE);
            }
            record.snapshots.push(snapshot);
        }
        let newest = forest.order.iter().max_by_key(|&&index| headers[index].created_at);
        let head = pointer.and_then(|file| self.pointed_at(file)).or(newest.copied());
        record.head = head.map(|index| headers[index].id.as_str().into()).unwrap_or_default();
        record::finish(&mut record);
        Ok(record)
    }

    fn parents(&mut self) -> Result<Vec<Option<usize>>, Reason> {
        let indexed = || self.headers.iter().zip(0..);
        let by_id: HashMap<&str, usize> = indexed().map(|(it, at)| (it.id.as_str(), at)).collect();
        let by_history: HashMap<u64, usize> =
            indexed().filter_map(|(it, at)| Some((it.history?, at))).collect();
        let mut parents = Vec::new();
        for header in self.headers {
            let parent = if header.parent.as_ref() == Some(&header.id) {
                // Genkit JS does this to a detached turn.
                self.notes.push("a snapshot that named itself as parent was placed by its history");
                let starts = self.open(header.file, |item| Ok(history_hashes(item)))?;
                starts.iter().rev().skip(1).find_map(|hash| by_history.get(hash))
            } else {
                let parent = header.parent.as_deref().map(|id| by_id.get(id));
                if parent == Some(None) {
                    self.notes.push("a snapshot whose parent is missing became a root");
                }
                parent.flatten()
            };
            parents.push(parent.copied());
        }
        Ok(parents)
    }

    fn snapshot(
        &mut self,
        index: usize,
        mut parent: Option<usize>,
        before: &State,
    ) -> Result<(SnapshotRecord, Option<State>), Reason> {
        let (header, mut notes) = (&self.headers[index], Vec::new());
        let (state, (reason, error), updated_at) = self.open(header.file, |item| {
            Ok((State::of(item)?, ending(item, &mut notes), item.get("updatedAt").time()))
        })?;
        let after = state.as_ref().unwrap_or(before);
        if parent.take_if(|_| after.artifacts_after(before).is_none()).is_some() {
            notes.push("a snapshot that removed or moved an artifact became a root");
        }
        let nothing = State::default();
        let (input, mut output) = after.turn_after(parent.map_or(&nothing, |_| before), &mut notes);
        (output.finish_reason, output.error) = (Some(reason), error);
        self.notes.append(&mut notes);
        let snapshot = SnapshotRecord {
            snapshot_id: header.id.as_str().into(),
            parent_id: parent.map(|parent| self.headers[parent].id.as_str().into()),
            created_at: header.created_at,
            updated_at,
            input,
            output,
            ..SnapshotRecord::default()
        };
        Ok((snapshot, state))
    }

    /// The state of `source`, for another of its descendants.
    fn state_again(&self, source: Option<usize>, child: usize) -> Result<State, Reason> {
        let Some(source) = source else { return Ok(State::default()) };
        // A child is seldom the smaller. Many tiny ones of a huge parent must not take for ever.
        let size = |index: usize| self.files.entries[self.headers[index].file].size;
        self.files.charge(size(source).saturating_sub(size(child))).map_err(|_| UNREADABLE)?;
        Ok(self.open(self.headers[source].file, State::of)?.unwrap_or_default())
    }

    fn pointed_at(&mut self, file: usize) -> Option<usize> {
        let id = self.open(file, |item| Ok(item.get("currentSnapshotId").name())).ok().flatten();
        let index = self.headers.iter().position(|header| Some(&header.id) == id.as_ref());
        if index.is_none() {
            self.notes.push("its pointer names none of its snapshots, so it opens at the newest");
        }
        index
    }

    /// Calls `read` with the first value of a file.
    fn open<T>(
        &self,
        file: usize,
        read: impl FnOnce(Json) -> Result<T, Reason>,
    ) -> Result<T, Reason> {
        let (mut read, mut outcome) = (Some(read), Err(UNREADABLE));
        let finished = self.files.read(file, |bytes| {
            split::<io::Error>(bytes, self.limits.conversation_bytes, &mut |piece| {
                if let Ok(json) = piece.json
                    && let Some(read) = read.take()
                {
                    let document = Document::new(&json, self.limits.conversation_values());
                    outcome = document.and_then(|document| read(document.root()));
                }
                Ok(())
            })
        });
        finished.flatten().map_or(Err(UNREADABLE), |()| outcome)
    }
}
