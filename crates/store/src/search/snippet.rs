//! Cuts the text around a match, and marks the query's words in it.

use std::ops::Range;

use forkline_protocol::SnippetSpan;

use super::fold::{fold, fold_with};
use super::query::Query;

const BYTES_BEFORE: usize = 40;
const BYTES_AFTER: usize = 160;

/// How far a cut moves to fall between words.
const SLACK: usize = 20;

pub(super) fn snippet(text: &str, query: &Query) -> Vec<SnippetSpan> {
    let folded = fold(text);
    let place = query.best_place(&folded);
    let best = place..place + 1;
    let centre = sources(text, &[best]).pop().unwrap_or_default().start;
    let shown = around(text, centre);
    // More than is shown, so that no match is lost to the cuts.
    let mut matches = query.matches(&folded);
    matches.retain(|it| it.start.abs_diff(place) < 4 * (BYTES_AFTER + SLACK));
    matches.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        last.end = if touches { last.end.max(next.end) } else { last.end };
        touches
    });

    let mut spans = Spans(Vec::new());
    spans.add(if shown.start > 0 { "…" } else { "" }, false);
    let mut at = shown.start;
    for mark in sources(text, &matches) {
        let [start, end] = [mark.start, mark.end].map(|it| it.clamp(at, shown.end));
        spans.add(&text[at..start], false);
        spans.add(&text[start..end], true);
        at = end;
    }
    spans.add(&text[at..shown.end], false);
    spans.add(if shown.end < text.len() { "…" } else { "" }, false);
    spans.0
}

/// The parts of `text` that were folded into `places`, which are in order and do not overlap.
fn sources(text: &str, places: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut sources: Vec<Range<usize>> = Vec::new();
    let mut before = 0;
    fold_with(text, |source, after| {
        while places.get(sources.len()).is_some_and(|place| place.start < after) {
            sources.push(source.clone());
        }
        let ends = places[..sources.len()].iter().map(|place| place.end);
        // An accent adds nothing to the folded text, but belongs to the letter before it.
        for (started, _) in
            sources.iter_mut().zip(ends).rev().take_while(|(_, end)| before < *end || after == *end)
        {
            started.end = source.end;
        }
        before = after;
    });
    sources
}

fn around(text: &str, centre: usize) -> Range<usize> {
    let mut start = text.floor_char_boundary(centre.saturating_sub(BYTES_BEFORE));
    let mut end = text.ceil_char_boundary(centre + BYTES_AFTER);
    let is_space = u8::is_ascii_whitespace;
    if start > 0 {
        start += text.as_bytes()[start..][..SLACK].iter().position(is_space).map_or(0, |it| it + 1);
    }
    end += text.as_bytes()[end..].iter().chain(b" ").take(SLACK).position(is_space).unwrap_or(0);
    start..end
}

struct Spans(Vec<SnippetSpan>);

impl Spans {
    /// Line breaks, control characters and runs of spaces become one space.
    fn add(&mut self, text: &str, marked: bool) {
        for character in text.chars() {
            let is_space = character.is_whitespace() || character.is_control();
            if is_space && self.0.last().is_none_or(|last| last.text.ends_with(' ')) {
                continue;
            }
            let character = if is_space { ' ' } else { character };
            match self.0.last_mut().filter(|last| last.marked == marked) {
                Some(last) => last.text.push(character),
                None => self.0.push(SnippetSpan { text: character.into(), marked }),
            }
        }
    }
}
