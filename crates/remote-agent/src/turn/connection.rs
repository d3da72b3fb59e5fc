//! Reading a streamed reply, noticing that it has died, and pacing the next attempt.

use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use forkline_protocol::{ApiError, Decoded, FrameDecoder, Status};
use futures_util::StreamExt;
use futures_util::future::{BoxFuture, Either, select};

use crate::runtime::sleep;
use crate::{AgentError, RemoteAgent, Reply};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// The server writes at least every 10 seconds, so this much silence is a dead connection.
const SILENCE_LIMIT: Duration = Duration::from_secs(25);

/// The frames of a reply, one read at a time.
pub(super) struct Frames {
    reply: Option<Reply>,
    decoder: FrameDecoder,
}

impl Frames {
    pub(super) fn new(reply: Reply) -> Self {
        Self { reply: Some(reply), decoder: FrameDecoder::default() }
    }

    pub(super) async fn next_batch(&mut self) -> Result<Option<Vec<Decoded>>, AgentError> {
        let Some(reply) = &mut self.reply else { return Ok(None) };
        let read: Option<Result<Bytes, ApiError>> = reply.body.next().await;
        let mut frames = Vec::new();
        match read.transpose()? {
            Some(bytes) => self.decoder.decode(&bytes, |frame| frames.push(frame))?,
            None => {
                self.reply = None;
                self.decoder.finish(|frame| frames.push(Decoded::Whole(frame.into())));
            }
        }
        Ok(Some(frames))
    }
}

/// Notices a connection that has died without closing, with one timer for many reads.
pub(super) struct Silence {
    period: BoxFuture<'static, ()>,
    heard_in_period: bool,
    pub(super) outlasted_a_period: bool,
}

impl Silence {
    pub(super) fn new() -> Self {
        // As if heard: a large request may take longer than one period to upload.
        Self { period: sleep(SILENCE_LIMIT), heard_in_period: true, outlasted_a_period: false }
    }

    pub(super) async fn limit<T>(
        &mut self,
        work: impl Future<Output = T>,
    ) -> Result<T, AgentError> {
        let mut work = pin!(work);
        let mut periods = 0;
        loop {
            if let Either::Left((output, _)) = select(&mut work, &mut self.period).await {
                self.heard_in_period = true;
                self.outlasted_a_period |= periods > 0;
                return Ok(output);
            }
            if !std::mem::take(&mut self.heard_in_period) {
                return Err(AgentError::new(Status::Unavailable, "the server has gone silent"));
            }
            periods += 1;
            self.period = sleep(SILENCE_LIMIT);
        }
    }
}

/// Pauses between attempts, for longer each time, until the budget is spent.
pub(super) struct Retry {
    left: Duration,
    pause: Duration,
}

impl Retry {
    pub(super) fn new(agent: &RemoteAgent) -> Self {
        Self { left: agent.retry_budget(), pause: FIRST_PAUSE }
    }

    /// Gives `error` back if another attempt would not help or is not in the budget.
    pub(super) async fn pause(&mut self, error: AgentError) -> Result<(), AgentError> {
        let may_pass = matches!(error.status, Status::Unavailable | Status::DeadlineExceeded);
        self.left = self.left.checked_sub(self.pause).filter(|_| may_pass).ok_or(error)?;
        sleep(self.pause).await;
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        Ok(())
    }
}
