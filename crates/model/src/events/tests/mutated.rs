//! Each decoder, on streams that are damaged at random. `FUZZ_ROUNDS` makes the run longer.

use fastrand::Rng;
use forkline_protocol::{Message, Parts};

use super::*;

const PIECES: &[&str] = &[
    "null",
    "-1",
    "4294967295",
    "1e99",
    "[]",
    "{}",
    "\"\"",
    "true",
    "<think>",
    "</think>",
    "\\ud83d",
    "é",
    "\n",
    "error",
    "index",
    "0",
    "7",
];

#[derive(Default)]
struct Streamed(Message);

impl Sink for Streamed {
    fn text(&mut self, text: &str) {
        self.0.append(Part::text(text));
    }

    fn reasoning(&mut self, reasoning: &str) {
        self.0.append(Part::reasoning(reasoning));
    }

    fn parts(&mut self, parts: Vec<Part>) {
        self.0.content.extend(parts);
    }
}

/// Changes whole lines and whole tokens more often than bytes, so that most lines stay JSON.
fn mutate(stream: &str, random: &mut Rng) -> Vec<u8> {
    let tokens = |line: &str| line.split_inclusive([':', ',', '"']).map(String::from).collect();
    let mut lines: Vec<Vec<String>> =
        stream.lines().filter(|it| !it.is_empty()).map(tokens).collect();
    for _ in 0..random.usize(1..4) {
        let (line, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
        let token = random.usize(..lines[line].len());
        let piece = PIECES[random.usize(..PIECES.len())];
        match random.u8(..6) {
            0 => lines.swap(line, other),
            1 => lines.insert(other, lines[line].clone()),
            2 => drop(lines.remove(line)),
            3 => lines[line][token] = lines[other][random.usize(..lines[other].len())].clone(),
            4 => lines[line][token].insert_str(0, piece),
            _ => {
                lines[line][token] =
                    piece.to_owned() + lines[line][token].trim_start_matches(char::is_alphanumeric)
            }
        }
    }
    let mut bytes: Vec<u8> =
        lines.iter().flat_map(|line| (line.concat() + "\n\n").into_bytes()).collect();
    if random.u8(..8) == 0 {
        let at = random.usize(..bytes.len());
        bytes[at] = random.u8(..);
    }
    bytes
}

#[test]
fn a_damaged_stream_gives_what_it_streamed_or_fails_with_no_call() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap());
    let mut random = Rng::with_seed(1);
    for (dialect, stream, _) in streams() {
        let mut whole_replies = 0;
        for _ in 0..rounds {
            let bytes = mutate(stream, &mut random);
            let shown = String::from_utf8_lossy(&bytes);
            let mut streamed = Streamed::default();
            let mut reader =
                EventReader::new(dialect.decoder(), Reply::new(&mut streamed, "p/m", 1));
            let fed = bytes.chunks(random.usize(1..200)).try_for_each(|read| reader.feed(read));
            let outcome = fed.and_then(|()| reader.finish(Failure::new(Cause::Cut, "")));
            let said = |message: &Message| {
                (message.text(), message.content.reasoning(), message.content.tool_requests().len())
            };
            assert_eq!(outcome.is_ok(), read(&*dialect, &[&bytes]).0.is_ok(), "{shown}");
            match outcome {
                Ok(response) => {
                    assert_eq!(said(&response.message), said(&streamed.0), "{shown}");
                    whole_replies += 1;
                }
                Err(_) => assert_eq!(said(&streamed.0).2, 0, "{shown}"),
            }
        }
        assert!(whole_replies > rounds / 10, "only {whole_replies} streams were read to their end");
    }
}
