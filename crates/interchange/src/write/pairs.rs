//! Picks as preference pairs, one a line.

use std::collections::HashSet;
use std::io::{self, Write};

use forkline_protocol::{
    Branches, FinishReason, Parts, Role, SessionRecord, SnapshotId, SnapshotRecord, SnapshotStatus,
};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Format, Written, write_line};

#[derive(Serialize)]
pub(super) struct Said {
    role: &'static str,
    content: String,
}

pub(super) struct Pairs<W> {
    pub out: W,
    /// Takes the prompt, the chosen reply and the rejected one.
    pub line: fn(&[Said], Said, Said) -> Value,
}

pub(super) fn trl(prompt: &[Said], chosen: Said, rejected: Said) -> Value {
    json!({ "prompt": prompt, "chosen": [chosen], "rejected": [rejected] })
}

pub(super) fn openai(prompt: &[Said], chosen: Said, rejected: Said) -> Value {
    json!({
        "input": { "messages": prompt },
        "preferred_output": [chosen],
        "non_preferred_output": [rejected],
    })
}

impl<W: Write + Send> Format for Pairs<W> {
    fn add(&mut self, session: &SessionRecord, written: &mut Written) -> io::Result<()> {
        let branches = Branches::of(session);
        for (chosen, rejected) in verdicts(session) {
            let pair = branches.get(chosen).zip(branches.get(rejected)).and_then(|(a, b)| {
                let (chosen, rejected) = (reply(a)?, reply(b)?);
                let prompt = prompt(&branches, a)?;
                let differ = chosen.content.trim() != rejected.content.trim();
                differ.then(|| (self.line)(&prompt, chosen, rejected))
            });
            match pair {
                Some(pair) => {
                    write_line(&mut self.out, &pair)?;
                    written.pairs += 1;
                }
                None => written.unfit_pairs += 1,
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, _: &Written) -> io::Result<()> {
        self.out.flush()
    }
}

/// The winner and the loser of each two variants. After a change of mind, the later pick counts.
fn verdicts(session: &SessionRecord) -> Vec<(&SnapshotId, &SnapshotId)> {
    let all = session.picks.iter();
    let all = all.flat_map(|pick| pick.passed_over.iter().map(|loser| (&pick.chosen, loser)));
    let mut decided = HashSet::new();
    let mut latest: Vec<_> =
        all.rev().filter(|&(a, b)| decided.insert((a.min(b), a.max(b)))).collect();
    latest.reverse();
    latest
}

/// The turn's final reply, if it is finished and is text.
fn reply(SnapshotRecord { output, .. }: &SnapshotRecord) -> Option<Said> {
    let is_finished = output.status() == SnapshotStatus::Completed
        && !matches!(output.finish_reason, Some(FinishReason::Interrupted | FinishReason::Blocked));
    let message = output.message().filter(|_| is_finished)?.to_message();
    let content = message.text();
    let is_text = message.content.media().is_none() && !content.trim().is_empty();
    (message.role == Role::Model && is_text).then_some(Said { role: "assistant", content })
}

/// What was said up to the turn's question. Without its media, a prompt would ask something else.
fn prompt(branches: &Branches<'_>, snapshot: &SnapshotRecord) -> Option<Vec<Said>> {
    let mut history = snapshot.parent_id.as_ref().map_or(Vec::new(), |id| branches.messages(id));
    history.push(snapshot.input.message.clone()?);
    let mut prompt: Vec<Said> = Vec::new();
    for message in &history {
        let role = match message.role {
            Role::System => "system",
            Role::User => "user",
            Role::Model => "assistant",
            _ => continue,
        };
        if message.content.media().is_some() {
            return None;
        }
        // Chat templates want the roles to take turns, also where tool calls stood between.
        match (message.text(), prompt.last_mut()) {
            (text, _) if text.is_empty() => {}
            (text, Some(last)) if last.role == role => last.content.extend(["\n\n", &text]),
            (content, _) => prompt.push(Said { role, content }),
        }
    }
    prompt.last().is_some_and(|last| last.role == "user").then_some(prompt)
}
