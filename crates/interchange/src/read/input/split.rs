//! Cuts a stream into conversations: the items of a list, of `{"conversations": [...]}`, or values
//! that follow one another. Only one is in memory at a time.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::IgnoredAny;

use super::scan::{Pause, Scan};
use crate::read::Reason;

/// The reason for a line that does not even start as JSON does.
pub const NOT_JSON: Reason = "it is not JSON";
const BROKEN: Reason = "its JSON is broken";
const CUT: Reason = "the file is cut short here, or its JSON is broken from here on";
const TOO_LARGE: Reason = "it is larger than the limit for one conversation";

/// One value of a stream.
pub struct Piece<'a> {
    /// Such as "line 3" or "item 3".
    pub position: String,
    /// Valid JSON. It is owned if bytes that are not UTF-8 were replaced.
    pub json: Result<Cow<'a, str>, Reason>,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Nothing,
    List,
    WrappedList,
}

struct Splitter<'a, R, E> {
    input: R,
    limit: usize,
    take: &'a mut dyn FnMut(Piece) -> Result<(), E>,
    within: Within,
    line: usize,
    items: usize,
}

/// Calls `take` with each value of `input`. One of more than `limit` bytes is not kept.
pub fn split<E: From<io::Error>>(
    input: impl Read,
    limit: u64,
    take: &mut dyn FnMut(Piece) -> Result<(), E>,
) -> Result<(), E> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let input = BufReader::with_capacity(64 * 1024, text);
    // A document counts its offsets in 32 bits, and a replaced byte takes three.
    let limit = limit.min(u64::from(u32::MAX / 3)) as usize;
    Splitter { input, limit, take, within: Within::Nothing, line: 1, items: 0 }.run()
}

impl<R: BufRead, E: From<io::Error>> Splitter<'_, R, E> {
    fn run(&mut self) -> Result<(), E> {
        while let Some(&byte) = self.input.fill_buf()?.first() {
            match (byte, self.within) {
                (b'\n', _) => {
                    self.input.consume(1);
                    self.line += 1;
                }
                // The last three are a byte order mark, where files were joined.
                (b' ' | b'\t' | b'\r' | b',' | 0xEF | 0xBB | 0xBF, _) => self.input.consume(1),
                (b'[', Within::Nothing) => {
                    self.input.consume(1);
                    self.within = Within::List;
                }
                (b']', Within::List | Within::WrappedList) => self.close_list()?,
                (b'{', _) | (_, Within::List | Within::WrappedList) => self.value()?,
                (_, Within::Nothing) => {
                    self.input.skip_until(b'\n')?;
                    self.give(self.line, Err(NOT_JSON))?;
                    self.line += 1;
                }
            }
        }
        if self.within == Within::Nothing { Ok(()) } else { self.give(self.line, Err(CUT)) }
    }

    fn close_list(&mut self) -> Result<(), E> {
        self.input.consume(1);
        if std::mem::replace(&mut self.within, Within::Nothing) == Within::List {
            return Ok(());
        }
        let mut scan = Scan::within_object();
        loop {
            match self.scan_on(&mut scan, &mut None)? {
                Some(Pause::ListOpened) => {}
                Some(Pause::Ended) => return Ok(()),
                None => return self.give(self.line, Err(CUT)),
            }
        }
    }

    fn value(&mut self) -> Result<(), E> {
        let (line, mut scan, mut kept) = (self.line, Scan::default(), Some(Vec::new()));
        let is_cut = loop {
            let pause = self.scan_on(&mut scan, &mut kept)?;
            if pause != Some(Pause::ListOpened) {
                break pause.is_none();
            }
            if self.within == Within::Nothing && kept.as_deref().is_some_and(opens_conversations) {
                self.within = Within::WrappedList;
                return Ok(());
            }
        };
        match kept {
            Some(bytes) => self.give_bytes(line, &bytes, if is_cut { CUT } else { BROKEN })?,
            None => self.give(line, Err(if is_cut { CUT } else { TOO_LARGE }))?,
        }
        if is_cut {
            self.within = Within::Nothing;
        }
        Ok(())
    }

    /// Reads to the next pause, or to the end of the input. `kept` is given up past the limit.
    fn scan_on(
        &mut self,
        scan: &mut Scan,
        kept: &mut Option<Vec<u8>>,
    ) -> io::Result<Option<Pause>> {
        loop {
            let bytes = self.input.fill_buf()?;
            if bytes.is_empty() {
                return Ok(None);
            }
            let (count, pause) = scan.advance(bytes);
            self.line += memchr::memchr_iter(b'\n', &bytes[..count]).count();
            match kept {
                Some(kept) if kept.len() + count <= self.limit => kept.extend(&bytes[..count]),
                _ => *kept = None,
            }
            self.input.consume(count);
            if pause.is_some() {
                return Ok(pause);
            }
        }
    }

    fn give_bytes(&mut self, mut line: usize, bytes: &[u8], reason: Reason) -> Result<(), E> {
        if let Ok(json) = as_json(bytes) {
            return self.give(line, Ok(json));
        }
        // A line that breaks off after a comma has swallowed the whole lines that follow it.
        let mut start = 0;
        let ends = memchr::memmem::find_iter(bytes, b"\n{").map(|at| at + 1);
        for end in ends.chain([bytes.len()]) {
            let piece = bytes[start..end].trim_ascii_end();
            let reason = if end == bytes.len() { reason } else { BROKEN };
            match as_json(piece.strip_suffix(b",").unwrap_or(piece)) {
                Ok(json) => self.give(line, Ok(json))?,
                Err(error) => self.give(line + error.line().saturating_sub(1), Err(reason))?,
            }
            line += memchr::memchr_iter(b'\n', &bytes[start..end]).count();
            start = end;
        }
        Ok(())
    }

    fn give(&mut self, line: usize, json: Result<Cow<str>, Reason>) -> Result<(), E> {
        self.items += 1;
        let position = match self.within {
            Within::Nothing => format!("line {line}"),
            Within::List | Within::WrappedList => format!("item {}", self.items),
        };
        (self.take)(Piece { position, json })
    }
}

/// Checking JSON this way does not recurse, so it has no limit on depth.
fn as_json(bytes: &[u8]) -> serde_json::Result<Cow<'_, str>> {
    let text = String::from_utf8_lossy(bytes);
    serde_json::from_str::<IgnoredAny>(&text)?;
    Ok(text)
}

fn opens_conversations(bytes: &[u8]) -> bool {
    let key = bytes[..bytes.len() - 1].trim_ascii_end().strip_suffix(b":");
    key.is_some_and(|key| key.trim_ascii_end().ends_with(b"\"conversations\""))
}
