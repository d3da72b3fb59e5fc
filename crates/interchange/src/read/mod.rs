//! Turns an export into session records, one conversation at a time.

mod chat;
mod file;
mod forest;
mod formats;
mod found;
mod genkit;
mod input;
mod own;
mod record;

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek};
use std::ops::ControlFlow;
use std::path::Path;

use found::Reason;
pub use found::{Found, ReadError, ReadLimits};
use input::{Files, Kind};

const PASSED_OVER: Reason = "a file that holds no conversations was passed over";

/// Takes each thing that is found, with the fraction of the input that has been read.
pub type Sink<'a> = dyn FnMut(Found, f32) -> ControlFlow<()> + 'a;

/// Reads a file, a zip or a folder, until its end or until `sink` breaks.
///
/// What `sink` was given before an error is whole, and may be kept.
pub fn read_path(path: &Path, limits: ReadLimits, sink: &mut Sink) -> Result<(), ReadError> {
    let files = if path.is_dir() {
        Files::of_folder(path, limits)?
    } else {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Files::of_file(&name, File::open(path)?, limits)?
    };
    read_files(&files, limits, sink)
}

/// Reads a file or a zip that has no name, such as an upload, from its start.
pub fn read_file(
    file: impl Read + Seek,
    limits: ReadLimits,
    sink: &mut Sink,
) -> Result<(), ReadError> {
    read_files(&Files::of_file("", file, limits)?, limits, sink)
}

fn read_files(files: &Files, limits: ReadLimits, sink: &mut Sink) -> Result<(), ReadError> {
    let is_text =
        |it: &&input::Entry| it.kind == Kind::Json && genkit::pointer_session(&it.name).is_none();
    let total = files.entries.iter().filter(is_text).map(|entry| entry.size).sum();
    let snapshots = genkit::Index::default();
    let mut reading = Reading { files, limits, sink, snapshots, total, done: 0, has_found: false };
    match reading.run() {
        Ok(()) if !reading.has_found => Err(ReadError::NoConversations),
        Ok(()) | Err(Stop::Asked) => Ok(()),
        Err(Stop::Error(error)) => Err(error),
    }
}

/// Why reading ends early.
enum Stop {
    Asked,
    Error(ReadError),
}

impl From<ReadError> for Stop {
    fn from(error: ReadError) -> Self {
        Self::Error(error)
    }
}

/// One pass over an input.
struct Reading<'a, 'f> {
    files: &'a Files<'f>,
    limits: ReadLimits,
    sink: &'a mut Sink<'a>,
    snapshots: genkit::Index,
    /// The bytes of the files that may hold conversations, and of those that have been read.
    total: u64,
    done: u64,
    /// Whether it met a conversation, readable or not, or an export of ours without any.
    has_found: bool,
}

impl Reading<'_, '_> {
    fn run(&mut self) -> Result<(), Stop> {
        let (files, mut pointers) = (self.files, HashMap::new());
        for (index, entry) in files.entries.iter().enumerate() {
            match genkit::pointer_session(&entry.name) {
                Some(session) => drop(pointers.insert(session, index)),
                None if entry.kind == Kind::Json => file::read(self, index)?,
                None => {}
            }
        }
        for (id, headers) in std::mem::take(&mut self.snapshots).into_sessions() {
            self.genkit_session(&id, &headers, pointers.get(id.as_str()).copied())?;
        }
        for entry in files.entries.iter().filter(|entry| !entry.was_read.get()) {
            let place = entry.name.clone();
            let message = match &entry.kind {
                Kind::Unreadable(cause) => {
                    let reason = format!("the file could not be read: {cause}");
                    self.give(Found::Failed { place, reason }, 0)?;
                    continue;
                }
                Kind::Personal => "a file about the account was not opened",
                Kind::Leftover => "a file that was never finished was passed over",
                Kind::Json | Kind::Other => PASSED_OVER,
            };
            self.give(Found::Note { place, message: message.into() }, 0)?;
        }
        Ok(())
    }

    fn genkit_session(
        &mut self,
        id: &str,
        headers: &[genkit::Header],
        pointer: Option<usize>,
    ) -> Result<(), Stop> {
        let Self { files, limits, .. } = *self;
        let mut reader = genkit::SessionReader { files, limits, headers, notes: Vec::new() };
        let place = format!("session {:.80}", id.escape_debug().to_string());
        let found = match reader.read(id, pointer) {
            Ok(record) => file::session("Genkit", place, record, reader.notes),
            Err(reason) => file::failed(place, reason),
        };
        self.done += headers.iter().map(|header| files.entries[header.file].size).sum::<u64>();
        self.give(found, 0)
    }

    /// Hands `found` on. `within_file` is how much of the current file has been read.
    fn give(&mut self, found: Found, within_file: u64) -> Result<(), Stop> {
        // Its images may have been past the limit.
        self.files.charge(0)?;
        self.has_found |= !matches!(found, Found::Note { .. });
        let fraction = (self.done + within_file) as f64 / self.total.max(1) as f64;
        match (self.sink)(found, fraction.min(1.0) as f32) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Stop::Asked),
        }
    }
}
