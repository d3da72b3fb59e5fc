//! Adds up what happened to each conversation of an import.

use forkline_interchange::Found;
use forkline_protocol::{ApiError, ImportRemark, ImportReport};
use forkline_store::Imported;

/// These two bound a report, however much of the input is bad.
const MAX_REMARKS: usize = 200;
const MAX_PLACES: usize = 100;
const MAX_PLACE_CHARS: usize = 200;

const OTHER: &str = "other kinds, which are too many to list";
const RESTORED: &str = "a turn that had been deleted here came back";
const CONFLICT: &str = "a turn was left out, since it or an earlier one is stored with another \
                        history; delete that branch and import again to replace it";
const REWORDED: &str = "a turn was kept as it was first imported, though it now reads otherwise, \
                        such as with images; delete it and import again to replace it";

/// What the reader said of a conversation that is on its way to the store.
pub(super) struct Label {
    pub format: &'static str,
    pub place: String,
    pub notes: Vec<String>,
}

#[derive(Default)]
pub(super) struct Tally {
    report: ImportReport,
    latest_activity: Option<i64>,
}

impl Tally {
    pub(super) fn stored(&mut self, Label { format, place, notes }: Label, imported: Imported) {
        let report = &mut self.report;
        if !report.formats.iter().any(|known| known == format) {
            report.formats.push(format.into());
        }
        let has_changed = imported.snapshots + imported.picks > 0;
        match (imported.is_new, has_changed) {
            (true, _) => report.added += 1,
            (false, true) => report.updated += 1,
            (false, false) => report.unchanged += 1,
        }
        report.snapshots += imported.snapshots;
        notes.iter().for_each(|note| remark(&mut report.notes, note, &place, 1));
        let Imported { restored, conflicts, reworded, .. } = imported;
        for (note, count) in [(RESTORED, restored), (CONFLICT, conflicts), (REWORDED, reworded)] {
            remark(&mut report.notes, note, &place, count);
        }
        if self.latest_activity < Some(imported.updated_at) {
            (self.latest_activity, report.latest) =
                (Some(imported.updated_at), Some(imported.head));
        }
    }

    /// Takes all that is found but sessions.
    pub(super) fn left_out(&mut self, found: Found) {
        let report = &mut self.report;
        match found {
            Found::Empty { place } => {
                report.empty += 1;
                remark(
                    &mut report.notes,
                    "a conversation with no messages was left out",
                    &place,
                    1,
                );
            }
            Found::Failed { place, reason } => {
                report.failed += 1;
                remark(&mut report.failures, &reason, &place, 1);
            }
            Found::Note { place, message } => remark(&mut report.notes, &message, &place, 1),
            Found::Session { .. } => {}
        }
    }

    /// How many conversations are in the store.
    pub(super) fn conversations(&self) -> u32 {
        self.report.added + self.report.updated + self.report.unchanged
    }

    /// The report, or an error whose details are the report.
    pub(super) fn end(self, outcome: Result<(), ApiError>) -> Result<ImportReport, ApiError> {
        let error = match (outcome, self.conversations(), self.report.failures.first()) {
            (Ok(()), 1.., _) => return Ok(self.report),
            (Ok(()), _, None) => ApiError::invalid("there is no conversation in it"),
            (Ok(()), _, Some(first)) => {
                ApiError::invalid(format!("no conversation could be read: {}", first.message))
            }
            (Err(error), 0, _) => error,
            (Err(error), kept, _) => {
                let message =
                    format!("{}; conversations that came in before: {kept}", error.message);
                ApiError { message, ..error }
            }
        };
        Err(ApiError { details: serde_json::to_value(self.report).ok().map(Box::new), ..error })
    }
}

fn remark(remarks: &mut Vec<ImportRemark>, message: &str, place: &str, count: u32) {
    if count == 0 {
        return;
    }
    let known = remarks.iter().position(|remark| remark.message == message);
    let at = known.unwrap_or(remarks.len()).min(MAX_REMARKS);
    if at == remarks.len() {
        let message = if at < MAX_REMARKS { message } else { OTHER }.into();
        remarks.push(ImportRemark { message, ..ImportRemark::default() });
    }
    let (remark, place) = (&mut remarks[at], place.chars().take(MAX_PLACE_CHARS).collect());
    remark.count += count;
    if remark.places.len() < MAX_PLACES && remark.places.last() != Some(&place) {
        remark.places.push(place);
    }
}
