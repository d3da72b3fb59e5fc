//! Takes out the reasoning and the tool calls that Open WebUI writes into a reply as `<details>`.

use forkline_protocol::Part;
use html_escape::decode_html_entities;

use crate::read::chat::{call, parsed_or_text, reasoning, result, words};

const OPENING: &str = "<details type=\"";
const CLOSING: &str = "</details>";

/// The parts of a reply. Any other HTML in it stays as text.
pub fn parts(content: &str) -> Vec<Part> {
    let (mut parts, mut text_start, mut piece_start) = (Vec::new(), 0, 0);
    for piece in content.split_inclusive(CLOSING) {
        if let Some(start) = piece.find(OPENING)
            && let Some(found) = piece[start..].strip_suffix(CLOSING).and_then(block)
        {
            parts.extend(words(content[text_start..piece_start + start].trim_matches('\n')));
            parts.extend(found);
            text_start = piece_start + piece.len();
        }
        piece_start += piece.len();
    }
    let rest = &content[text_start..];
    parts.extend(words(if text_start == 0 { rest } else { rest.trim_start_matches('\n') }));
    parts
}

fn block(html: &str) -> Option<Vec<Part>> {
    let (tag, body) = html.split_once('>')?;
    let attribute = |name| attribute(tag, name);
    match attribute("type")?.as_str() {
        "reasoning" => {
            let body = body.split_once("</summary>").map_or(body, |(_, after)| after);
            let body = decode_html_entities(body.trim());
            let lines = body
                .lines()
                .map(|line| line.strip_prefix("> ").or(line.strip_prefix('>')).unwrap_or(line));
            Some(Vec::from_iter(reasoning(Vec::from_iter(lines).join("\n"))))
        }
        "tool_calls" => {
            let (name, id) = (attribute("name")?, attribute("id"));
            let input = attribute("arguments").as_deref().map(payload).unwrap_or_default();
            let output = attribute("result").map(|it| result(&name, id.clone(), payload(&it)));
            Some([call(&name, id, input)].into_iter().chain(output).collect())
        }
        _ => None,
    }
}

/// The value of one attribute of a tag.
pub fn attribute(tag: &str, name: &str) -> Option<String> {
    let (value, _) = tag.split_once(&format!(" {name}=\""))?.1.split_once('"')?;
    Some(decode_html_entities(value).into_owned())
}

/// Arguments and results are JSON, and often JSON within a JSON string.
fn payload(text: &str) -> serde_json::Value {
    let value = parsed_or_text(text);
    value.as_str().map(parsed_or_text).unwrap_or(value)
}
