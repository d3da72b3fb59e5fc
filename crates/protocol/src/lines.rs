//! Splits a byte stream into lines, however its reads are cut.

/// Reassembles lines from reads that may end anywhere, also inside a character.
#[derive(Debug, Default)]
pub struct LineDecoder {
    unfinished: Vec<u8>,
}

impl LineDecoder {
    /// Calls `on_line` with each non-empty line that `bytes` completes, without its LF or CRLF.
    /// Feed a final `b"\n"` to get a last line that has no ending.
    pub fn feed<E>(
        &mut self,
        mut bytes: &[u8],
        mut on_line: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            let mut line = &bytes[..end];
            bytes = &bytes[end + 1..];
            if !self.unfinished.is_empty() {
                self.unfinished.extend_from_slice(line);
                line = &self.unfinished;
            }
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            let handled = if line.is_empty() { Ok(()) } else { on_line(line) };
            self.unfinished.clear();
            handled?;
        }
        self.unfinished.extend_from_slice(bytes);
        Ok(())
    }

    /// Takes the line that has not ended yet.
    pub(crate) fn take_pending(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.unfinished)
    }

    /// The length of the line that has not ended yet, for callers that bound it.
    pub fn pending_bytes(&self) -> usize {
        self.unfinished.len()
    }
}
