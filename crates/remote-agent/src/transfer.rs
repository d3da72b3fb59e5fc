//! Importing files, and exporting conversations.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::task::{Poll, ready};

use bytes::Bytes;
use forkline_protocol::{
    ApiError, Call, Endpoint, ExportRequest, ImportFrame, ImportProgress, ImportReport,
    LineDecoder, RequestBody, Status, parse_json, to_json,
};
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use crate::agent::unreadable;
use crate::{AgentError, RemoteAgent, Upload};

/// The bytes of an export, as they arrive. It ends with an error if it is not whole.
pub type Download = BoxStream<'static, Result<Bytes, AgentError>>;

impl RemoteAgent {
    /// Adds what is new in an export of forkline's or of another product, whose format is
    /// recognised from its content. It fails if no conversation could be read, and then the error's
    /// details are the report. Dropping the future stops it, and leaves only whole conversations.
    pub async fn import(
        &self,
        file: impl Into<Upload>,
        mut on_progress: impl FnMut(ImportProgress),
    ) -> Result<ImportReport, AgentError> {
        let mut frames = self.import_frames(file.into()).await?;
        while let Some(json) = frames.try_next().await? {
            match parse_json(&json).map_err(unreadable)? {
                ImportFrame::Message(progress) => on_progress(progress),
                ImportFrame::Result(report) => return Ok(report),
                ImportFrame::Error(error) => return Err(error.into()),
            }
        }
        Err(cut_short().into())
    }

    /// Like [`Self::import`], with each [`ImportFrame`] left as JSON. The connection's end is an
    /// error, so stop at the frame that has the result or an error.
    pub async fn import_frames(
        &self,
        file: Upload,
    ) -> Result<BoxStream<'static, Result<String, AgentError>>, AgentError> {
        let call = Call { stream: true, ..Endpoint::Import.into() };
        let reply = self.exchange(Endpoint::Import, self.transport().upload(call, file)).await?;
        let (mut body, mut lines) = (reply.body, LineDecoder::default());
        let mut frames = VecDeque::new();
        let frames = stream::poll_fn(move |context| {
            while frames.is_empty() {
                let bytes =
                    ready!(body.poll_next_unpin(context)).unwrap_or_else(|| Err(cut_short()))?;
                let Ok(()) = lines.feed(&bytes, |line| {
                    if let Some(json) = line.strip_prefix(b"data:") {
                        frames.push_back(String::from_utf8_lossy(json).into_owned());
                    }
                    Ok::<_, Infallible>(())
                });
            }
            Poll::Ready(frames.pop_front().map(Ok))
        });
        Ok(frames.boxed())
    }

    /// The caller's conversations as one file.
    pub async fn export(&self, request: &ExportRequest) -> Result<Download, AgentError> {
        self.download(Endpoint::Export, request).await
    }

    /// Like [`Self::request`], for an endpoint that answers with a file.
    pub async fn download(
        &self,
        endpoint: Endpoint,
        data: &(impl Serialize + Sync),
    ) -> Result<Download, AgentError> {
        Ok(self
            .call(endpoint.into(), to_json(&RequestBody { data }))
            .await?
            .body
            .err_into()
            .boxed())
    }
}

fn cut_short() -> ApiError {
    let message = "the connection ended before the import did; importing again adds the rest";
    ApiError::new(Status::Unavailable, message)
}
