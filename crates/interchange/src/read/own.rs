//! Follows the frame of forkline's own export.

use forkline_protocol::{SessionRecord, parse_json};

use super::input::Json;
use super::{ReadError, Reason};
use crate::own_format::{Marker, VERSION};

const CUT: Reason = "the export lacks its last line, so it was cut short";

/// Where one file is in an export.
#[derive(Default)]
pub struct Frame {
    /// The lines since the first, until the last is met.
    sessions: Option<u64>,
}

impl Frame {
    pub fn is_open(&self) -> bool {
        self.sessions.is_some()
    }

    /// Counts a line that should be a session, readable or not.
    pub fn count(&mut self) {
        self.sessions = self.sessions.map(|count| count + 1);
    }

    /// Takes a first or a last line, and says what is wrong with the export, if anything is.
    pub fn mark(&mut self, line: Json) -> Result<Option<Reason>, ReadError> {
        Ok(match line.decode() {
            Ok(Marker::Export { version }) if version > VERSION => {
                return Err(ReadError::NewerVersion(version));
            }
            Ok(Marker::Export { .. }) => self.sessions.replace(0).map(|_| CUT),
            Ok(Marker::End { sessions }) => (self.sessions.take() != Some(sessions))
                .then_some("the export's last line counts other sessions, so a part is missing"),
            Err(_) => Some("it is neither the first nor the last line of a forkline export"),
        })
    }

    /// What is wrong, if the file ends here.
    pub fn end(&self) -> Option<Reason> {
        self.sessions.map(|_| CUT)
    }
}

pub fn is_marker(item: Json) -> bool {
    item.get("forkline").is_string()
}

pub fn is_session(item: Json) -> bool {
    item.has("snapshots") && item.has("head")
}

/// Reads a session's line. Whether its snapshots fit together is for the store to check.
pub fn session(line: Json) -> Result<SessionRecord, Reason> {
    parse_json(&line.compact())
        .map_err(|_| "a field of the session is missing, or of the wrong type")
}
