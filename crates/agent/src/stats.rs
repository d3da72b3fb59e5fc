//! What an agent's turns add up to, for those who operate it.

use std::time::Duration;

use forkline_protocol::{ApiError, FinishReason, SessionsRequest};
use forkline_store::{Output, Owner};

use crate::Agent;

/// Durations, counted by size.
#[derive(Clone, Debug, Default)]
pub struct Histogram {
    /// For each of [`Self::BOUNDS_MS`], how many were no longer than that.
    pub within: [u64; Self::BOUNDS_MS.len()],
    /// How many there were.
    pub count: u64,
    /// Their sum.
    pub sum: Duration,
}

impl Histogram {
    /// The bounds of the buckets, in milliseconds.
    pub const BOUNDS_MS: [u32; 10] = [10, 100, 250, 500, 1000, 2500, 5000, 15_000, 60_000, 300_000];

    fn add(&mut self, milliseconds: Option<u32>) {
        let Some(milliseconds) = milliseconds else { return };
        for (count, bound) in self.within.iter_mut().zip(Self::BOUNDS_MS) {
            *count += u64::from(milliseconds <= bound);
        }
        self.count += 1;
        self.sum += Duration::from_millis(milliseconds.into());
    }
}

/// An agent's turns in this process.
#[derive(Clone, Debug, Default)]
pub struct Stats {
    /// Turns that are running now.
    pub running: u64,
    /// Turns that ended with a whole reply.
    pub completed: u64,
    /// Turns that paused at a tool call.
    pub interrupted: u64,
    /// Turns that were stopped.
    pub aborted: u64,
    /// Turns that failed.
    pub failed: u64,
    /// Input tokens, cached or not.
    pub input_tokens: u64,
    /// Input tokens that were read from a prompt cache.
    pub cached_tokens: u64,
    /// Output tokens.
    pub output_tokens: u64,
    /// How long turns took.
    pub duration: Histogram,
    /// How long they took to their first output.
    pub first_token: Histogram,
}

impl Agent {
    /// Its turns since this process started.
    pub fn stats(&self) -> Stats {
        let running = self.0.running.count() as u64;
        Stats { running, ..self.0.stats.lock().clone() }
    }

    /// Fails if it is shutting down, or if its store does not answer a read.
    pub async fn check_ready(&self) -> Result<(), ApiError> {
        self.0.running.check_open()?;
        if let Some(store) = &self.0.store {
            store.sessions(&self.scope(Owner::new("")), SessionsRequest::default()).await?;
        }
        Ok(())
    }

    pub(crate) fn record(&self, output: &Output) {
        let provenance = &output.provenance;
        let usage = provenance.usage.unwrap_or_default();
        let mut guard = self.0.stats.lock();
        let stats = &mut *guard;
        let (outcome, count) = match output.finish_reason {
            Some(FinishReason::Failed) => ("failed", &mut stats.failed),
            Some(FinishReason::Aborted) => ("aborted", &mut stats.aborted),
            Some(FinishReason::Interrupted) => ("interrupted", &mut stats.interrupted),
            _ => ("completed", &mut stats.completed),
        };
        *count += 1;
        stats.input_tokens += u64::from(usage.input_tokens);
        stats.cached_tokens += u64::from(usage.cached_tokens);
        stats.output_tokens += u64::from(usage.output_tokens);
        stats.duration.add(provenance.duration_ms);
        stats.first_token.add(provenance.first_token_ms);
        drop(guard);
        tracing::info!(
            agent = self.name(),
            outcome,
            model = provenance.model.as_deref(),
            duration_ms = provenance.duration_ms,
            input_tokens = usage.input_tokens,
            output_tokens = usage.output_tokens,
            "turn"
        );
    }
}
