//! The model that a `send` step programs.

use std::collections::VecDeque;
use std::sync::Mutex;

use forkline::model::{Capabilities, Model, ModelRequest, ModelResponse, Sink, async_trait};
use forkline::protocol::ModelChunk;
use forkline::{ApiError, Part, Status};

use super::spec::ScriptedResponse;

/// Holds the calls that are still to come: what each streams, and then returns.
#[derive(Default)]
pub(super) struct ProgrammableModel(Mutex<VecDeque<(Vec<ModelChunk>, ScriptedResponse)>>);

impl ProgrammableModel {
    pub(super) fn program(
        &self,
        chunks: Vec<Option<Vec<ModelChunk>>>,
        responses: Vec<ScriptedResponse>,
    ) {
        let mut chunks = chunks.into_iter();
        let call = |response| (chunks.next().flatten().unwrap_or_default(), response);
        *self.0.lock().expect("no holder panics") = responses.into_iter().map(call).collect();
    }
}

#[async_trait]
impl Model for ProgrammableModel {
    fn name(&self) -> &str {
        "programmableModel"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities { window: u32::MAX, images: true, tools: true }
    }

    async fn generate(
        &self,
        _request: ModelRequest<'_>,
        sink: &mut dyn Sink,
    ) -> Result<ModelResponse, ApiError> {
        let call = self.0.lock().expect("no holder panics").pop_front();
        let (chunks, ScriptedResponse { message, finish_reason, finish_message }) =
            call.ok_or_else(|| ApiError::new(Status::Internal, "no model response is left"))?;
        for ModelChunk { content, .. } in chunks {
            // Plain text takes the path that it takes from a real provider.
            match content.first().and_then(|part| part.text.as_deref()) {
                Some(text) if !text.is_empty() && content == [Part::text(text)] => sink.text(text),
                _ => sink.parts(content),
            }
        }
        Ok(ModelResponse { message, finish_reason, finish_message, ..ModelResponse::default() })
    }
}
