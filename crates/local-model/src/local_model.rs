//! The [`Model`] that agents call.

use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};

use forkline_model::{
    Capabilities, Model, ModelConfig, ModelRequest, ModelResponse, Sink, async_trait,
};
use forkline_protocol::{ApiError, Loading, Message};
use indicatif::ProgressBar;

use crate::checkpoint::Checkpoint;
use crate::engine::Event;
use crate::error::internal;
use crate::intake::{self, Request, State};
use crate::{LoadError, Source};

/// A Llama model that runs on threads of its own. They end when it is dropped.
pub struct LocalModel {
    name: String,
    state: Arc<State>,
    requests: mpsc::Sender<Request>,
}

impl LocalModel {
    /// Starts to download and load the model in the background. Calls wait until it is ready.
    ///
    /// A folder is checked before this returns. A download that fails is an error for the calls
    /// that waited, and the next call tries again. It shows a bar if standard error is a terminal.
    pub fn start(source: Source) -> Result<Self, LoadError> {
        if cfg!(unoptimised) {
            return Err(LoadError::Unoptimised);
        }
        let mut checked = match source {
            Source::Folder(_) => Some(Checkpoint::open(&source, &ProgressBar::hidden())?),
            Source::Hub { .. } => None,
        };
        Self::with_opener(source.model_name(), move |bar| {
            checked.take().map_or_else(|| Checkpoint::open(&source, bar), Ok)
        })
    }

    fn with_opener(
        name: String,
        open: impl FnMut(&ProgressBar) -> Result<Checkpoint, LoadError> + Send + 'static,
    ) -> Result<Self, LoadError> {
        let state = Arc::new(State::new());
        Ok(Self { name, requests: intake::start(open, Arc::clone(&state))?, state })
    }
}

#[async_trait]
impl Model for LocalModel {
    fn name(&self) -> &str {
        &self.name
    }

    fn capabilities(&self) -> Capabilities {
        let window = self.state.window.load(Ordering::Relaxed);
        Capabilities { window, images: false, tools: false }
    }

    async fn generate(
        &self,
        request: ModelRequest<'_>,
        sink: &mut dyn Sink,
    ) -> Result<ModelResponse, ApiError> {
        check(request.config)?;
        let (sender, mut events) = tokio::sync::mpsc::unbounded_channel();
        let request = Request {
            owner: request.owner.to_owned(),
            system: request.system.map(str::to_owned),
            messages: request.messages.to_vec(),
            config: request.config.clone(),
            events: sender,
        };
        self.requests.send(request).map_err(internal)?;
        let mut reply = String::new();
        loop {
            match events.recv().await.ok_or_else(|| internal("its thread has ended"))? {
                Event::Text(text) => {
                    sink.text(&text);
                    reply.push_str(&text);
                }
                Event::Failed(error) => return Err(error),
                Event::Finished { reason, usage, omitted_messages } => {
                    return Ok(ModelResponse {
                        message: Message::model(reply),
                        finish_reason: reason,
                        finish_message: None,
                        usage: Some(usage),
                        omitted_messages,
                    });
                }
            }
        }
    }

    fn accepted_config(&self, config: &ModelConfig, _: bool) -> ModelConfig {
        let max_output_tokens =
            config.max_output_tokens.map(|wanted| self.state.output_limit(Some(wanted)));
        ModelConfig { max_output_tokens, reasoning: None, ..config.clone() }
    }

    fn loading(&self) -> Option<Loading> {
        let bar = &self.state.download;
        self.state
            .is_loading
            .load(Ordering::Relaxed)
            .then(|| Loading { done_bytes: bar.position(), total_bytes: bar.length().unwrap_or(0) })
    }
}

/// Each stop sequence is compared at every token, on the thread that all replies share.
const MAX_STOP_SEQUENCES: usize = 16;

fn check(config: &ModelConfig) -> Result<(), ApiError> {
    if config.stop_sequences.as_ref().is_some_and(|texts| texts.len() > MAX_STOP_SEQUENCES) {
        let message = format!("'stopSequences' may have {MAX_STOP_SEQUENCES} texts at most");
        return Err(ApiError::invalid(message));
    }
    config.check()
}

#[cfg(test)]
mod tests;
