//! Answers `import` and `export`.

use std::io::{self, BufWriter, Write};

use bytes::Bytes;
use forkline_interchange::{Exporter, ReadLimits};
use forkline_protocol::{ApiError, ExportFormat, ExportRequest, ImportFrame, ImportProgress};
use forkline_store::{Owner, Scope, Store};
use futures_util::{FutureExt, StreamExt, stream};
use tokio::sync::{mpsc, watch};

use super::Answer;
use crate::Agent;
use crate::transfer::{Export, Import, Selection, Source};

const PIECE_BYTES: usize = 64 << 10;

impl Agent {
    /// Answers `import` by `owner`, with frames of progress if `streams`. Dropping the future or
    /// the frames stops it, and leaves only whole conversations.
    pub async fn handle_import(
        &self,
        owner: Owner,
        streams: bool,
        source: Source,
        limits: ReadLimits,
    ) -> Answer {
        let store = match self.store_for_extensions() {
            Ok(store) => store.clone(),
            Err(error) => return error.into(),
        };
        let import = Import { store, owner: Some(owner), agent: Some(self.name().into()), limits };
        if !streams {
            return import.run(source, drop).await.map_or_else(Answer::from, Answer::result);
        }
        let (progress, latest) = watch::channel(ImportProgress::default());
        let run = async move { import.run(source, |now| _ = progress.send(now)).await };
        let ending = run.map(|report| report.map_or_else(ImportFrame::Error, ImportFrame::Result));
        // The progress ends with the import, which drops its sender.
        let updates = stream::unfold(latest, async |mut latest| {
            latest.changed().await.ok()?;
            let now = *latest.borrow();
            latest.has_changed().ok().map(|_| (ImportFrame::Message(now), latest))
        });
        let frames = stream::select(updates, ending.into_stream());
        Answer::Frames(frames.map(|frame| frame.to_bytes().into()).boxed())
    }
}

pub(super) async fn export(
    store: &Store,
    scope: &Scope,
    ExportRequest { format, session_id, snapshot_id }: ExportRequest,
) -> Result<Answer, ApiError> {
    let selection =
        Selection { scopes: vec![scope.clone()], session_id, snapshot_id, with_owners: false };
    let export = Export::find(store, selection).await?;
    let (pieces, mut written) = mpsc::channel(2);
    let out = BufWriter::with_capacity(PIECE_BYTES, Pieces(pieces.clone()));
    tokio::spawn(async move {
        if let Err(error) = export.write(move || Exporter::new(format, out)).await {
            let _reader_left = pieces.send(Err(error)).await;
        }
    });
    let content_type = match format {
        ExportFormat::Genkit => "application/zip",
        ExportFormat::Markdown => "text/markdown; charset=utf-8",
        _ => "application/jsonl",
    };
    let body = stream::poll_fn(move |context| written.poll_recv(context)).boxed();
    Ok(Answer::File(content_type, body))
}

/// Hands bytes to the response, as fast as that is read.
struct Pieces(mpsc::Sender<Result<Bytes, ApiError>>);

impl Write for Pieces {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = Bytes::copy_from_slice(&bytes[..bytes.len().min(PIECE_BYTES)]);
        let length = piece.len();
        self.0.blocking_send(Ok(piece)).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
