//! Reduces text to the words that a search compares. Messages and queries both go through it.
//!
//! Folded text has a space before and after each word, and a run of a script without spaces counts
//! as one word: `Café, 東京タワー!` becomes ` cafe 東京タワー `. The indexes hold what this gives, so
//! a change to it is a change of the store's format.

use std::ops::Range;

use unicode_normalization::char::{compose, decompose_compatible, is_combining_mark};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Gap,
    Spaced,
    Unspaced,
    /// A word by itself.
    Emoji,
}

pub(super) fn fold(text: &str) -> String {
    fold_with(text, |_, _| {})
}

/// Calls `on_step` for each character of `text`, with its place and the bytes folded so far.
pub(super) fn fold_with(text: &str, mut on_step: impl FnMut(Range<usize>, usize)) -> String {
    let mut folded = Folded { text: String::with_capacity(text.len() + 2), last: Kind::Gap };
    folded.text.push(' ');
    for (at, character) in text.char_indices() {
        if character.is_ascii_alphanumeric() {
            folded.push(character.to_ascii_lowercase(), Kind::Spaced);
        } else if character.is_ascii() {
            folded.end_word();
        } else {
            folded.add(character);
        }
        on_step(at..at + character.len_utf8(), folded.text.len());
    }
    folded.end_word();
    folded.text
}

struct Folded {
    text: String,
    last: Kind,
}

impl Folded {
    fn push(&mut self, character: char, kind: Kind) {
        if kind != self.last {
            self.end_word();
        }
        self.text.push(character);
        self.last = kind;
    }

    fn end_word(&mut self) {
        if self.last != Kind::Gap {
            self.text.push(' ');
            self.last = Kind::Gap;
        }
    }

    fn add(&mut self, character: char) {
        if character.is_alphanumeric() || is_combining_mark(character) || is_ignored(character) {
            decompose_compatible(character, |part| self.add_decomposed(part));
            return;
        }
        self.end_word();
        if matches!(character, '\u{2600}'..='\u{27bf}' | '\u{1f000}'..='\u{1faff}') {
            self.push(character, Kind::Emoji);
        }
    }

    fn add_decomposed(&mut self, part: char) {
        if is_ignored(part) {
            return;
        }
        // Kana get their voicing back, and Hangul its syllables.
        if let Some(whole) = self.text.chars().next_back().and_then(|last| compose(last, part)) {
            self.text.pop();
            self.text.push(whole);
        } else if is_combining_mark(part) {
            self.text.extend((self.last != Kind::Gap).then_some(part));
        } else if !part.is_alphanumeric() {
            self.end_word();
        } else if is_unspaced(part) {
            self.push(part, Kind::Unspaced);
        } else {
            // By way of capitals, so that ß meets ss and ς meets σ.
            let capitals = part.to_lowercase().flat_map(char::to_uppercase);
            for letter in capitals.flat_map(char::to_lowercase) {
                match plain_spelling(letter) {
                    Some(plain) => plain.chars().for_each(|it| self.push(it, Kind::Spaced)),
                    None => self.push(letter, Kind::Spaced),
                }
            }
        }
    }
}

/// Accents, the optional vowels of Hebrew and Arabic, and what only steers how a word is drawn.
fn is_ignored(character: char) -> bool {
    matches!(character,
        '\u{ad}' | '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5bd}' | '\u{5bf}' | '\u{5c1}' | '\u{5c2}'
        | '\u{5c7}' | '\u{640}' | '\u{64b}'..='\u{65f}' | '\u{670}' | '\u{1ab0}'..='\u{1aff}'
        | '\u{1dc0}'..='\u{1dff}' | '\u{200c}' | '\u{200d}' | '\u{2060}' | '\u{20d0}'..='\u{20ff}'
        | '\u{fe00}'..='\u{fe0f}' | '\u{fe20}'..='\u{fe2f}' | '\u{e0100}'..='\u{e01ef}')
}

/// Letters that Unicode does not take apart.
fn plain_spelling(letter: char) -> Option<&'static str> {
    Some(match letter {
        'æ' => "ae",
        'đ' | 'ð' => "d",
        'ħ' => "h",
        'ł' => "l",
        'ø' => "o",
        'œ' => "oe",
        _ => return None,
    })
}

/// Thai, Lao, Myanmar, Khmer, kana and Han; and Hangul, which puts no space before a particle.
pub(super) fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1100}'..='\u{11ff}'
        | '\u{1780}'..='\u{17ff}' | '\u{3005}'..='\u{9fff}' | '\u{ac00}'..='\u{d7ff}'
        | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

#[cfg(test)]
mod tests {
    use super::fold;

    #[test]
    fn spellings_of_one_word_fold_alike() {
        let cases: [(&[&str], &str); 9] = [
            (&["Café", "CAFE\u{301}", "ｃａｆｅ", "“ca\u{ad}fe”™"], " cafe "),
            (&["Straße", "STRASSE", "STRAẞE"], " strasse "),
            (&["İstanbul", "ıstanbul"], " istanbul "),
            (&["Łódź"], " lodz "),
            (&["ΟΔΟΣ", "οδός"], " οδοσ "),
            (&["ガス", "ｶﾞｽ", "カ\u{3099}ス"], " ガス "),
            (&["한글", "\u{1112}\u{1161}\u{11ab}글"], " 한글 "),
            (&["Rust言語。2番🎉🎉", "rust 言語\0２ 番 🎉 🎉\u{fe0f}"], " rust 言語 2 番 🎉 🎉 "),
            (&["हिन्दी"], " हिन्दी "),
        ];
        for (spellings, folded) in cases {
            spellings.iter().for_each(|spelling| assert_eq!(fold(spelling), folded));
        }
    }
}
