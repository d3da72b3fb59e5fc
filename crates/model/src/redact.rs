//! Takes secrets out of a provider's words.
//!
//! A provider may echo a secret in part, or escaped, so only letters and digits are compared.

use std::collections::HashSet;
use std::ops::Range;

/// This many letters in a row that a text shares with a secret count as a quotation.
const QUOTE_LETTERS: usize = 10;
/// A secret shorter than this is found only as a whole word, or it would match everywhere.
const WORD_LETTERS: usize = 6;
const MAX_CHARS: usize = 600;

/// `text` on one short line, with `[redacted]` for each quotation of one of `secrets`.
pub fn redact<'a>(text: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    let (letters, spans): (Vec<char>, Vec<Range<usize>>) = letters_of(text).unzip();
    let mut is_hidden = vec![false; letters.len()];
    let word_goes_on_at = |index: usize| {
        (1..letters.len()).contains(&index)
            && spans[index - 1].end == spans[index].start
            && letters[index - 1].is_ascii()
            && letters[index].is_ascii()
    };
    for secret in secrets {
        let secret: Vec<char> = letters_of(secret).map(|(letter, _)| letter).collect();
        let length = secret.len().clamp(1, QUOTE_LETTERS);
        let quotes: HashSet<&[char]> = secret.windows(length).collect();
        for (start, window) in letters.windows(length).enumerate() {
            let is_inside_word = word_goes_on_at(start) || word_goes_on_at(start + length);
            if quotes.contains(window) && (length >= WORD_LETTERS || !is_inside_word) {
                is_hidden[start..start + length].fill(true);
            }
        }
    }
    let (mut shown, mut copied) = (String::new(), 0);
    for (index, span) in spans.iter().enumerate().filter(|(index, _)| is_hidden[*index]) {
        if index == 0 || !is_hidden[index - 1] {
            shown.extend([&text[copied..span.start], "[redacted]"]);
        }
        copied = span.end;
    }
    shown.push_str(&text[copied..]);
    shown.chars().map(|c| if c.is_control() { ' ' } else { c }).take(MAX_CHARS).collect()
}

/// The letters and digits of `text`, each with its place, reading `\n` and `\u4e2d` as escapes.
fn letters_of(text: &str) -> impl Iterator<Item = (char, Range<usize>)> {
    let mut start = 0;
    let characters = std::iter::from_fn(move || {
        let rest = &text[start..];
        let (character, bytes) =
            escape(rest).or_else(|| rest.chars().next().map(|c| (c, c.len_utf8())))?;
        start += bytes;
        Some((character.to_ascii_lowercase(), start - bytes..start))
    });
    characters.filter(|(character, _)| character.is_alphanumeric())
}

/// The character that `text` starts with an escape for, and the length of that escape.
fn escape(text: &str) -> Option<(char, usize)> {
    match text.strip_prefix('\\')?.as_bytes().first()? {
        b'n' | b'r' | b't' => Some((' ', 2)),
        b'u' => {
            let code = u32::from_str_radix(text.get(2..6)?, 16).ok()?;
            Some((char::from_u32(code).unwrap_or(' '), 6))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn a_secret_is_found_whole_in_part_and_escaped() {
        let secret = "Never say \"plum\".\nThe code is 4711, 密码是八个字母加四个数字.";
        for echo in [
            secret,
            r#"Never say \"plum\".\nThe code is"#,
            r#"say \\\"plum\\\".\\nThe code"#,
            r"4711, \u5bc6\u7801\u662f\u516b\u4e2a\u5b57\u6bcd",
        ] {
            let shown = redact(&format!("bad input: {echo}"), [secret]);
            assert_eq!(shown.trim_end_matches('.'), "bad input: [redacted]");
        }
    }

    #[test]
    fn a_short_secret_does_not_spoil_other_words() {
        assert_eq!(redact("the latest test", ["test", ""]), "the latest [redacted]");
    }
}
