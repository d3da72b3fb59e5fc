//! Replaces the markers that ChatGPT writes for its citations.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::read::Reason;
use crate::read::input::Json;

const OPENINGS: [char; 2] = ['\u{E200}', '【'];
const CLOSINGS: [char; 2] = ['\u{E201}', '】'];

/// `text` with a link, or the words that ChatGPT gives, in place of each marker.
pub fn with_links(text: &str, metadata: Json, notes: &mut Vec<Reason>) -> String {
    if !text.contains(|letter| OPENINGS.contains(&letter) || is_private(letter)) {
        return text.to_owned();
    }
    let references = metadata.get("content_references").items();
    let by_text: HashMap<_, _> =
        references.map(|it| (it.get("matched_text").text(), it.get("alt").text())).collect();
    let by_start: HashMap<usize, String> =
        metadata.get("citations").items().filter_map(link).collect();

    let (mut linked, mut letters_before) = (String::with_capacity(text.len()), 0);
    for piece in text.split_inclusive(CLOSINGS) {
        let opening = if piece.ends_with(CLOSINGS[0]) { OPENINGS[0] } else { OPENINGS[1] };
        let start = piece.rfind(opening).filter(|_| piece.ends_with(CLOSINGS));
        let (before, marker) = piece.split_at(start.unwrap_or(piece.len()));
        letters_before += before.chars().count();
        // Chinese and Japanese use the same brackets in ordinary text.
        let is_citation = marker.starts_with(OPENINGS[0]) || marker.contains('†');
        let given = by_start.get(&letters_before).map(Cow::from);
        linked.push_str(before);
        match by_text.get(marker).filter(|alt| !alt.is_empty()).or(given.as_ref()) {
            _ if !is_citation => linked.push_str(marker),
            Some(replacement) => linked.push_str(replacement),
            None => notes.push("a citation whose source is not in the export was left out"),
        }
        letters_before += marker.chars().count();
    }
    linked.replace(is_private, "")
}

fn is_private(letter: char) -> bool {
    ('\u{E200}'..='\u{E204}').contains(&letter)
}

/// Where a citation starts, and a Markdown link to its source.
fn link(citation: Json) -> Option<(usize, String)> {
    let source = citation.get("metadata");
    let title = source.get("title").or(source.get("name")).or(source.get("url")).name()?;
    let link = match source.get("url").name() {
        Some(url) => {
            let title = title.replace('[', "\\[").replace(']', "\\]");
            format!(
                " ([{title}]({}))",
                url.replace(' ', "%20").replace(')', "%29").replace('(', "%28")
            )
        }
        None => format!(" ({title})"),
    };
    Some((citation.get("start_ix").number()? as usize, link))
}
