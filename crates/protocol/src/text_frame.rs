//! Nearly every frame only adds text to a reply, and can be read without building a [`Frame`].

use crate::{Frame, ModelChunk, Part, Role, parse_json};

/// A frame as it was decoded.
#[derive(Debug)]
pub enum Decoded {
    /// One text part of a model's message, and nothing else.
    Text(TextFrame),
    /// Any frame.
    Whole(Box<Frame>),
}

/// More text for one of a model's messages.
#[derive(Debug, PartialEq)]
pub struct TextFrame {
    /// As [`Frame::turn`].
    pub turn: Option<u32>,
    /// As [`ModelChunk::index`].
    pub index: u32,
    /// The new text.
    pub text: String,
}

impl TextFrame {
    /// Reads the JSON of a frame, if it is such a frame and is spelt as forkline spells it.
    pub(crate) fn read(json: &[u8]) -> Option<Self> {
        let (turn, rest) = match json.strip_prefix(br#"{"turn":"#) {
            Some(rest) => number_and_rest(rest).map(|(turn, rest)| (Some(turn), rest))?,
            None => (None, json.strip_prefix(b"{")?),
        };
        let rest = rest.strip_prefix(br#""message":{"modelChunk":{"role":"model","index":"#)?;
        let (index, rest) = number_and_rest(rest)?;
        let literal = rest.strip_prefix(br#""content":[{"text":"#)?.strip_suffix(b"}]}}}")?;
        Some(Self { turn, index, text: parse_json(str::from_utf8(literal).ok()?).ok()? })
    }

    /// The chunk that it stands for.
    pub fn into_chunk(self) -> ModelChunk {
        ModelChunk::new(Role::Model, self.index, vec![Part::text(self.text)])
    }
}

/// Reads a number below 100, and the comma after it.
fn number_and_rest(json: &[u8]) -> Option<(u32, &[u8])> {
    let digit = |byte: &u8| u32::from(byte - b'0');
    match json {
        [ones @ b'0'..=b'9', b',', rest @ ..] => Some((digit(ones), rest)),
        [tens @ b'1'..=b'9', ones @ b'0'..=b'9', b',', rest @ ..] => {
            Some((10 * digit(tens) + digit(ones), rest))
        }
        _ => None,
    }
}

impl From<Decoded> for Frame {
    fn from(decoded: Decoded) -> Self {
        match decoded {
            Decoded::Text(text) => {
                Self { turn: text.turn, message: Some(text.into_chunk().into()), ..Self::default() }
            }
            Decoded::Whole(frame) => *frame,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Decoded, TextFrame};
    use crate::{Frame, to_json};

    fn frame(turn: Option<u32>, index: u32, text: &str) -> Frame {
        Decoded::Text(TextFrame { turn, index, text: text.into() }).into()
    }

    #[test]
    fn a_frame_of_text_as_the_server_writes_it_is_recognised() {
        for (turn, index, text) in [(None, 0, "a"), (Some(0), 7, ""), (Some(15), 42, "\"}]}}}\n😀")]
        {
            let read = TextFrame::read(to_json(&frame(turn, index, text)).as_bytes());
            assert_eq!(read, Some(TextFrame { turn, index, text: text.into() }));
        }
    }

    #[test]
    fn a_frame_with_anything_more_is_left_to_the_parser() {
        let json = to_json(&frame(None, 0, "a"));
        for more in [r#""a"},{"text":"b""#, r#""a","metadata":{}"#, "null"] {
            assert_eq!(TextFrame::read(json.replace(r#""a""#, more).as_bytes()), None);
        }
    }
}
