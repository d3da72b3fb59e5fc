//! Writes sessions in each export format, one at a time.

mod branch;
mod folder;
mod genkit;
mod markdown;
mod own;
mod pairs;

use std::io::{self, Write};
use std::path::Path;

use forkline_protocol::{ExportFormat, SessionRecord};

pub use self::branch::only_branch;
use self::folder::{Directory, Zip};

/// What an export holds, and what it does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Written {
    /// The sessions that it was given.
    pub sessions: u64,
    /// The snapshots that it holds; none in a file of pairs.
    pub snapshots: u64,
    /// The preference pairs that it holds.
    pub pairs: u64,
    /// Pairs that were left out: one reply is unfinished, both are the same, or text is not all.
    pub unfit_pairs: u64,
    /// Ids that were replaced, since they are not fit to name a file.
    pub replaced_ids: u64,
}

trait Format: Send {
    fn add(&mut self, session: &SessionRecord, written: &mut Written) -> io::Result<()>;

    fn finish(self: Box<Self>, written: &Written) -> io::Result<()>;
}

/// An export that is being written. It is whole only after [`Exporter::finish`].
pub struct Exporter {
    format: Box<dyn Format>,
    written: Written,
}

impl Exporter {
    /// Writes one file to `out`, which should be buffered. A Genkit store is written as a zip.
    pub fn new(format: ExportFormat, mut out: impl Write + Send + 'static) -> io::Result<Self> {
        Ok(match format {
            ExportFormat::Forkline => {
                own::begin(&mut out)?;
                Self::of(own::Lines(out))
            }
            ExportFormat::Genkit => Self::of(genkit::FileStore(Zip::new(out))),
            ExportFormat::Markdown => Self::of(markdown::Document(out)),
            ExportFormat::DpoTrl => Self::of(pairs::Pairs { out, line: pairs::trl }),
            ExportFormat::DpoOpenai => Self::of(pairs::Pairs { out, line: pairs::openai }),
        })
    }

    /// Writes a Genkit file store into `directory`. It replaces no file.
    pub fn genkit_directory(directory: &Path) -> Self {
        Self::of(genkit::FileStore(Directory(directory.into())))
    }

    fn of(format: impl Format + 'static) -> Self {
        Self { format: Box::new(format), written: Written::default() }
    }

    /// Writes one more session.
    pub fn add(&mut self, session: &SessionRecord) -> io::Result<()> {
        self.format.add(session, &mut self.written)?;
        self.written.sessions += 1;
        Ok(())
    }

    /// Writes the end, and flushes.
    pub fn finish(self) -> io::Result<Written> {
        self.format.finish(&self.written).map(|()| self.written)
    }
}

fn write_line(out: &mut impl Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

fn rfc3339(milliseconds: Option<i64>) -> Option<String> {
    Some(format!("{:.3}", jiff::Timestamp::from_millisecond(milliseconds?).ok()?))
}
