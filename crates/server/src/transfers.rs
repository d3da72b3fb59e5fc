//! Imports and exports, which each hold a thread and a file, and so are few at a time.

use std::io::{self, Seek};
use std::sync::Arc;

use axum::body::Body;
use axum::http::request::Parts;
use forkline_agent::transfer::{ReadLimits, Source};
use forkline_agent::{Agent, Answer};
use forkline_protocol::{ApiError, Status};
use forkline_store::Owner;
use futures_util::StreamExt;
use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;

use crate::Limits;
use crate::body::Incoming;
use crate::response::Refusal;

const MAX_TRANSFERS: usize = 8;
const MAX_TRANSFERS_OF_OWNER: usize = 2;

/// How much larger than the largest upload an archive may be once it is unpacked.
const UNPACKED_PER_UPLOADED: u64 = 4;

/// The owners of the transfers that are running.
#[derive(Clone, Debug, Default)]
pub(crate) struct Transfers(Arc<Mutex<Vec<Owner>>>);

/// One place among the [`Transfers`], until it is dropped.
pub(crate) struct Transfer(Transfers, Owner);

impl Transfers {
    /// The single owner of a local server may take every place.
    pub(crate) fn begin(&self, owner: &Owner, is_alone: bool) -> Result<Transfer, ApiError> {
        let mut owners = self.0.lock();
        let own = owners.iter().filter(|other| *other == owner).count();
        if owners.len() >= MAX_TRANSFERS || (own >= MAX_TRANSFERS_OF_OWNER && !is_alone) {
            let message = "too many imports and exports are running; try again when one has ended";
            return Err(ApiError::new(Status::ResourceExhausted, message));
        }
        owners.push(owner.clone());
        Ok(Transfer(self.clone(), owner.clone()))
    }
}

impl Transfer {
    /// Keeps the place for as long as the answer is being sent.
    pub(crate) fn lasting_for(self, answer: Answer) -> Answer {
        fn hold<T>(place: Transfer) -> impl FnMut(&T) {
            move |_| {
                let _held = &place;
            }
        }
        match answer {
            Answer::Frames(frames) => Answer::Frames(frames.inspect(hold(self)).boxed()),
            Answer::File(kind, body) => Answer::File(kind, body.inspect(hold(self)).boxed()),
            whole @ (Answer::Json(..) | Answer::Pieces(_)) => whole,
        }
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        let mut owners = self.0.0.lock();
        if let Some(at) = owners.iter().position(|owner| *owner == self.1) {
            owners.swap_remove(at);
        }
    }
}

/// A zip is read from its end, so the body goes to a file first, which has no name to outlast it.
pub(crate) async fn import(
    agent: &Agent,
    owner: Owner,
    streams: bool,
    (head, body): (&Parts, &mut Body),
    limits: &Limits,
) -> Result<Answer, Refusal> {
    let mut incoming = Incoming::new(head, body, limits.import_bytes, limits.client_timeout)?;
    let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(unsaved)?);
    while let Some(bytes) = incoming.next().await? {
        file.write_all(&bytes).await.map_err(unsaved)?;
    }
    file.flush().await.map_err(unsaved)?;
    let mut file = file.into_std().await;
    file.rewind().map_err(unsaved)?;
    let total_bytes = limits.import_bytes.saturating_mul(UNPACKED_PER_UPLOADED);
    let read_limits = ReadLimits { total_bytes, ..ReadLimits::default() };
    Ok(agent.handle_import(owner, streams, Source::File(file), read_limits).await)
}

fn unsaved(cause: io::Error) -> ApiError {
    let message = format!("the server cannot keep the upload in its temporary folder: {cause}");
    ApiError::new(Status::ResourceExhausted, message)
}
