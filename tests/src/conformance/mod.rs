//! Runs the cases of a Genkit agent spec through our client, over HTTP on loopback.

mod captures;
mod expect;
mod invoke;
mod model;
mod spec;
mod steps;

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use self::spec::{Case, Spec, strictly};
use self::steps::Run;

/// Keeps a case that never ends from holding up the rest.
const CASE_LIMIT: Duration = Duration::from_secs(60);

/// The cases of a spec. Each is checked only when it runs, so a bad one fails alone.
pub fn read_cases(path: &Path) -> Result<Vec<Value>> {
    let read = || {
        // As in YAML 1.2, `yes` and `no` are text.
        let options = serde_saphyr::options! { strict_booleans: true };
        let yaml = serde_saphyr::from_reader_with_options(File::open(path)?, options)?;
        let Spec { tests } = strictly(yaml)?;
        ensure!(!tests.is_empty(), "it has no cases");
        Ok(tests)
    };
    read().with_context(|| format!("cannot run {}", path.display()))
}

/// Runs one case on a new server with a new store. The error says which step failed, and why.
pub async fn run_case(case: &Value) -> Result<()> {
    let Case { agent, steps, .. } = strictly(case.clone())?;
    ensure!(!steps.is_empty(), "the case has no steps");
    let mut run = Run::start(&agent).await?;
    let all_steps = async {
        for (step, number) in steps.into_iter().zip(1..) {
            run.step(step).await.with_context(|| format!("step {number}"))?;
        }
        Ok(())
    };
    let outcome = tokio::time::timeout(CASE_LIMIT, all_steps).await;
    run.stop().await;
    outcome.with_context(|| format!("the case did not end within {CASE_LIMIT:?}"))?
}
