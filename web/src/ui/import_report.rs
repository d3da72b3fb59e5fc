//! What became of one imported file.

use leptos::prelude::*;
use remote_agent::protocol::{ImportRemark, ImportReport, parse_json};
use remote_agent::{AgentError, SnapshotId};

use super::Button;
use super::notices::error_notice;
use crate::format;

/// How the import of a file ended.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) name: String,
    pub(super) report: ImportReport,
    /// Why it failed.
    pub(super) failure: Option<String>,
    /// What to say in place of a report.
    pub(super) ending: Option<&'static str>,
}

impl Outcome {
    pub(super) fn of(name: String, result: Result<ImportReport, AgentError>) -> Self {
        let (report, failure) = match result {
            Ok(report) => (report, None),
            Err(AgentError { message, details, .. }) => {
                // Reading it from text shares the code that reads a report from the server.
                let report = details.and_then(|it| parse_json(&it.to_string()).ok());
                (report.unwrap_or_default(), Some(message))
            }
        };
        Self { name, report, failure, ending: None }
    }
}

pub(super) fn outcome_view(outcome: &Outcome, open: Callback<SnapshotId>) -> AnyView {
    let Outcome { name, report, failure, ending } = outcome;
    let latest = report
        .latest
        .clone()
        .map(|id| Button::primary("Open the latest chat").on_click(move || open.run(id.clone())));
    view! {
        <section>
            <h3>{name.clone()} " " <span class="hint">{report.formats.join(", ")}</span></h3>
            {failure.as_deref().map(error_notice)}
            <p class="summary">{ending.map_or_else(|| summary(report), str::to_owned)}</p>
            {remarks("Not imported", &report.failures)}
            {remarks("Notes", &report.notes)}
            {latest}
        </section>
    }
    .into_any()
}

fn summary(report: &ImportReport) -> String {
    let counts = [
        (report.added, "chat", "added"),
        (report.updated, "chat", "updated"),
        (report.snapshots, "new turn", "in all"),
        (report.unchanged, "chat", "already here"),
        (report.empty, "empty chat", "left out"),
    ];
    let said = counts.iter().filter(|(count, ..)| *count > 0);
    let said =
        said.map(|(count, noun, fate)| format!("{} {fate}.", format::count(*count as usize, noun)));
    said.collect::<Vec<_>>().join(" ")
}

fn remarks(heading: &'static str, remarks: &[ImportRemark]) -> Option<AnyView> {
    let item = |ImportRemark { message, count, places }: &ImportRemark| {
        let times = (*count > 1).then(|| format!(" ({count} times)"));
        view! {
            <li>
                <details class="fold">
                    <summary>{format::sentence(message)} {times}</summary>
                    <div class="verbatim">{places.join("\n")}</div>
                </details>
            </li>
        }
    };
    (!remarks.is_empty()).then(|| {
        view! { <h4>{heading}</h4> <ul>{remarks.iter().map(item).collect_view()}</ul> }.into_any()
    })
}
