//! An import: one thread reads and encodes a batch while the store writes the one before.

use std::fs::File;
use std::io::Cursor;
use std::ops::ControlFlow;
use std::path::PathBuf;

use bytes::Bytes;
use forkline_interchange::{Found, ReadError, ReadLimits, read_file, read_path};
use forkline_protocol::{ApiError, ImportProgress, ImportReport, SessionRecord, Status};
use forkline_store::{Owner, PreparedSession, Scope, Store};
use tokio::sync::mpsc;

use super::tally::{Label, Tally};
use crate::DEFAULT_AGENT;

/// A batch is one transaction, which other writes wait for.
const BATCH_BYTES: usize = 1 << 20;
const BATCH_ITEMS: usize = 256;

/// What is imported. Its format is recognised from its content.
#[derive(Debug)]
pub enum Source {
    /// A file, a zip or a folder.
    Path(PathBuf),
    /// An open file or zip.
    File(File),
    /// A file or zip in memory.
    Bytes(Bytes),
}

/// Where conversations are imported to.
#[derive(Clone, Debug)]
pub struct Import {
    /// The store.
    pub store: Store,
    /// Whose they become. `None` is the default owner, or the ones that an export of all owners
    /// names, with their shares; use it only for a file that you trust.
    pub owner: Option<Owner>,
    /// The agent that they are with. `None` is the one that the file names, or else `assistant`.
    pub agent: Option<String>,
    /// The bounds on the input.
    pub limits: ReadLimits,
}

#[derive(Default)]
struct Batch {
    scope: Option<Scope>,
    sessions: Vec<PreparedSession>,
    labels: Vec<Label>,
    left_out: Vec<Found>,
    bytes: usize,
    fraction: f32,
}

impl Import {
    /// Adds what is new in `source`. It fails if no conversation could be read, and then the
    /// error's details are the report. Dropping the future leaves only whole conversations.
    pub async fn run(
        &self,
        source: Source,
        mut on_progress: impl FnMut(ImportProgress),
    ) -> Result<ImportReport, ApiError> {
        let (batches, mut ready) = mpsc::channel(1);
        let import = self.clone();
        let reading = tokio::task::spawn_blocking(move || import.read(source, &batches));
        let mut tally = Tally::default();
        let outcome = async {
            while let Some(batch) = ready.recv().await {
                let fraction = batch.fraction;
                self.write(batch, &mut tally).await?;
                on_progress(ImportProgress { fraction, conversations: tally.conversations() });
            }
            let read = reading.await.map_err(|it| ApiError::new(Status::Internal, it.to_string()));
            read?.map_err(|error| ApiError::invalid(error.to_string()))
        }
        .await;
        tally.end(outcome)
    }

    fn read(&self, source: Source, batches: &mpsc::Sender<Batch>) -> Result<(), ReadError> {
        let mut batch = Batch::default();
        let send = |batch: &mut Batch| drop(batches.blocking_send(std::mem::take(batch)));
        let sink = &mut |found, fraction| {
            match self.prepare(found) {
                Ok((scope, session, label)) => {
                    if batch.scope.as_ref().is_some_and(|other| *other != scope) {
                        send(&mut batch);
                    }
                    batch.scope = Some(scope);
                    batch.bytes += session.bytes();
                    batch.sessions.push(session);
                    batch.labels.push(label);
                }
                Err(other) => batch.left_out.push(*other),
            }
            batch.fraction = fraction;
            if batch.bytes >= BATCH_BYTES
                || batch.labels.len() + batch.left_out.len() >= BATCH_ITEMS
            {
                send(&mut batch);
            }
            if batches.is_closed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let read = match source {
            Source::Path(path) => read_path(&path, self.limits, sink),
            Source::File(file) => read_file(file, self.limits, sink),
            Source::Bytes(bytes) => read_file(Cursor::new(bytes), self.limits, sink),
        };
        batch.fraction = 1.0;
        send(&mut batch);
        read
    }

    /// Gives back what is not a session, or not one that can be stored.
    fn prepare(&self, found: Found) -> Result<(Scope, PreparedSession, Label), Box<Found>> {
        let Found::Session { format, place, mut record, notes } = found else {
            return Err(found.into());
        };
        let prepared = self.scope_of(&mut record).and_then(|scope| {
            Ok((scope, PreparedSession::new(record).map_err(|error| error.to_string())?))
        });
        match prepared {
            Ok((scope, session)) => Ok((scope, session, Label { format, place, notes })),
            Err(reason) => Err(Found::Failed { place, reason }.into()),
        }
    }

    fn scope_of(&self, record: &mut SessionRecord) -> Result<Scope, String> {
        let owner = match (&self.owner, &record.owner) {
            (None, Some(recorded)) => Owner::new(recorded),
            (Some(_), Some(_)) => {
                let reason = "it is from an export of all owners, whose chats must stay apart; \
                              import that with `forkline import` and no --owner";
                return Err(reason.into());
            }
            (owner, None) => {
                // Whoever could choose a token could fill a revoked link with words of their own.
                record.shares.clear();
                owner.clone().unwrap_or_default()
            }
        };
        let agent = self.agent.as_deref().or(record.agent.as_deref()).unwrap_or(DEFAULT_AGENT);
        Ok(Scope { owner, agent: agent.into() })
    }

    async fn write(&self, batch: Batch, tally: &mut Tally) -> Result<(), ApiError> {
        batch.left_out.into_iter().for_each(|found| tally.left_out(found));
        let Some(scope) = batch.scope else { return Ok(()) };
        let results = self.store.import(&scope, batch.sessions).await?;
        for (label, result) in batch.labels.into_iter().zip(results) {
            match result {
                Ok(imported) => tally.stored(label, imported),
                Err(error) => {
                    tally.left_out(Found::Failed { place: label.place, reason: error.to_string() });
                }
            }
        }
        Ok(())
    }
}
