//! Reads one file: tells what each of its values is, and hands it to that format's reader.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{self, Read};

use super::formats::{self, Format};
use super::input::{Document, Json, NOT_JSON, Piece, split};
use super::{Found, PASSED_OVER, ReadError, Reading, Reason, Stop, genkit, own};

const NOT_A_CHAT: Reason = "it is not a conversation in a known format";
/// A file that starts with this many values and no conversation is given up.
const MAX_HELD: usize = 1000;
const MAX_LABEL_CHARS: usize = 80;

/// Why a file is not read to its end.
enum Halt {
    Io(io::Error),
    NoChats,
    Stop(Stop),
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<ReadError> for Halt {
    fn from(error: ReadError) -> Self {
        Self::Stop(error.into())
    }
}

struct FileReader<'r, 'a, 'f> {
    reading: &'r mut Reading<'a, 'f>,
    file: usize,
    position: &'r Cell<u64>,
    /// What is wrong with the values before the first conversation, since there may be none.
    held: Option<Vec<Found>>,
    frame: own::Frame,
    is_snapshot: bool,
}

/// Reports the conversations of `file`, or that it has none.
pub fn read(reading: &mut Reading, file: usize) -> Result<(), Stop> {
    let (files, limit, position) =
        (reading.files, reading.limits.conversation_bytes, &Cell::new(0));
    let (held, frame) = (Some(Vec::new()), own::Frame::default());
    let mut reader = FileReader { reading, file, position, held, frame, is_snapshot: false };
    let outcome = files.read(file, |bytes| {
        split(Counted { bytes, position }, limit, &mut |piece| reader.take(piece))
    });
    let problem = match outcome.unwrap_or_else(|error| Err(error.into())) {
        Ok(()) | Err(Halt::NoChats) => reader.frame.end().map(String::from),
        Err(Halt::Io(cause)) => Some(format!("the file could not be read: {cause}")),
        Err(Halt::Stop(stop)) => return Err(stop),
    };
    let FileReader { held, is_snapshot, .. } = reader;
    let entry = &files.entries[file];
    // A snapshot counts as read once its session is.
    reading.done += if is_snapshot { 0 } else { entry.size };
    let place = if entry.name.is_empty() { "the file" } else { &entry.name }.to_owned();
    let is_damage = |found: &Found| matches!(found, Found::Failed { reason, .. } if reason != NOT_A_CHAT && reason != NOT_JSON);
    match (problem, held) {
        (Some(reason), _) => reading.give(Found::Failed { place, reason }, 0),
        (None, None) => Ok(()),
        (None, Some(held)) if held.first().is_some_and(is_damage) => {
            held.into_iter().try_for_each(|found| reading.give(found, 0))
        }
        (None, Some(_)) => reading.give(Found::Note { place, message: PASSED_OVER.into() }, 0),
    }
}

impl FileReader<'_, '_, '_> {
    fn take(&mut self, Piece { position, json }: Piece) -> Result<(), Halt> {
        let max_values = self.reading.limits.conversation_values();
        let text = json.as_deref().map_err(|reason| *reason);
        let document = match text.and_then(|text| Document::new(text, max_values)) {
            Ok(document) => document,
            Err(reason) => {
                self.frame.count();
                return self.give(failed(self.place(None, &position), reason));
            }
        };
        let item = document.root();
        let Some(mut found) = self.read_item(item, self.place(formats::label(item), &position))?
        else {
            return Ok(());
        };
        if let (Found::Session { notes, .. }, Ok(Cow::Owned(_))) = (&mut found, &json) {
            notes.push("bytes that are not UTF-8 were replaced".into());
        }
        self.give(found)
    }

    fn read_item(&mut self, item: Json, place: String) -> Result<Option<Found>, Halt> {
        let Reading { files, limits, .. } = *self.reading;
        if own::is_marker(item) {
            self.reading.has_found = true;
            self.recognised()?;
            return Ok(self.frame.mark(item)?.map(|reason| failed(place, reason)));
        }
        let outcome = if self.frame.is_open() || own::is_session(item) {
            self.frame.count();
            own::session(item).map(|record| Some(("forkline", record, Vec::new())))
        } else if genkit::is_snapshot(item) {
            self.recognised()?;
            self.reading.snapshots.check_tenant(files, self.file)?;
            let added = self.reading.snapshots.add(self.file, item);
            self.is_snapshot |= added.is_ok();
            return Ok(added.err().map(|reason| failed(place, reason)));
        } else if let Some(format) = Format::of(item) {
            // As base64, the images then take half of what a conversation may.
            format.read(item, files, limits.conversation_bytes / 8 * 3).and_then(|mut chat| {
                let record =
                    chat.build(format.name(), limits.conversation_bytes.saturating_mul(2))?;
                Ok(record.map(|record| (format.name(), record, chat.notes)))
            })
        } else if formats::is_shell(item) {
            return Ok(Some(Found::Empty { place }));
        } else {
            return Ok(Some(failed(place, NOT_A_CHAT)));
        };
        self.recognised()?;
        Ok(Some(match outcome {
            Ok(Some((format, record, notes))) => session(format, place, record, notes),
            Ok(None) => Found::Empty { place },
            Err(reason) => failed(place, reason),
        }))
    }

    fn recognised(&mut self) -> Result<(), Halt> {
        self.held.take().into_iter().flatten().try_for_each(|found| self.give(found))
    }

    fn give(&mut self, found: Found) -> Result<(), Halt> {
        match &mut self.held {
            Some(held) if held.len() == MAX_HELD => return Err(Halt::NoChats),
            Some(held) => held.push(found),
            None => self.reading.give(found, self.position.get()).map_err(Halt::Stop)?,
        }
        Ok(())
    }

    fn place(&self, label: Option<String>, position: &str) -> String {
        let within = match self.reading.files.entries[self.file].name.as_str() {
            "" => position.to_owned(),
            file => format!("{position} of {file}"),
        };
        let Some(label) = label else { return within };
        let label = label.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
        format!("\"{}\" ({within})", String::from_iter(label.take(MAX_LABEL_CHARS)))
    }
}

pub fn failed(place: String, reason: Reason) -> Found {
    Found::Failed { place, reason: reason.to_owned() }
}

pub fn session(
    format: &'static str,
    place: String,
    record: forkline_protocol::SessionRecord,
    notes: Vec<Reason>,
) -> Found {
    Found::Session { format, place, record, notes: notes.into_iter().map(String::from).collect() }
}

struct Counted<'a> {
    bytes: &'a mut dyn Read,
    position: &'a Cell<u64>,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.position.update(|position| position + count as u64);
        Ok(count)
    }
}
