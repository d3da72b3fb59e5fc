//! Compares two snapshots of one session.

use std::sync::Arc;
use std::time::Duration;

use forkline_protocol::{
    ApiError, BranchSummary, CompareRequest, Comparison, DiffKind, DiffSpan, Status, Usage, diff,
};
use forkline_store::{Content, Divergence, Scope, Store};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

/// Past this, the difference is still right, but no longer the shortest one.
const DIFF_TIME: Duration = Duration::from_millis(300);

pub(super) async fn compare(
    store: &Store,
    scope: &Scope,
    request: CompareRequest,
) -> Result<Comparison, ApiError> {
    let Divergence { ancestor, branches } = store.divergence(scope, &request.a, &request.b).await?;
    let (a, reply_a) = summary(store, &branches[0], ancestor.as_ref()).await?;
    let (b, reply_b) = summary(store, &branches[1], ancestor.as_ref()).await?;
    let state_patch =
        diff(a.state.as_ref().unwrap_or(&Value::Null), b.state.as_ref().unwrap_or(&Value::Null));
    let diff = tokio::task::spawn_blocking(move || word_diff(&reply_a, &reply_b)).await;
    let diff =
        diff.map_err(|_| ApiError::new(Status::Internal, "the replies could not be compared"))?;
    Ok(Comparison { ancestor_id: ancestor.map(|it| it.id.clone()), a, b, diff, state_patch })
}

/// One side, and the text of its last reply. A side with no turns of its own is the ancestor.
async fn summary(
    store: &Store,
    branch: &[Arc<Content>],
    ancestor: Option<&Arc<Content>>,
) -> Result<(BranchSummary, String), ApiError> {
    let Some(tip) = branch.first().or(ancestor) else { return Ok(Default::default()) };
    let provenances = || branch.iter().map(|content| &content.output.provenance);
    let mut usage = Usage::default();
    provenances().filter_map(|provenance| provenance.usage).for_each(|more| usage += more);
    let summary = BranchSummary {
        snapshot_id: tip.id.clone(),
        model: tip.output.provenance.model.clone(),
        turns: branch.len() as u32,
        usage,
        cost: provenances().filter_map(|provenance| provenance.cost).reduce(|sum, cost| sum + cost),
        state: store.conversation(tip).await?.side.custom().cloned(),
    };
    Ok((summary, tip.output.message().map(|it| it.to_message().text()).unwrap_or_default()))
}

fn word_diff(a: &str, b: &str) -> Vec<DiffSpan> {
    let (words_a, words_b) = (words(a), words(b));
    let mut spans: Vec<DiffSpan> = Vec::new();
    for change in
        TextDiff::configure().timeout(DIFF_TIME).diff_slices(&words_a, &words_b).iter_all_changes()
    {
        let kind = match change.tag() {
            ChangeTag::Equal => DiffKind::Same,
            ChangeTag::Delete => DiffKind::Removed,
            ChangeTag::Insert => DiffKind::Added,
        };
        match spans.last_mut().filter(|last| last.kind == kind) {
            Some(last) => last.text.push_str(change.value()),
            None => spans.push(DiffSpan { kind, text: change.value().to_owned() }),
        }
    }
    spans
}

/// Unicode's words, so that punctuation and scripts without spaces split too.
fn words(text: &str) -> Vec<&str> {
    unicode_segmentation::UnicodeSegmentation::split_word_bounds(text).collect()
}
