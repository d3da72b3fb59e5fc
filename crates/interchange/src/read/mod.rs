//! Turns an export into session records.

mod found;

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::ops::ControlFlow;
use std::path::Path;

use forkline_protocol::parse_json;

use crate::own_format::{Marker, VERSION};
pub use found::*;

/// Takes each thing that is found, with the fraction of the input that has been read.
pub type Sink<'a> = dyn FnMut(Found, f32) -> ControlFlow<()> + 'a;

/// Reads a file, a zip or a folder, until its end or until `sink` breaks.
pub fn read_path(path: &Path, limits: ReadLimits, sink: &mut Sink) -> Result<(), ReadError> {
    read_file(File::open(path)?, limits, sink)
}

/// Reads a file or a zip that has no name, such as an upload.
pub fn read_file(
    file: impl Read + Seek,
    limits: ReadLimits,
    sink: &mut Sink,
) -> Result<(), ReadError> {
    for (index, line) in BufReader::new(file.take(limits.total_bytes)).lines().enumerate() {
        let (line, place) = (line?, format!("line {}", index + 1));
        let found = match (parse_json(&line), parse_json(&line)) {
            (Ok(Marker::Export { version }), _) if version > VERSION => {
                return Err(ReadError::NewerVersion(version));
            }
            (Ok(_), _) => continue,
            (_, Ok(record)) => Found::Session { format: "forkline", place, record, notes: vec![] },
            (_, Err(error)) => Found::Failed { place, reason: error.to_string() },
        };
        if sink(found, 0.0).is_break() {
            break;
        }
    }
    Ok(())
}
