//! However often a stream starts over, and however it is cut, each piece comes through once.

#![no_main]

use forkline_protocol::{AgentStreamChunk, Message, ModelChunk, Part, Seen};

// The first line is the reply. Each other line is a connection, and its bytes are chunk lengths.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut lines = text.split('\n');
    let reply: Vec<char> = lines.next().unwrap_or_default().chars().collect();
    let connections: Vec<&str> = lines.collect();
    let (mut seen, mut passed) = (Seen::default(), <[Message; 2]>::default());
    let mut furthest = 0;
    for lengths in &connections {
        seen.restart();
        let mut end = 0;
        for length in lengths.bytes() {
            let start = end;
            end = reply.len().min(start + usize::from(length % 8));
            for chunk in chunks_of(&reply[start..end]) {
                keep(&mut passed, seen.filter(chunk));
            }
        }
        furthest = furthest.max(end);
    }
    let mut expected = <[Message; 2]>::default();
    chunks_of(&reply[..furthest]).for_each(|chunk| keep(&mut expected, Some(chunk)));
    assert_eq!(passed, expected);

    // A server that sends something else the second time may get nonsense, but no panic.
    for other in connections {
        seen.restart();
        chunks_of(&Vec::from_iter(other.chars())).for_each(|chunk| drop(seen.filter(chunk)));
    }
});

/// Digits are reasoning, `@` is an image, and capitals go to a second message.
fn chunks_of(piece: &[char]) -> impl Iterator<Item = AgentStreamChunk> {
    piece.chunk_by(|a, b| a.is_uppercase() == b.is_uppercase()).map(|run| {
        let mut message = Message::default();
        for &letter in run {
            message.append(match letter {
                '@' => Part::media("data:,", "image/png"),
                '0'..='9' => Part::reasoning(letter),
                _ => Part::text(letter),
            });
        }
        let index = Some(run[0].is_uppercase().into());
        let chunk = ModelChunk { index, content: message.content, ..ModelChunk::default() };
        AgentStreamChunk { model_chunk: Some(chunk), ..AgentStreamChunk::default() }
    })
}

fn keep(messages: &mut [Message; 2], chunk: Option<AgentStreamChunk>) {
    if let Some(chunk) = chunk.and_then(|chunk| chunk.model_chunk) {
        let message = &mut messages[chunk.index.unwrap() as usize];
        chunk.content.into_iter().for_each(|part| message.append(part));
    }
}
