//! Takes out the reasoning and the artifacts that Claude once wrote into a reply as tags.

use forkline_protocol::Part;

use super::details::attribute;
use crate::fence::fenced;
use crate::read::chat::{reasoning, words};

const THINKING: (&str, &str) = ("<antThinking>", "</antThinking>");
const ARTIFACT: (&str, &str) = ("<antArtifact", "</antArtifact>");

/// The parts of a reply. A tag within a line, or one that is never closed, stays as text.
pub fn parts(mut rest: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    while let Some((before, block, after)) = first_block(rest) {
        parts.extend(words(before).into_iter().chain(block));
        rest = after.trim_start_matches('\n');
    }
    parts.extend(words(rest));
    parts
}

fn first_block(text: &str) -> Option<(&str, Option<Part>, &str)> {
    let (before, tags) = text.match_indices("<ant").find_map(|(start, _)| {
        let tags = [THINKING, ARTIFACT].into_iter().find(|it| text[start..].starts_with(it.0))?;
        let line = text[..start].trim_end_matches(' ');
        (line.is_empty() || line.ends_with('\n')).then_some((&text[..start], tags))
    })?;
    let (inner, after) = text[before.len() + tags.0.len()..].split_once(tags.1)?;
    let block = if tags == THINKING { reasoning(inner.trim()) } else { Some(artifact(inner)?) };
    Some((before.trim_end_matches(' '), block, after))
}

/// Its title and a code block, from its attributes and its content.
fn artifact(inner: &str) -> Option<Part> {
    let (tag, content) = inner.split_at(inner.find("\">")? + 1);
    let kind = attribute(tag, "language").or_else(|| attribute(tag, "type")).unwrap_or_default();
    let language = match kind.as_str() {
        "application/vnd.ant.react" => "jsx",
        "image/svg+xml" => "svg",
        other => other.rsplit(['/', '.', '`', '\n']).next().unwrap_or_default(),
    };
    let title = attribute(tag, "title").map(|title| title + ":\n\n").unwrap_or_default();
    words(format!("{title}{}\n\n", fenced(language, content[1..].trim_start_matches('\n'))))
}
