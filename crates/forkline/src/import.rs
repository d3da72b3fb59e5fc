//! `forkline import`.

use std::fmt::Write;

use anyhow::{Context, Result, anyhow};
use forkline::protocol::{ImportRemark, ImportReport};
use forkline::transfer::{Import, ReadLimits, Source};
use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::ImportOptions;
use crate::store;

const BAR_STEPS: u64 = 1000;
const PLACES_SHOWN: usize = 10;

pub async fn import(options: ImportOptions) -> Result<()> {
    let ImportOptions { path, whose, max_unpacked_bytes, max_conversation_bytes, json } = options;
    // Before the store is opened, since that creates it.
    path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    let (store, place) = store::open(whose.store.as_deref())?;
    let is_trial = whose.store.as_deref() == Some("memory");
    let place = if is_trial { "memory, as a trial".into() } else { place };
    let limits = ReadLimits {
        total_bytes: max_unpacked_bytes,
        conversation_bytes: max_conversation_bytes,
        ..ReadLimits::default()
    };
    let import = Import { store, owner: whose.owner(), agent: whose.agent, limits };
    let style = ProgressStyle::with_template("{wide_bar} {percent}% {msg}")?;
    let bar = ProgressBar::new(BAR_STEPS).with_style(style);
    let outcome = import
        .run(Source::Path(path.clone()), |progress| {
            bar.set_message(counted(progress.conversations, "conversation"));
            bar.set_position((progress.fraction * BAR_STEPS as f32) as u64);
        })
        .await;
    bar.finish_and_clear();
    let (report, error) = match outcome {
        Ok(report) => (report, None),
        Err(error) => {
            (serde_json::from_value(*error.details.unwrap_or_default())?, Some(error.message))
        }
    };
    if json {
        println!("{}", serde_json::to_string_pretty(&report)?);
    } else {
        print!("{}", describe(&report, &place)?);
    }
    error
        .map_or(Ok(()), |cause| Err(anyhow!("cannot import {}: {}", path.display(), plain(&cause))))
}

fn describe(report: &ImportReport, store: &str) -> Result<String> {
    let ImportReport { added, updated, unchanged, .. } = *report;
    let mut text = String::new();
    if added + updated + unchanged > 0 {
        let read = counted(added + updated + unchanged, "conversation");
        writeln!(text, "Read {read} from {} into {store}", report.formats.join(", "))?;
        let snapshots = counted(report.snapshots, "snapshot");
        writeln!(
            text,
            "  {added} new, {updated} extended, {unchanged} there already; {snapshots} added"
        )?;
    }
    if report.failed > 0 {
        writeln!(text, "Could not read {}:", report.failed)?;
        list(&mut text, &report.failures)?;
    }
    if !report.notes.is_empty() {
        writeln!(text, "Notes:")?;
        list(&mut text, &report.notes)?;
    }
    Ok(text)
}

fn list(text: &mut String, remarks: &[ImportRemark]) -> std::fmt::Result {
    for ImportRemark { message, count, places } in remarks {
        writeln!(text, "  {count} × {}", plain(message))?;
        for place in places.iter().take(PLACES_SHOWN) {
            writeln!(text, "      {}", plain(place))?;
        }
        if places.len() > PLACES_SHOWN {
            writeln!(text, "      and more, which --json lists")?;
        }
    }
    Ok(())
}

/// A title from a file must not steer the terminal.
fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
