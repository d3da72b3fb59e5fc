//! Pending snapshots: their leases, their saved progress, and the one change that settles them.

use std::collections::HashSet;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use forkline_protocol::{ApiError, FinishReason, SnapshotId, SnapshotStatus, Status};
use parking_lot::Mutex;

use crate::backend::{Backend, Key, OutputRow, Reservation, Result, Rows, Time};
use crate::signals::Signal;
use crate::store::nearest;
use crate::{Content, Output, Scope, Store, StoreError, codec};

const SWEEP_INTERVAL: Time = 200;

/// How many lost turns are settled at once, which bounds the locks that one transaction holds.
const SWEEP_BATCH: usize = 256;

/// How long a stop waits for a turn that it overtook.
const EARLY_STOP_LIFETIME: Time = 10 * 60 * 1000;

/// How long a run may go unrenewed, and the clock to use if the database has none.
#[derive(Clone, Copy)]
pub(crate) struct Lease {
    length: Time,
    clock: fn() -> Time,
}

impl Lease {
    /// When a lease that is taken now lapses.
    pub(crate) fn until(self, rows: &mut dyn Rows) -> Result<Time> {
        Ok(rows.now(self.clock)? + self.length)
    }
}

/// Names a [`Run`] to [`Store::renew`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunKey(Key);

/// This process's hold on a pending snapshot. If it is dropped unfinished, the lease lapses and
/// the snapshot fails with what was last saved.
#[derive(Debug)]
pub struct Run {
    /// The snapshot, as yet without output.
    pub content: Content,
    /// Whether a sibling has the same input, so that a tool call could be a repeat.
    pub has_variant: bool,
    /// Whether a stop for it arrived before it did.
    pub stopped: bool,
    own_runs: Arc<Mutex<HashSet<Key>>>,
}

impl Run {
    pub(crate) fn new(store: &Store, content: Content, has_variant: bool, stopped: bool) -> Self {
        store.0.own_runs.lock().insert(content.key);
        Self { content, has_variant, stopped, own_runs: store.0.own_runs.clone() }
    }

    /// Its name for [`Store::renew`].
    pub fn key(&self) -> RunKey {
        RunKey(self.content.key)
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.own_runs.lock().remove(&self.content.key);
    }
}

impl Store {
    /// Settles the run's snapshot with `output`, which has a finish reason, and returns once that
    /// is durable. Returns `None` if the snapshot was deleted or settled meanwhile. After an error
    /// it may be called again, whether or not the first call was committed.
    ///
    /// With `max_chain_length`, ancestors beyond that many snapshots are hidden.
    pub async fn finish(
        &self,
        run: &Run,
        output: Output,
        max_chain_length: Option<NonZeroU32>,
    ) -> Result<Option<Arc<Content>>> {
        let (row, output_bytes) = OutputRow::of(&output);
        let (key, now) = (run.content.key, self.now());
        let max_chain_length = max_chain_length.filter(|_| row.status != SnapshotStatus::Failed);
        let settle = move |rows: &mut dyn Rows| {
            rows.lock_runs(&[key])?;
            let is_settled = rows.settle_snapshot(key, &row, now)?;
            if let Some(length) = max_chain_length.filter(|_| is_settled) {
                hide_beyond(rows, key, length)?;
            }
            Ok(is_settled || rows.contents_upwards(key, 1)?.iter().any(|it| it.output == row.body))
        };
        let bytes = run.content.bytes + output_bytes;
        let settled = || self.0.caches.keep(Content { output, bytes, ..run.content.clone() });
        let is_settled = self.write(settle).await?;
        self.announce([Signal::Change(key)]);
        Ok(is_settled.then(settled))
    }

    /// Renews the leases of runs, and saves the progress of those that have some. Returns the runs
    /// that must stop: they were asked to, or their snapshots are no longer pending.
    pub async fn renew(&self, runs: Vec<(RunKey, Option<Output>)>) -> Result<Vec<RunKey>> {
        let lease = self.lease();
        let encode =
            |(key, output): (RunKey, Option<Output>)| (key, output.map(|it| codec::encode(&it).0));
        let mut runs: Vec<_> = runs.into_iter().map(encode).collect();
        runs.sort_unstable_by_key(|(key, _)| key.0);
        let changes: Vec<_> =
            runs.iter().filter(|run| run.1.is_some()).map(|run| Signal::Change(run.0.0)).collect();
        let renew = move |rows: &mut dyn Rows| {
            let lease_until = lease.until(rows)?;
            let mut stopping = Vec::new();
            for (key, saved) in runs {
                if rows.renew_run(key.0, lease_until, saved.as_deref())? != Some(false) {
                    stopping.push(key);
                }
            }
            Ok(stopping)
        };
        let stopping = self.submit(Backend::renew, renew).await?;
        self.announce(changes);
        Ok(stopping)
    }

