//! The tools listed in `main.rs`.

use std::future::ready;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use forkline::{Artifact, Tool, ToolContext, ToolError};
use forkline_tests::harness::{interrupt_tool, restart_tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Deserialize, JsonSchema)]
struct Place {
    city: String,
}

#[derive(Deserialize, JsonSchema)]
struct Note {
    text: String,
}

#[derive(Deserialize, JsonSchema)]
struct Document {
    name: String,
    text: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Notebook {
    notes: Vec<String>,
    count: usize,
}

/// Every tool. `emails` counts the runs of `sendEmail`.
pub fn all(emails: &Arc<AtomicU32>) -> Vec<Tool> {
    let (sent, counted) = (emails.clone(), emails.clone());
    let send =
        move |_: Value, _| ready(Ok(json!({ "sent": sent.fetch_add(1, Ordering::SeqCst) + 1 })));
    let count = move |_: Value, _| ready(Ok(counted.load(Ordering::SeqCst)));
    let weather = |Place { city }, _| ready(Ok(format!("Sunny in {city}")));
    vec![
        Tool::new("sendEmail", "Sends an email", send),
        Tool::new("countEmails", "Counts the emails that were sent", count).read_only(),
        Tool::new("weather", "Tells the weather", weather).read_only(),
        // State and artifacts fork with their branch, so a repeat of these does no harm.
        Tool::new("addNote", "Adds a note to the state", add_note).read_only(),
        Tool::new("writeArtifact", "Writes a document", write_artifact).read_only(),
        interrupt_tool(),
        restart_tool(),
    ]
}

async fn add_note(note: Note, turn: ToolContext) -> Result<&'static str, ToolError> {
    turn.update_state(|book: &mut Notebook| book.notes.push(note.text))?;
    turn.update_state(|book: &mut Notebook| book.count = book.notes.len())?;
    Ok("noted")
}

async fn write_artifact(document: Document, turn: ToolContext) -> Result<&'static str, ToolError> {
    turn.add_artifact(Artifact::text(document.name, document.text))?;
    Ok("written")
}
