//! The frames of a streamed response.

use std::io::Write;

use serde::{Deserialize, Serialize};

use crate::tolerant::is_default;
use crate::{
    AgentOutput, AgentStreamChunk, ApiError, Decoded, LineDecoder, SnapshotDelta, Status,
    TextFrame, parse_json,
};

/// The only way to keep a stream alive that Genkit's JavaScript client accepts.
pub const KEEP_ALIVE_FRAME: &[u8] = b"data: {\"message\":{}}\n\n";

/// One frame. Genkit's turn has only `message`, `result` and `error`; the other fields belong to
/// `fan`, `attach` and `replay`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Frame {
    /// Which of the request's turns it is about. An `error` without it rejects the request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<u32>,
    /// An event of a running turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<AgentStreamChunk>,
    /// The turn's result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Box<AgentOutput>>,
    /// Why there is no result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<ApiError>,
    /// The turn's snapshot: pending in its first frame, and settled beside `result`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<Box<SnapshotDelta>>,
    /// Whether `snapshot` has a question that is left out because the reader has it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub known_question: bool,
    /// Ends a replay. Turns that have not started by now never will.
    #[serde(default, skip_serializing_if = "is_default")]
    pub done: bool,
}

impl Frame {
    /// Appends the frame to a response body.
    pub fn write(&self, body: &mut Vec<u8>) {
        body.extend_from_slice(b"data: ");
        write_ascii_json(body, self);
        body.extend_from_slice(b"\n\n");
    }
}

/// Appends JSON in which every non-ASCII character is escaped, since Genkit's JavaScript client
/// corrupts a character that is split across two reads.
pub fn write_ascii_json(body: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) {
    let start = body.len();
    serde_json::to_writer(&mut *body, value).expect("wire types are JSON");
    if body[start..].is_ascii() {
        return;
    }
    let json = body.split_off(start);
    for unit in String::from_utf8_lossy(&json).encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => body.push(byte),
            _ => write!(body, "\\u{unit:04x}").expect("a Vec takes any write"),
        }
    }
}

/// Reads frames from any of Genkit's servers, and skips comments and other event-stream fields.
#[derive(Debug, Default)]
pub struct FrameDecoder {
    lines: LineDecoder,
}

impl FrameDecoder {
    /// Calls `on_frame` with each frame that `bytes` completes.
    pub fn feed(&mut self, bytes: &[u8], mut on_frame: impl FnMut(Frame)) -> Result<(), ApiError> {
        self.decode(bytes, |decoded| on_frame(decoded.into()))
    }

    /// Like [`Self::feed`], and cheaper for a caller who has a use for a [`TextFrame`].
    pub fn decode(
        &mut self,
        bytes: &[u8],
        mut on_frame: impl FnMut(Decoded),
    ) -> Result<(), ApiError> {
        self.lines.feed(bytes, |line| {
            if let Some(json) = line.strip_prefix(b"data:").map(<[u8]>::trim_ascii) {
                match TextFrame::read(json) {
                    Some(text) => on_frame(Decoded::Text(text)),
                    None if json.is_empty() => {}
                    None => on_frame(Decoded::Whole(parse_frame(json)?)),
                }
            } else if let Some(error) = line.strip_prefix(b"error:") {
                let error = Some(ApiError::from_http(200, &String::from_utf8_lossy(error)));
                on_frame(Decoded::Whole(Box::new(Frame { error, ..Frame::default() })));
            }
            Ok(())
        })
    }

    /// Ends the body. A last frame that lacks only its line ending still counts.
    pub fn finish(&mut self, mut on_frame: impl FnMut(Frame)) {
        let line = self.lines.take_pending();
        // Half a frame is a cut connection, which the missing result already tells the caller.
        if !line.is_empty()
            && let Ok(frame) = parse_frame(line.strip_prefix(b"data:").unwrap_or(&line))
        {
            on_frame(*frame);
        }
    }
}

fn parse_frame(json: &[u8]) -> Result<Box<Frame>, ApiError> {
    parse_json(&String::from_utf8_lossy(json)).map_err(|cause| {
        ApiError::new(Status::Internal, format!("the server sent an unreadable frame: {cause}"))
    })
}
