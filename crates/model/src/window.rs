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

#[cfg(test)]
mod tests {
    use forkline_protocol::Message;

    use super::*;

    /// Turns of a question, a call, a result and an answer, and then one more question.
    fn turns(count: usize) -> Vec<SharedMessage> {
        let roles = [Role::User, Role::Model, Role::Tool, Role::Model].into_iter().cycle();
        roles.take(count * 4 + 1).map(|role| Message::new(role, vec![]).into()).collect()
    }

    #[test]
    fn the_cut_keeps_whole_turns_within_the_budget_and_moves_rarely() {
        let mut cuts = Vec::new();
        for count in 0..300 {
            let messages = turns(count);
            let cut = messages_to_omit(&messages, 3000, |_| 10).unwrap();
            let kept = (messages.len() - cut) * 10;
            assert_eq!(messages[cut].role(), Role::User);
            assert!(kept <= 3000 && (cut == 0 || kept > 1950), "{kept} tokens of {count} turns");
            cuts.push(cut);
        }
        assert!(cuts.is_sorted());
        assert!(cuts.chunk_by(|a, b| a == b).all(|same| same.len() >= 25));
    }

    #[test]
    fn a_last_turn_that_does_not_fit_is_an_error() {
        let messages = turns(2);
        assert_eq!(messages_to_omit(&messages, 10, |_| 10), Ok(8));
        let error = messages_to_omit(&messages[..8], 39, |_| 10).unwrap_err();
        assert_eq!(error.status, Status::OutOfRange);
        assert!(error.message.contains("about 40 tokens"), "{error}");
    }

    #[test]
    fn an_image_counts_as_its_price_and_chinese_as_a_token_a_character() {
        let url = format!("data:image/png;base64,{}", "A".repeat(1 << 20));
        let image = Message::new(Role::User, vec![Part::media(url, "image/png")]);
        assert!((1600..1700).contains(&estimate_tokens(&image.into())));
        assert!(estimate_tokens(&Message::user("猫".repeat(1000)).into()) >= 1200);
    }
}
