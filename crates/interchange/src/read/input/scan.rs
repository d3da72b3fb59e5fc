//! Finds where one JSON value ends, even if it is broken, without parsing it.

/// Why a scan paused.
#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    /// The value ended, or the next one began before it did.
    Ended,
    /// A list opened directly within the value.
    ListOpened,
}

/// The state within one value.
#[derive(Default)]
pub struct Scan {
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
    is_at_line_start: bool,
    /// The last byte outside a string that was not white space.
    last: u8,
}

impl Scan {
    /// A scan that starts between the fields of an object.
    pub fn within_object() -> Self {
        Self { depth: 1, ..Self::default() }
    }

    /// How many of `bytes` belong to the value, up to the next pause.
    pub fn advance(&mut self, bytes: &[u8]) -> (usize, Option<Pause>) {
        let mut at = 0;
        while at < bytes.len() {
            if self.is_in_string && !self.is_escaped {
                let Some(plain) = memchr::memchr3(b'"', b'\\', b'\n', &bytes[at..]) else { break };
                at += plain;
            }
            let byte = bytes[at];
            if !self.is_in_string && self.ends_before(byte) {
                return (at, Some(Pause::Ended));
            }
            at += 1;
            self.is_at_line_start = byte == b'\n';
            if self.is_in_string {
                // No string holds a line break, so a missing quote spoils only its own line.
                self.is_in_string = byte != b'\n' && (self.is_escaped || byte != b'"');
                self.is_escaped = !self.is_escaped && byte == b'\\';
            } else if let Some(pause) = self.take(byte) {
                return (at, Some(pause));
            }
        }
        (bytes.len(), None)
    }

    fn ends_before(&self, byte: u8) -> bool {
        match byte {
            b',' | b']' => self.depth == 0,
            b'{' => self.is_at_line_start && !matches!(self.last, b'[' | b',' | b':'),
            _ => false,
        }
    }

    fn take(&mut self, byte: u8) -> Option<Pause> {
        if !byte.is_ascii_whitespace() {
            self.last = byte;
        }
        match byte {
            b'"' => self.is_in_string = true,
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' if self.depth <= 1 => return Some(Pause::Ended),
            b'}' | b']' => self.depth -= 1,
            _ => {}
        }
        (byte == b'[' && self.depth == 2).then_some(Pause::ListOpened)
    }
}
