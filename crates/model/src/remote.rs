//! A model behind an HTTP API: fits the history, posts it, tries again and words the failure.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use forkline_protocol::{ApiError, FinishReason, Status};

use crate::dialect::{Dialect, Prompt};
use crate::events::EventReader;
use crate::failure::{Cause, Failure};
use crate::history::{self, Fit, History, Reader};
use crate::http::Endpoint;
use crate::json::JsonWriter;
use crate::redact::redact;
use crate::reply::Reply;
use crate::stagger::Stagger;
use crate::{ApiKey, Capabilities, Model, ModelConfig, ModelRequest, ModelResponse, Sink};

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// A person would rather read the error than wait longer.
const MAX_WAIT: Duration = Duration::from_secs(20);

/// A model of any provider.
pub struct RemoteModel {
    pub name: String,
    pub capabilities: Capabilities,
    pub dialect: Box<dyn Dialect>,
    pub endpoint: Endpoint,
    pub retries: u32,
    /// Whether the server refuses a prompt that is too long, rather than cutting it silently.
    pub reports_overflow: bool,
    pub stagger: Option<Stagger>,
    pub key: Option<ApiKey>,
    /// The option or variable to check when the key is refused.
    pub key_setting: String,
    /// The option or variable to check when the address is wrong.
    pub url_setting: &'static str,
}

#[async_trait]
impl Model for RemoteModel {
    fn name(&self) -> &str {
        &self.name
    }

    fn capabilities(&self) -> Capabilities {
        self.capabilities
    }

    fn accepted_config(&self, config: &ModelConfig, has_tools: bool) -> ModelConfig {
        self.dialect.accepted_config(config, has_tools && self.capabilities.tools)
    }

    async fn generate(
        &self,
        request: ModelRequest<'_>,
        sink: &mut dyn Sink,
    ) -> Result<ModelResponse, ApiError> {
        let system = history::system_prompt(request.system, request.messages);
        let request = ModelRequest {
            owner: request.owner,
            system: system.as_deref(),
            messages: request.messages,
            tools: if self.capabilities.tools { request.tools } else { &[] },
            config: &self.accepted_config(request.config, !request.tools.is_empty()),
        };
        let mut fit = Fit::new(request, self.capabilities.window, self.reports_overflow)?;
        let mut response = match self.call(request, &mut fit, sink).await {
            Ok(response) => response,
            Err(Failure { cause: Cause::Filtered, detail, .. }) => ModelResponse {
                finish_reason: FinishReason::Blocked,
                finish_message: Some(detail),
                ..ModelResponse::default()
            },
            Err(failure) => return Err(self.explain(&failure, request.system)),
        };
        response.omitted_messages = fit.omitted().try_into().unwrap_or(u32::MAX);
        response.finish_message =
            response.finish_message.map(|message| self.redact(&message, request.system));
        Ok(response)
    }
}

impl RemoteModel {
    /// Posts until there is a reply, or a failure that no other attempt can mend.
    async fn call(
        &self,
        request: ModelRequest<'_>,
        fit: &mut Fit<'_>,
        sink: &mut dyn Sink,
    ) -> Result<ModelResponse, Failure> {
        let (mut retries, mut with_reasoning) = (0, true);
        loop {
            let (body, has_reasoning) = self.body(request, fit.omitted(), with_reasoning);
            let lead = match &self.stagger {
                Some(stagger) => stagger.enter(&body).await,
                None => None,
            };
            let reply = Reply::new(sink, &self.name, request.messages.len());
            let mut reader = EventReader::new(self.dialect.decoder(), reply);
            let failure = match self.endpoint.post(body, &mut reader, lead).await {
                Err(failure) if !reader.reply.has_output() => failure,
                outcome => return outcome,
            };
            if let Cause::Overflow(window) = failure.cause {
                if !fit.shrink(window) {
                    return Err(failure);
                }
            } else if has_reasoning && failure.is_about_reasoning() {
                // Signatures stop matching when an alias moves to another model, or a key changes.
                with_reasoning = false;
            } else {
                let wait = failure.wait.unwrap_or_else(|| backoff(retries));
                if !failure.is_transient || retries == self.retries || wait > MAX_WAIT {
                    return Err(failure);
                }
                retries += 1;
                tokio::time::sleep(wait).await;
            }
            tracing::info!(model = self.name, cause = ?failure.cause, "trying a model call again");
        }
    }

