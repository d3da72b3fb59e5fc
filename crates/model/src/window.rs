//! Fits a history into a model's window.

use forkline_protocol::{ApiError, Part, Role, SharedMessage, Status};

/// What providers charge for an image of about a megapixel, at most.
const IMAGE_TOKENS: u32 = 1600;

/// How many of the oldest `messages` to leave out so that the rest has at most `budget` tokens.
///
/// Whole turns are left out, and a turn starts at a user message. The cut moves a third of the
/// budget at a time, measured from the first message, so it stays in place while a history grows
/// by that much and prompt caches keep matching. `tokens` is called once for each message.
///
/// Fails with `OUT_OF_RANGE` if the last turn alone is over the budget.
pub fn messages_to_omit(
    messages: &[SharedMessage],
    budget: u32,
    tokens: impl FnMut(&SharedMessage) -> u32,
) -> Result<usize, ApiError> {
    let counts: Vec<u64> = messages.iter().map(tokens).map(u64::from).collect();
    let (total, budget) = (counts.iter().sum::<u64>(), u64::from(budget));
    if total <= budget {
        return Ok(0);
    }
    let wanted = (total - budget).next_multiple_of((budget / 3).max(1));
    let (mut cut, mut omitted, mut before) = (0, 0, 0);
    for (index, (message, count)) in messages.iter().zip(counts).enumerate() {
        if message.role() == Role::User {
            (cut, omitted) = (index, before);
            if omitted >= wanted {
                break;
            }
        }
        before += count;
    }
    let kept = total - omitted;
    if kept > budget {
        let message = format!(
            "the last turn has about {kept} tokens, and the model has room for {budget}; \
             shorten it or choose a model with a larger window"
        );
        return Err(ApiError::new(Status::OutOfRange, message));
    }
    Ok(cut)
}

/// A high guess at a message's tokens, from its size. An image counts as 1,600, whatever its size.
pub fn estimate_tokens(message: &SharedMessage) -> u32 {
    let bytes = message.json().len();
    if message.plain_text().is_some() {
        return tokens_in_bytes(bytes);
    }
    let results = message.content.iter().filter_map(|part| part.tool_response.as_ref());
    let in_results = results.filter_map(|result| result.content.as_ref()).flatten();
    let media =
        message.content.iter().chain(in_results).filter_map(|part: &Part| part.media.as_ref());
    let (bytes, image_tokens) = media.fold((bytes, 0u32), |(bytes, tokens), media| {
        (bytes.saturating_sub(media.url.len()), tokens.saturating_add(IMAGE_TOKENS))
    });
    tokens_in_bytes(bytes).saturating_add(image_tokens)
}

/// English prose has about 4 bytes to a token, but code has 3 and Chinese as few as 2.5.
pub(crate) fn tokens_in_bytes(bytes: usize) -> u32 {
    u32::try_from(bytes.div_ceil(5) * 2).unwrap_or(u32::MAX)
}
