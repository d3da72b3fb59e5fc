//! The open branch of each session, for people to read.

use std::io::{self, Write};

use forkline_protocol::{
    Branches, Media, Part, Role, SessionRecord, SnapshotRecord, SnapshotStatus,
};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::{Format, Written};
use crate::fence::fenced;

pub(super) struct Document<W>(pub W);

impl<W: Write + Send> Format for Document<W> {
    fn add(&mut self, session: &SessionRecord, written: &mut Written) -> io::Result<()> {
        let branches = Branches::of(session);
        let path = branches.path(&session.head);
        written.snapshots += path.len() as u64;
        // Each message beside the turn that added it, which a later turn may take back.
        let (mut messages, mut turns) = (Vec::new(), Vec::new());
        for snapshot @ SnapshotRecord { input, output, .. } in path {
            turns.truncate(turns.len().saturating_sub(output.dropped as usize));
            output.extend_history(input, &mut messages);
            turns.resize(messages.len(), snapshot);
        }
        let opening = || messages.iter().map(|it| it.preview()).find(|it| !it.is_empty());
        let title = session.title.clone().or_else(opening).unwrap_or_default();
        let out = &mut self.0;
        writeln!(out, "# {}\n", literal(&title))?;
        for (position, (message, turn)) in messages.iter().zip(&turns).enumerate() {
            let message = message.to_message();
            writeln!(out, "## {}\n", speaker(&message.role, turn))?;
            write_parts(out, message.content)?;
            if !turns.get(position + 1).is_some_and(|next| std::ptr::eq(*next, *turn)) {
                write_ending(out, turn)?;
            }
        }
        for artifact in branches.side_state(&session.head).map_err(io::Error::other)?.artifacts {
            writeln!(
                out,
                "## Artifact: {}\n",
                literal(artifact.name.as_deref().unwrap_or("unnamed"))
            )?;
            write_parts(out, artifact.parts)?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, _: &Written) -> io::Result<()> {
        self.0.flush()
    }
}

fn speaker(role: &Role, turn: &SnapshotRecord) -> String {
    match (role, &turn.output.provenance.model) {
        (Role::User, _) => "User".into(),
        (Role::Model, Some(model)) => format!("Assistant ({})", literal(model)),
        (Role::Model, None) => "Assistant".into(),
        (Role::Tool, _) => "Tool".into(),
        (Role::System, _) => "System".into(),
        (other, _) => literal(other.as_str()),
    }
}

fn write_ending(
    out: &mut impl Write,
    SnapshotRecord { output, .. }: &SnapshotRecord,
) -> io::Result<()> {
    match (output.status(), &output.error) {
        (SnapshotStatus::Completed, _) => Ok(()),
        (SnapshotStatus::Aborted, _) => writeln!(out, "*This reply was stopped.*\n"),
        (SnapshotStatus::Pending, _) => writeln!(out, "*This reply was still being written.*\n"),
        (_, Some(error)) => writeln!(out, "*This reply failed:* {}\n", literal(&error.message)),
        (_, None) => writeln!(out, "*This reply failed.*\n"),
    }
}

fn write_parts(out: &mut impl Write, parts: Vec<Part>) -> io::Result<()> {
    for part in parts {
        let block = match &part {
            Part { text: Some(text), .. } if stands_alone(text) => text.trim_end().into(),
            Part { text: Some(text), .. } => fenced("text", text),
            Part { reasoning: Some(text), .. } => {
                format!("*Reasoning:*\n\n{}", fenced("text", text))
            }
            Part { media: Some(media), .. } => picture(media),
            _ => fenced("json", &serde_json::to_string_pretty(&part)?),
        };
        writeln!(out, "{block}\n")?;
    }
    Ok(())
}

/// Whether `text` can be shown as Markdown: it has no HTML, loads nothing, and leaves no block open.
fn stands_alone(text: &str) -> bool {
    let followed = format!("{text}\n\n# next");
    let mut last = None;
    for event in Parser::new(&followed) {
        if matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }))
        {
            return false;
        }
        last = Some(event);
    }
    matches!(last, Some(Event::End(TagEnd::Heading(_))))
}

/// An image whose bytes are at hand is shown. Any other file is named, and never fetched.
fn picture(Media { url, content_type }: &Media) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || ":/;,+=.-".contains(it);
    match url.strip_prefix("data:") {
        Some(data) if data.starts_with("image/") && data.chars().all(is_plain) => {
            format!("![image]({url})")
        }
        Some(_) => {
            format!("*File:* {}", literal(content_type.as_deref().unwrap_or("unknown type")))
        }
        None => format!("*File:* {}", literal(url)),
    }
}

/// `text` on one line, with nothing in it that Markdown would act on.
fn literal(text: &str) -> String {
    let mut line = String::new();
    for character in text.split_whitespace().collect::<Vec<_>>().join(" ").chars() {
        line.extend(r"\`*_[]<>&#~|$".contains(character).then_some('\\'));
        line.push(character);
    }
    line
}
