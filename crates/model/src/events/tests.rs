//! Each decoder, on a stream that is split and cut at every offset.

mod mutated;

use forkline_protocol::{Part, Usage};
use serde_json::json;

use super::*;
use crate::Sink;
use crate::anthropic::Anthropic;
use crate::dialect::Dialect;
use crate::gemini::Gemini;
use crate::openai::OpenAi;
use crate::service::Service;

const OPENAI: &str = r#": OPENROUTER PROCESSING

data: {"choices":[{"delta":{"role":"assistant","content":"<thi"},"finish_reason":null}],"usage":null}

data: {"choices":[{"delta":{"content":"nk>a<b</th"}}]}

data: {"choices":[{"delta":{"content":"ink>\n\nhé"}}]}

data:{"choices":[{"delta":{"content":"😀\n"},"finish_reason":""}]}

data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\""}}]}}]}

data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":":1}"}}]}}]}

data: {"choices":[{"delta":{},"finish_reason":"tool_calls"}]}

data: {"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":4}}}

data: [DONE]

"#;

const GEMINI: &str = r#"data: {"candidates":[{"content":{"role":"model","parts":[{"text":"a<b","thought":true}]}}],"usageMetadata":{"promptTokenCount":9}}

data: {"candidates":[{"content":{"parts":[{"text":"hé"},{"text":"😀\n"}]}}]}

data: {"candidates":[{"content":{"parts":[{"functionCall":{"id":"a","name":"f","args":{"x":1}}}]}}]}

data: {"candidates":[{"content":{"parts":[{"text":""}]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":9,"cachedContentTokenCount":4,"candidatesTokenCount":3,"thoughtsTokenCount":2}}

"#;

const ANTHROPIC: &str = r#"event: message_start
data: {"type":"message_start","message":{"usage":{"input_tokens":5,"cache_read_input_tokens":4,"output_tokens":1}}}

data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}

data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"a<b"}}

data: {"type":"ping"}

data: {"type":"new_kind","message":"of event"}

data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}

data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"hé😀\n"}}

data: {"type":"content_block_start","index":2,"content_block":{"type":"server_tool_use","id":"s"}}

data: {"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{"}}

data: {"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"a","name":"f","input":{}}}

data: {"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":"{\"x\""}}

data: {"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":":1}"}}

data: {"type":"content_block_stop","index":3}

data: {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":null,"output_tokens":5}}

data: {"type":"message_stop"}

"#;

/// Each dialect, its stream, and what the stream's marker of wholeness ends with.
fn streams() -> [(Box<dyn Dialect>, &'static str, &'static str); 3] {
    [
        (Box::new(OpenAi::new(Service::Vllm, "m", false)), OPENAI, r#":"tool_calls"}]}"#),
        (Box::new(Gemini::new("m")), GEMINI, r#""thoughtsTokenCount":2}}"#),
        (Box::new(Anthropic::new("m", 1000)), ANTHROPIC, r#""message_stop"}"#),
    ]
}

#[derive(Default)]
struct Calls(usize);

impl Sink for Calls {
    fn text(&mut self, _: &str) {}

    fn reasoning(&mut self, _: &str) {}

    fn parts(&mut self, parts: Vec<Part>) {
        self.0 += parts.len();
    }
}

/// The outcome, and how many calls reached the sink.
fn read(dialect: &dyn Dialect, reads: &[&[u8]]) -> (Result<ModelResponse, Cause>, usize) {
    let mut calls = Calls::default();
    let mut reader = EventReader::new(dialect.decoder(), Reply::new(&mut calls, "p/m", 1));
    let fed = reads.iter().try_for_each(|bytes| reader.feed(bytes));
    let outcome = fed.and_then(|()| reader.finish(Failure::new(Cause::Cut, "")));
    (outcome.map_err(|failure| failure.cause), calls.0)
}

#[test]
fn a_stream_split_at_any_offset_gives_the_same_reply() {
    let content = json!([
        { "reasoning": "a<b", "metadata": { "model": "p/m" } },
        { "text": "hé😀\n" },
        { "toolRequest": { "name": "f", "ref": "a", "input": { "x": 1 } } },
    ]);
    let usage =
        Usage { input_tokens: 9, output_tokens: 5, cached_tokens: 4, cache_write_tokens: 0 };
    for (dialect, stream, _) in streams() {
        for stream in [stream.to_owned(), stream.replace('\n', "\r\n")] {
            for offset in 0..stream.len() {
                let (first, second) = stream.as_bytes().split_at(offset);
                let response = read(&*dialect, &[first, second]).0.unwrap();
                assert_eq!(json!(response.message.content), content);
                assert_eq!(response.usage, Some(usage));
            }
        }
    }
}

#[test]
fn a_stream_cut_before_its_marker_fails_and_passes_on_no_call() {
    for (dialect, stream, marker) in streams() {
        let whole = stream.find(marker).unwrap() + marker.len();
        for offset in 0..stream.len() {
            let (outcome, calls) = read(&*dialect, &[&stream.as_bytes()[..offset]]);
            let expected = if offset < whole { (Some(Cause::Cut), 0) } else { (None, 1) };
            assert_eq!(
                (outcome.err(), calls),
                expected,
                "{}",
                &stream[..stream.floor_char_boundary(offset)]
            );
        }
    }
}

#[test]
fn a_damaged_event_fails_the_reply_instead_of_leaving_a_gap() {
    for (dialect, stream, _) in streams() {
        let damaged = stream.replace("😀", "\"");
        assert_eq!(read(&*dialect, &[damaged.as_bytes()]).0, Err(Cause::Malformed));
    }
}

#[test]
fn an_endless_line_or_reply_is_refused() {
    let (dialect, megabyte) = (Gemini::new("m"), "a".repeat(1 << 20));
    assert_eq!(read(&dialect, &[megabyte.as_bytes(); 17]).0, Err(Cause::TooLarge));
    let call = br#"data: {"candidates":[{"content":{"parts":[{"functionCall":{}}]}}]}
"#;
    assert_eq!(read(&dialect, &vec![&call[..]; 40_000]).0, Err(Cause::TooLarge));
}
