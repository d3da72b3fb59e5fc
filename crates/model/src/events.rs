//! Reads server-sent events into a reply, however the bytes are cut.

use forkline_protocol::LineDecoder;
use serde_json::Value;

use crate::ModelResponse;
use crate::dialect::Decoder;
use crate::failure::{Cause, Failure};
use crate::reply::Reply;

/// Room for a generated image.
const MAX_LINE_BYTES: usize = 16 << 20;
const MAX_REPLY_BYTES: usize = 32 << 20;
const MAX_STRAY_BYTES: usize = 64 << 10;

/// Reads the body of one response.
pub struct EventReader<'a> {
    pub reply: Reply<'a>,
    decoder: Box<dyn Decoder>,
    lines: LineDecoder,
    has_events: bool,
    /// JSON outside any event, which is how Gemini reports an error midway.
    stray: Vec<u8>,
}

impl<'a> EventReader<'a> {
    pub fn new(decoder: Box<dyn Decoder>, reply: Reply<'a>) -> Self {
        Self { reply, decoder, lines: LineDecoder::default(), has_events: false, stray: Vec::new() }
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        let mut lines = std::mem::take(&mut self.lines);
        lines.feed(bytes, |line| self.line(line))?;
        self.lines = lines;
        if self.lines.pending_bytes() > MAX_LINE_BYTES || self.reply.bytes() > MAX_REPLY_BYTES {
            return Err(Failure::new(Cause::TooLarge, ""));
        }
        Ok(())
    }

    /// The reply, once the body has ended in whatever way. Only its own marker makes it whole.
    pub fn finish(&mut self, if_not_whole: Failure) -> Result<ModelResponse, Failure> {
        match self.feed(b"\n") {
            // Half a line is the cut itself.
            Ok(()) | Err(Failure { cause: Cause::Malformed, .. }) => {}
            Err(failure) => return Err(failure),
        }
        if let Ok(stray) = serde_json::from_slice::<Value>(&self.stray) {
            let stray = stray.get(0).unwrap_or(&stray);
            if stray.get("error").is_some() {
                return Err(Failure::from_json(None, stray));
            } else if !self.has_events {
                return Err(Failure::new(Cause::Malformed, "it is JSON, not a stream of events"));
            }
        }
        if self.reply.ending.is_none() {
            return Err(if_not_whole);
        }
        self.decoder.end(&mut self.reply);
        self.reply.finish()
    }

    fn line(&mut self, line: &[u8]) -> Result<(), Failure> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        if self.reply.is_closed {
            return Ok(());
        }
        if let Some(data) = line.strip_prefix(b"data:") {
            self.has_events = true;
            let data = str::from_utf8(data.trim_ascii())
                .map_err(|_| Failure::new(Cause::Malformed, "it is not UTF-8"))?;
            if !data.is_empty() {
                self.decoder.event(data, &mut self.reply)?;
            }
        } else if let Some(error) = line.strip_prefix(b"error:") {
            // Older llama.cpp writes this, and then `[DONE]` as if all were well.
            return Err(Failure::from_body(None, &String::from_utf8_lossy(error)));
        } else if !self.has_events && line.starts_with(b"<") {
            return Err(Failure::new(Cause::Malformed, "it is a web page, not a stream of events"));
        } else if (!self.stray.is_empty() || matches!(line, [b'{' | b'[', ..]))
            && self.stray.len() < MAX_STRAY_BYTES
        {
            self.stray.extend_from_slice(line);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
