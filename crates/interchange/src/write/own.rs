//! forkline's own format.

use std::io::{self, Write};

use forkline_protocol::SessionRecord;

use super::{Format, Written, write_line};
use crate::own_format::{Marker, VERSION};

pub(super) struct Lines<W>(pub W);

pub(super) fn begin(out: &mut impl Write) -> io::Result<()> {
    write_line(out, &Marker::Export { version: VERSION })
}

impl<W: Write + Send> Format for Lines<W> {
    fn add(&mut self, session: &SessionRecord, written: &mut Written) -> io::Result<()> {
        written.snapshots += session.snapshots.len() as u64;
        write_line(&mut self.0, session)
    }

    fn finish(mut self: Box<Self>, written: &Written) -> io::Result<()> {
        write_line(&mut self.0, &Marker::End { sessions: written.sessions })?;
        self.0.flush()
    }
}