    /// The request body, and whether it returns any of the model's reasoning or signatures.
    fn body(
        &self,
        request: ModelRequest<'_>,
        omitted: usize,
        with_reasoning: bool,
    ) -> (Bytes, bool) {
        let ModelRequest { system, messages, tools, config, .. } = request;
        let reader = Reader {
            model: with_reasoning.then_some(&self.name),
            media: self.capabilities.images.then(|| self.dialect.media()),
            tools: self.capabilities.tools,
        };
        let prompt =
            Prompt { system, history: History::new(messages, omitted, reader), tools, config };
        let history_bytes: usize = messages[omitted..].iter().map(|it| it.json().len() + 32).sum();
        let other_bytes = system.map_or(0, str::len) + 1024 * (1 + tools.len());
        let mut json = JsonWriter::with_capacity(history_bytes + other_bytes);
        json.object(|json| self.dialect.write_request(&prompt, json));
        (json.into_bytes().into(), prompt.history.has_own_parts)
    }

    fn redact(&self, text: &str, system: Option<&str>) -> String {
        redact(text, self.key.iter().map(|key| key.0.as_str()).chain(system))
    }

    /// The error that a client sees. A refused key is this server's fault, not the client's, so
    /// it is never `UNAUTHENTICATED`, and a missing model is not the `NOT_FOUND` of a snapshot.
    fn explain(&self, failure: &Failure, system: Option<&str>) -> ApiError {
        use Status::*;
        let (key, url) = (&self.key_setting, self.url_setting);
        let (status, what) = match failure.cause {
            Cause::Unreachable => (Unavailable, format!("could not be reached (check {url})")),
            Cause::Silence(limit) => (DeadlineExceeded, format!("sent nothing for {limit:?}")),
            Cause::Cut => (Unavailable, "ended its stream before the reply was whole".into()),
            Cause::Malformed => (Internal, "sent a response that cannot be read".into()),
            Cause::TooLarge => (ResourceExhausted, "sent a reply that is too large".into()),
            Cause::BadCall => (Internal, "wrote a malformed tool call".into()),
            Cause::BadKey => (FailedPrecondition, format!("refused the key (check {key})")),
            Cause::Quota => (ResourceExhausted, "has no quota or credit left".into()),
            Cause::Overflow(_) => (OutOfRange, "has no room for the last turn".into()),
            Cause::NoImages => {
                (FailedPrecondition, "reads no images (set its `images` to false)".into())
            }
            Cause::Rejected(300..400) => {
                (FailedPrecondition, format!("answered with a redirect (check {url})"))
            }
            Cause::Rejected(403) => (FailedPrecondition, format!("denied access (check {key})")),
            Cause::Rejected(404 | 405) => {
                (FailedPrecondition, format!("was not found (check its name and {url})"))
            }
            Cause::Rejected(408 | 504) => (DeadlineExceeded, "timed out".into()),
            Cause::Rejected(429) => (ResourceExhausted, "is over its rate limit".into()),
            Cause::Rejected(code @ (409 | 500..)) => (Unavailable, format!("failed with {code}")),
            Cause::Rejected(_) | Cause::Filtered => (InvalidArgument, "refused the request".into()),
        };
        let mut message = format!("{} {what}", self.name);
        if let Some(wait) = failure.wait.filter(|wait| failure.is_transient && wait.as_secs() > 0) {
            message += &format!("; try again in {} s", wait.as_secs());
        }
        // Providers quote both ends of a refused key, too briefly to be recognised.
        if !failure.detail.is_empty() && failure.cause != Cause::BadKey {
            message += &format!(": {}", self.redact(&failure.detail, system));
        }
        ApiError::new(status, message)
    }
}

fn backoff(retries: u32) -> Duration {
    (FIRST_BACKOFF * (1 << retries.min(4))).mul_f64(0.5 + fastrand::f64() / 2.0)
}