    /// Asks whoever runs snapshot `id` to stop, and returns its status, or `None` if it is unknown.
    /// With `early`, a turn that later begins under an unknown id begins stopped.
    pub async fn request_stop(
        &self,
        scope: &Scope,
        id: &SnapshotId,
        early: bool,
    ) -> Result<Option<SnapshotStatus>> {
        self.settle_lapsed().await;
        let (scope, id, clock) = (scope.clone(), id.clone(), self.0.options.clock);
        let flag = move |rows: &mut dyn Rows| {
            if let Some(row) = scope.any_snapshot(rows, &id)? {
                rows.flag_stop(row.key)?;
                return Ok(Some(row).filter(|row| !row.hidden));
            }
            if early {
                let scope = scope.key_or_insert(rows)?;
                let now = rows.now(clock)?;
                rows.forget_stops(now)?;
                if rows.reservation(scope, &id)?.is_none() {
                    rows.reserve(scope, &id, Reservation::Stopped(now + EARLY_STOP_LIFETIME))?;
                }
            }
            Ok(None)
        };
        let row = self.write(flag).await?;
        let running = row.iter().filter(|row| row.status == SnapshotStatus::Pending);
        self.announce(running.map(|row| Signal::Stop(row.key)));
        Ok(row.map(|row| row.status))
    }

    pub(crate) fn lease(&self) -> Lease {
        Lease { length: self.0.options.lease.as_millis() as Time, clock: self.0.options.clock }
    }

    /// Fails the snapshots whose process has died. Calls that show a status do this first, so no
    /// background task is needed. A full disk must not stop reads, so an error is only logged.
    pub(crate) async fn settle_lapsed(&self) {
        let now = self.now();
        let is_due = |last: Time| ((now - last).abs() >= SWEEP_INTERVAL).then_some(now);
        if self.0.last_sweep.fetch_update(Ordering::Relaxed, Ordering::Relaxed, is_due).is_err() {
            return;
        }
        if let Err(error) = self.sweep(now).await {
            tracing::warn!(%error, "could not settle lost turns");
        }
    }

    async fn sweep(&self, settled_at: Time) -> Result<()> {
        let (own_runs, lease) = (self.0.own_runs.clone(), self.lease());
        let lost = move |rows: &mut dyn Rows| {
            let now = rows.now(lease.clock)?;
            let mut lapsed = rows.lapsed_runs(now)?;
            lapsed.retain(|key| !own_runs.lock().contains(key));
            // No node could renew while the database was down, so each gets a whole lease to.
            if !lapsed.is_empty() && now < rows.up_since()? + lease.length {
                lapsed.clear();
            }
            Ok((lapsed, now))
        };
        let (lapsed, now) = self.read(lost).await?;
        for batch in lapsed.chunks(SWEEP_BATCH) {
            let keys = batch.to_vec();
            self.write(move |rows: &mut dyn Rows| {
                rows.lock_runs(&keys)?;
                for key in keys {
                    if rows.lease(key)?.is_some_and(|until| until < now) {
                        fail_lost(rows, key, settled_at)?;
                    }
                }
                Ok(())
            })
            .await?;
            self.announce(batch.iter().copied().map(Signal::Change));
        }
        Ok(())
    }
}

fn fail_lost(rows: &mut dyn Rows, key: Key, now: Time) -> std::result::Result<(), StoreError> {
    let saved = rows.contents_upwards(key, 1)?.pop().and_then(|it| codec::decode(&it.output).ok());
    let error = ApiError::new(Status::Unavailable, "the server stopped before this turn was saved");
    let output = Output {
        finish_reason: Some(FinishReason::Failed),
        error: Some(error),
        ..saved.map(|(output, _)| output).unwrap_or_default()
    };
    rows.settle_snapshot(key, &OutputRow::of(&output).0, now).map(drop)
}

/// Hides the ancestors of `key` past the last `length` snapshots, up to the first fork point.
fn hide_beyond(rows: &mut dyn Rows, key: Key, length: NonZeroU32) -> Result<()> {
    let Some(newest) = rows.snapshot(key)?.filter(|row| row.depth >= length.get()) else {
        return Ok(());
    };
    let head = rows.session(newest.session)?.head;
    let mut next = nearest(rows, newest.parent, |row| newest.depth - row.depth >= length.get())?;
    while let Some(row) = next.filter(|row| !row.hidden && row.key != head)
        && rows.count_children(row.session, row.key)? == 1
    {
        rows.set_hidden(row.key, true)?;
        next = nearest(rows, row.parent, |_| true)?;
    }
    Ok(())
}
