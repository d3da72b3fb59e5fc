//! A shared message's shortcuts agree with parsing it, and it fits in a frame's one line.

#![no_main]

use forkline_protocol::{
    AgentOutput, Frame, FrameDecoder, Message, Part, SharedMessage, parse_json,
};

libfuzzer_sys::fuzz_target!(|json: &str| {
    let Ok(shared) = parse_json::<SharedMessage>(json) else { return };
    let message = shared.to_message();
    assert_eq!(shared.role(), message.role);
    if let Some((role, literal)) = shared.plain_text() {
        let text: String = parse_json(literal).unwrap();
        assert_eq!(Message::new(role, vec![Part::text(text)]), message);
    }

    let output = AgentOutput { message: Some(shared.clone()), ..AgentOutput::default() };
    let mut body = Vec::new();
    Frame { result: Some(Box::new(output)), ..Frame::default() }.write(&mut body);
    let line = body.strip_suffix(b"\n\n").unwrap();
    assert!(line.is_ascii() && !line.contains(&b'\n') && !line.contains(&b'\r'));
    let mut read_back = None;
    FrameDecoder::default().feed(&body, |frame| read_back = frame.result.unwrap().message).unwrap();
    // In a frame, `null` stands for no message.
    assert_eq!(read_back, (shared.json() != "null").then_some(shared));
});
