//! What a query asks of an index, and how well a text answers it.

use std::cmp::Reverse;
use std::ops::Range;

use memchr::memmem::Finder;

use super::entry::{LONGEST_TERM, Term, clipped, grams};
use super::fold::{fold, is_unspaced};

/// More terms would hardly narrow the candidates further.
const MOST_TERMS: usize = 16;

/// A shorter prefix would stand for much of the vocabulary.
const SHORTEST_PREFIX: usize = 2;

/// BM25's usual constants. The usual length is fixed, so that a score depends on no other text.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
const USUAL_BYTES: f64 = 800.0;

pub(super) struct Query {
    /// The longest first. None if the query has no word.
    pub(super) terms: Vec<Term>,
    /// Each word as it stands in folded text, with a space at each end that must be a word's end.
    needles: Vec<Finder<'static>>,
    /// All of the words in their order, if there are several.
    phrase: Option<Finder<'static>>,
}

impl Query {
    pub(super) fn new(text: &str, ends_in_prefix: bool) -> Self {
        let folded = fold(text);
        let words: Vec<_> = folded.split_ascii_whitespace().collect();
        let (mut terms, mut needles) = (Vec::new(), Vec::new());
        for (place, &word) in words.iter().enumerate() {
            let length = word.chars().count();
            if word.starts_with(is_unspaced) {
                let grams = grams(word, length.min(2));
                terms.extend(grams.map(|gram| Term { text: gram.into(), is_prefix: false }));
                needles.push(word.to_owned());
                continue;
            }
            let is_prefix = ends_in_prefix && place + 1 == words.len() && length >= SHORTEST_PREFIX;
            terms.push(Term { text: clipped(word).into(), is_prefix });
            // So a word that is too long for any query is found by its start.
            let is_open = is_prefix || word.len() >= LONGEST_TERM;
            needles.push(format!(" {word}{}", if is_open { "" } else { " " }));
        }
        terms.sort_by_key(|term| Reverse(term.text.len()));
        terms.truncate(MOST_TERMS);
        needles.sort();
        needles.dedup();
        let finder = |needle: &str| Finder::new(needle).into_owned();
        Self {
            terms,
            needles: needles.iter().map(|needle| finder(needle)).collect(),
            phrase: (words.len() > 1).then(|| finder(folded.trim_end())),
        }
    }

    /// `None` unless the folded text has every word. Having them as a phrase doubles the score.
    pub(super) fn score(&self, folded: &str) -> Option<u32> {
        let length = 1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * folded.len() as f64 / USUAL_BYTES;
        let mut score = 0.0;
        for needle in &self.needles {
            let count = Some(places(needle, folded).count()).filter(|count| *count > 0)? as f64;
            score += count / (count + SATURATION * length);
        }
        let is_phrase = self.phrase_in(folded).is_some();
        Some((score * if is_phrase { 2e6 } else { 1e6 }) as u32)
    }

    /// Where the folded text best shows why it was found: at the phrase, or else the rarest word.
    pub(super) fn best_place(&self, folded: &str) -> usize {
        let rarest = || self.needles.iter().min_by_key(|needle| places(needle, folded).count());
        let place = self.phrase_in(folded).or_else(|| places(rarest()?, folded).next());
        place.map_or(0, |place| place.start)
    }

    /// Every match in the folded text, by its start.
    pub(super) fn matches(&self, folded: &str) -> Vec<Range<usize>> {
        let mut matches: Vec<_> = self.needles.iter().flat_map(|it| places(it, folded)).collect();
        matches.sort_by_key(|place| place.start);
        matches
    }

    fn phrase_in(&self, folded: &str) -> Option<Range<usize>> {
        places(self.phrase.as_ref()?, folded).next()
    }
}

/// Without the needle's spaces, since one space both ends a word and starts the next.
fn places<'a>(needle: &'a Finder, folded: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let bytes = needle.needle();
    let (lead, length) = (usize::from(bytes.starts_with(b" ")), bytes.trim_ascii().len());
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + needle.find(&folded.as_bytes()[from..])? + lead;
        from = start + length;
        Some(start..from)
    })
}
