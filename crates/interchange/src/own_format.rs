//! The frame of forkline's own export: a first line, one `SessionRecord` a line, and a last line.

use serde::{Deserialize, Serialize};

/// The version that is written, and the newest that is read.
pub const VERSION: u32 = 1;

/// The first or the last line.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "forkline", rename_all = "camelCase")]
pub enum Marker {
    /// The first line.
    Export { version: u32 },
    /// The last line, without which the file was cut.
    End { sessions: u64 },
}
