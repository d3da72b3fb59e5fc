//! How inputs and outputs are stored: JSON in a checksummed zstd frame.

use std::cell::RefCell;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zstd::bulk::{Compressor, Decompressor};

use crate::error::BoxError;

/// Text that most records share. It is part of the store's format: changing it needs a migration.
const DICTIONARY: &[u8] = br#"{"toolResponse":{"name":"","ref":"","output":{"toolRequest":{"name":"","ref":"","input":{"reasoning":"","metadata":{"message":{"role":"user","content":[{"text":""}]}}{"finishReason":"stop","replies":[{"role":"model","content":[{"text":""}]}],"provenance":{"origin":"variant","model":"","usage":{"inputTokens":,"outputTokens":,"cachedTokens":},"cost":0.00,"firstTokenMs":,"durationMs":"#;

/// The fastest level that still codes literals, which is where short prose shrinks.
const LEVEL: i32 = 1;

/// SQLite's own limit on a value. A frame that claims more is damaged.
const MAX_RECORD_BYTES: u64 = 1_000_000_000;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new({
        let mut compressor = Compressor::with_dictionary(LEVEL, DICTIONARY).expect("raw text");
        compressor.include_checksum(true).expect("a known parameter");
        compressor
    });
    static DECOMPRESSOR: RefCell<Decompressor<'static>> =
        RefCell::new(Decompressor::with_dictionary(DICTIONARY).expect("raw text"));
}

/// The stored bytes, and the length of the JSON in them.
pub(crate) fn encode(value: &impl Serialize) -> (Vec<u8>, usize) {
    let json = serde_json::to_vec(value).expect("records are JSON");
    let frame = COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(&json));
    (frame.expect("the buffer is as large as zstd asks for"), json.len())
}

/// The value, and the length of its JSON.
pub(crate) fn decode<T: DeserializeOwned>(frame: &[u8]) -> Result<(T, usize), BoxError> {
    let length = zstd::zstd_safe::get_frame_content_size(frame).ok().flatten();
    let length = length.filter(|length| *length <= MAX_RECORD_BYTES).ok_or("bad frame header")?;
    let json = DECOMPRESSOR.with_borrow_mut(|it| it.decompress(frame, length as usize))?;
    Ok((serde_json::from_slice(&json)?, json.len()))
}
