//! Decodes Gemini's stream of responses.

use forkline_protocol::{FinishReason, Part, Usage};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::THOUGHT_SIGNATURE;
use crate::dialect::Decoder;
use crate::failure::Failure;
use crate::json::{Str, nonempty};
use crate::reply::Reply;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    #[serde(borrow)]
    candidates: Option<Vec<Candidate<'a>>>,
    prompt_feedback: Option<Feedback<'a>>,
    usage_metadata: Option<Counts>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Candidate<'a> {
    #[serde(borrow)]
    content: Option<Content<'a>>,
    finish_reason: Option<Str<'a>>,
}

#[derive(Deserialize)]
struct Content<'a> {
    #[serde(borrow)]
    parts: Option<Vec<Piece<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Piece<'a> {
    #[serde(borrow)]
    text: Option<Str<'a>>,
    thought: Option<bool>,
    thought_signature: Option<Str<'a>>,
    function_call: Option<FunctionCall<'a>>,
    inline_data: Option<Blob<'a>>,
}

#[derive(Deserialize)]
struct FunctionCall<'a> {
    id: Option<Str<'a>>,
    name: Option<Str<'a>>,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Blob<'a> {
    #[serde(borrow)]
    mime_type: Str<'a>,
    data: Str<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Feedback<'a> {
    #[serde(borrow)]
    block_reason: Option<Str<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Counts {
    prompt_token_count: u32,
    cached_content_token_count: u32,
    candidates_token_count: u32,
    thoughts_token_count: u32,
}

/// The decoder of one response.
pub struct Responses;

impl Decoder for Responses {
    fn event(&mut self, data: &str, reply: &mut Reply<'_>) -> Result<(), Failure> {
        let response: Response = serde_json::from_str(data)?;
        if response.error.is_some() {
            return Err(Failure::from_body(None, data));
        }
        if let Some(counts) = response.usage_metadata {
            let thoughts = counts.thoughts_token_count;
            reply.usage = Some(Usage {
                input_tokens: counts.prompt_token_count,
                output_tokens: counts.candidates_token_count.saturating_add(thoughts),
                cached_tokens: counts.cached_content_token_count,
                cache_write_tokens: 0,
            });
        }
        if let Some(word) = response.prompt_feedback.and_then(|it| it.block_reason) {
            reply.end(FinishReason::Blocked, &word);
        }
        if let Some(candidate) = response.candidates.into_iter().flatten().next() {
            for piece in candidate.content.and_then(|it| it.parts).unwrap_or_default() {
                add(piece, reply);
            }
            let word = nonempty(&candidate.finish_reason);
            if let Some(word) = word.filter(|word| *word != "FINISH_REASON_UNSPECIFIED") {
                reply.end(finish_reason(word), word);
            }
        }
        Ok(())
    }
}

fn add(piece: Piece<'_>, reply: &mut Reply<'_>) {
    let signature = nonempty(&piece.thought_signature);
    let text = piece.text.unwrap_or_default();
    let is_thought = piece.thought == Some(true);
    let part = if let Some(FunctionCall { id, name, args }) = piece.function_call {
        let call = reply.start_call();
        let arguments = args.map_or("{}", RawValue::get);
        reply.extend_call(call, &id.unwrap_or_default(), &name.unwrap_or_default(), arguments);
        Some(reply.calls()[call].part)
    } else if let Some(blob) = piece.inline_data {
        // An image among the thoughts is a draft.
        (!is_thought).then(|| reply.media(&blob.mime_type, &blob.data))
    } else if is_thought {
        let signed = signature.map(|_| reply.start(Part::reasoning("")));
        reply.reasoning(&text);
        signed
    } else {
        let signed = signature.map(|_| reply.start(Part::text("")));
        reply.text(&text);
        signed
    };
    if let Some((part, signature)) = part.zip(signature) {
        reply.sign(part, THOUGHT_SIGNATURE, signature);
    }
}

fn finish_reason(word: &str) -> FinishReason {
    match word {
        "STOP" => FinishReason::Stop,
        "MAX_TOKENS" | "CONTINUATION" => FinishReason::Length,
        "SAFETY"
        | "RECITATION"
        | "LANGUAGE"
        | "BLOCKLIST"
        | "PROHIBITED_CONTENT"
        | "SPII"
        | "IMAGE_SAFETY"
        | "IMAGE_PROHIBITED_CONTENT"
        | "IMAGE_RECITATION" => FinishReason::Blocked,
        _ => FinishReason::Other,
    }
}
