//! Lines and frames are the same however the reads are cut, and a frame survives being written.

#![no_main]

use forkline_protocol::{ApiError, Frame, FrameDecoder, LineDecoder};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let frames = frames_of(body, usize::MAX);
    for read_size in [1, 2 + body.len() % 13] {
        let lines = body.split(|byte| *byte == b'\n');
        let lines = lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line));
        let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        assert_eq!(lines_of(body, read_size), lines);
        assert_eq!(frames_of(body, read_size), frames);
    }
    for frame in frames.0 {
        let mut written = Vec::new();
        frame.write(&mut written);
        assert!(written.is_ascii());
        assert_eq!(frames_of(&written, usize::MAX), (vec![frame], None));
    }
});

fn lines_of(body: &[u8], read_size: usize) -> Vec<Vec<u8>> {
    let (mut decoder, mut lines) = (LineDecoder::default(), Vec::new());
    for read in body.chunks(read_size).chain([&b"\n"[..]]) {
        let keep = |line: &[u8]| {
            lines.push(line.to_vec());
            Ok::<_, ()>(())
        };
        decoder.feed(read, keep).unwrap();
    }
    lines
}

fn frames_of(body: &[u8], read_size: usize) -> (Vec<Frame>, Option<ApiError>) {
    let (mut decoder, mut frames) = (FrameDecoder::default(), Vec::new());
    let feed = |read| decoder.feed(read, |frame| frames.push(frame));
    let error = body.chunks(read_size).try_for_each(feed).err();
    if error.is_none() {
        decoder.finish(|frame| frames.push(frame));
    }
    (frames, error)
}
