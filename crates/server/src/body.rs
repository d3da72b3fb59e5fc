//! Reads request bodies, within bounds on their size, their time and their memory together.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use axum::http::header::CONTENT_LENGTH;
use axum::http::request::Parts;
use forkline_protocol::{ApiError, Status};
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout, timeout_at};

use crate::Limits;
use crate::response::Refusal;

/// How long the rest of a refused body is read.
const LINGER: Duration = Duration::from_secs(10);

/// A body earns time as it arrives, so that a slow line passes and a trickle does not.
const MIN_BYTES_PER_SECOND: f64 = 8192.0;

/// How many bodies of the largest size may be in memory at once.
const LARGEST_AT_ONCE: usize = 8;

/// A body up to this size is read however many others there are.
const SMALL_BYTES: usize = 64 << 10;

/// The bytes of the large bodies that are in memory.
#[derive(Debug, Default)]
pub(crate) struct Uploads(AtomicUsize);

/// A body, which counts among the [`Uploads`] until it is dropped.
pub(crate) struct Upload<'a> {
    pub(crate) bytes: Vec<u8>,
    counted: usize,
    uploads: &'a Uploads,
}

impl Drop for Upload<'_> {
    fn drop(&mut self) {
        self.uploads.0.fetch_sub(self.counted, Ordering::Relaxed);
    }
}

impl Uploads {
    pub(crate) async fn read(
        &self,
        head: &Parts,
        body: &mut Body,
        limits: &Limits,
    ) -> Result<Upload<'_>, Refusal> {
        let mut incoming =
            Incoming::new(head, body, limits.body_bytes as u64, limits.client_timeout)?;
        let declared = incoming.declared.map(|bytes| bytes as usize);
        let mut upload = Upload { bytes: Vec::new(), counted: 0, uploads: self };
        while let Some(bytes) = incoming.next().await? {
            if upload.bytes.len() + bytes.len() > SMALL_BYTES {
                upload.counted += bytes.len();
                let others = self.0.fetch_add(bytes.len(), Ordering::Relaxed);
                if others > limits.body_bytes.saturating_mul(LARGEST_AT_ONCE) {
                    let message = "the server is reading too many large requests; try again";
                    return Err(ApiError::new(Status::Unavailable, message).into());
                }
                // Growing step by step would leave copies behind. Pages cost nothing until written.
                let most = declared.unwrap_or(limits.body_bytes.min(Limits::default().body_bytes));
                upload.bytes.reserve(most.saturating_sub(upload.bytes.len()));
            }
            upload.bytes.extend_from_slice(&bytes);
        }
        Ok(upload)
    }
}

/// A body as it arrives, which must be neither too large nor too slow.
pub(crate) struct Incoming<'a> {
    body: &'a mut Body,
    declared: Option<u64>,
    received: u64,
    most: u64,
    patience: Duration,
    /// What is left of the time that the client has earned.
    time_left: Duration,
}

impl<'a> Incoming<'a> {
    pub(crate) fn new(
        head: &Parts,
        body: &'a mut Body,
        most: u64,
        patience: Duration,
    ) -> Result<Self, Refusal> {
        let declared = head.headers.get(CONTENT_LENGTH);
        let declared = declared.and_then(|it| it.to_str().ok()?.parse().ok());
        check_size(declared.unwrap_or(0), most)?;
        Ok(Self { body, declared, received: 0, most, patience, time_left: patience })
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Bytes>, Refusal> {
        let deadline = Instant::now() + self.time_left;
        let frame = timeout_at(deadline, self.body.frame()).await.map_err(|_| too_slow())?;
        let frame =
            frame.transpose().map_err(|_| ApiError::invalid("the request body was cut short"))?;
        // Only trailers are not data, and they come last.
        let Some(bytes) = frame.and_then(|frame| frame.into_data().ok()) else { return Ok(None) };
        self.received += bytes.len() as u64;
        check_size(self.received, self.most)?;
        let earned = Duration::from_secs_f64(bytes.len() as f64 / MIN_BYTES_PER_SECOND);
        self.time_left = (deadline + earned - Instant::now()).min(self.patience);
        Ok(Some(bytes))
    }
}

fn check_size(bytes: u64, most: u64) -> Result<(), Refusal> {
    if bytes <= most {
        return Ok(());
    }
    let message = format!("the request body is larger than the limit of {most} bytes");
    Err(Refusal(StatusCode::PAYLOAD_TOO_LARGE, ApiError::invalid(message)))
}

fn too_slow() -> Refusal {
    let error = ApiError::new(Status::DeadlineExceeded, "the request body arrived too slowly");
    Refusal(StatusCode::REQUEST_TIMEOUT, error)
}

/// Closing a connection on a client that is still sending shows it a broken pipe, not the refusal.
pub(crate) fn discard(mut body: Body) {
    let read_all = async move { while let Some(Ok(_)) = body.frame().await {} };
    tokio::spawn(timeout(LINGER, read_all));
}
