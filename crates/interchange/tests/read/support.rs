use std::collections::{HashMap, HashSet};
use std::io::{Cursor, Write};
use std::ops::ControlFlow;
use std::path::Path;

use forkline_interchange::{Found, ReadError, ReadLimits, read_file, read_path};
use forkline_protocol::{SessionRecord, SharedMessage, SnapshotId, SnapshotRecord, SnapshotStatus};
use serde_json::Value;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// All that an input gave.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub records: Vec<SessionRecord>,
    pub formats: Vec<&'static str>,
    pub notes: Vec<String>,
    pub empty: usize,
    /// Each as "place: reason".
    pub failures: Vec<String>,
    /// Each as "place: message".
    pub file_notes: Vec<String>,
    pub fractions: Vec<f32>,
}

impl Outcome {
    fn take(&mut self, found: Found, fraction: f32) -> ControlFlow<()> {
        self.fractions.push(fraction);
        match found {
            Found::Session { format, record, notes, .. } => {
                if format != "forkline" {
                    check_contract(&record);
                }
                self.formats.push(format);
                self.records.push(record);
                self.notes.extend(notes);
            }
            Found::Empty { .. } => self.empty += 1,
            Found::Failed { place, reason } => self.failures.push(format!("{place}: {reason}")),
            Found::Note { place, message } => self.file_notes.push(format!("{place}: {message}")),
        }
        ControlFlow::Continue(())
    }

    /// The one conversation, which nothing failed beside.
    #[track_caller]
    pub fn only(&self) -> &SessionRecord {
        assert_eq!((self.records.len(), &self.failures), (1, &Vec::new()));
        &self.records[0]
    }

    pub fn noted(&self, words: &str) -> usize {
        self.notes.iter().filter(|note| note.contains(words)).count()
    }

    pub fn titles(&self) -> Vec<&str> {
        self.records.iter().filter_map(|record| record.title.as_deref()).collect()
    }
}

pub fn read_with(bytes: impl AsRef<[u8]>, limits: ReadLimits) -> Result<Outcome, ReadError> {
    let mut outcome = Outcome::default();
    read_file(Cursor::new(bytes), limits, &mut |found, at| outcome.take(found, at))?;
    Ok(outcome)
}

#[track_caller]
pub fn read(bytes: impl AsRef<[u8]>) -> Outcome {
    read_with(bytes, ReadLimits::default()).unwrap()
}

#[track_caller]
pub fn read_json(json: &Value) -> Outcome {
    read(json.to_string())
}

pub fn refusal(bytes: impl AsRef<[u8]>) -> String {
    read_with(bytes, ReadLimits::default()).unwrap_err().to_string()
}

pub fn read_at(path: &Path) -> Result<Outcome, ReadError> {
    let mut outcome = Outcome::default();
    read_path(path, ReadLimits::default(), &mut |found, at| outcome.take(found, at))?;
    Ok(outcome)
}

/// What the doc comments of the record promise.
fn check_contract(record: &SessionRecord) {
    let mut statuses: HashMap<&SnapshotId, SnapshotStatus> = HashMap::new();
    for (snapshot, order) in record.snapshots.iter().zip(1..) {
        assert_eq!(snapshot.order, order);
        assert_ne!(snapshot.output.status(), SnapshotStatus::Pending);
        assert!(snapshot.parent_id.iter().all(|it| statuses[it] != SnapshotStatus::Failed));
        assert!(statuses.insert(&snapshot.snapshot_id, snapshot.output.status()).is_none());
    }
    assert!(statuses.contains_key(&record.head));
    for (pick, order) in record.picks.iter().zip(record.snapshots.len() as u32 + 1..) {
        assert!(pick.order == order && pick.passed_over.is_empty());
        assert!(statuses.contains_key(&pick.chosen));
    }
}

/// The snapshots from a root down to `id`.
pub fn path<'a>(record: &'a SessionRecord, id: &str) -> Vec<&'a SnapshotRecord> {
    let (mut next, mut path) = (Some(id), Vec::new());
    for snapshot in record.snapshots.iter().rev() {
        if next == Some(&*snapshot.snapshot_id) {
            next = snapshot.parent_id.as_deref();
            path.push(snapshot);
        }
    }
    path.reverse();
    path
}

pub fn history(record: &SessionRecord, id: &str) -> Vec<SharedMessage> {
    let mut history = Vec::new();
    path(record, id).iter().for_each(|it| it.output.extend_history(&it.input, &mut history));
    history
}

/// A history as "user: Hi | model: Hello".
pub fn line(record: &SessionRecord, id: &str) -> String {
    let said = history(record, id).into_iter().map(|it| format!("{}: {}", it.role(), it.text()));
    Vec::from_iter(said).join(" | ")
}

pub fn open_line(record: &SessionRecord) -> String {
    line(record, &record.head)
}

/// The line of each leaf.
pub fn branches(record: &SessionRecord) -> Vec<String> {
    let parents: HashSet<_> = record.snapshots.iter().flat_map(|it| &it.parent_id).collect();
    let ids = record.snapshots.iter().map(|it| &it.snapshot_id);
    ids.filter(|id| !parents.contains(id)).map(|id| line(record, id)).collect()
}

/// The open history as JSON.
pub fn open_json(record: &SessionRecord) -> Value {
    serde_json::to_value(history(record, &record.head)).unwrap()
}

pub type Entries = Vec<(String, Vec<u8>)>;

pub fn entry(name: &str, bytes: impl AsRef<[u8]>) -> (String, Vec<u8>) {
    (name.to_owned(), bytes.as_ref().to_vec())
}

pub fn zip_by(method: CompressionMethod, entries: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn zip(entries: &[(String, Vec<u8>)]) -> Vec<u8> {
    zip_by(CompressionMethod::Deflated, entries)
}

pub fn folder(entries: &[(String, Vec<u8>)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in entries {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}
