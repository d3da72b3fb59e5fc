//! Decides how much of a history a provider is sent.

use forkline_protocol::{ApiError, Role, SharedMessage, Status};

use crate::window::tokens_in_bytes;
use crate::{ModelRequest, estimate_tokens, messages_to_omit};

/// The room that is kept for a reply whose length is not limited.
const REPLY_TOKENS: u32 = 8192;

/// The cut in one request's history.
pub struct Fit<'a> {
    request: ModelRequest<'a>,
    window: u32,
    omitted: usize,
}

impl<'a> Fit<'a> {
    /// Fits `request` into `window`. The estimate is high, so a last turn that is only somewhat
    /// over it is sent alone, if the server `reports_overflow`.
    pub fn new(
        request: ModelRequest<'a>,
        window: u32,
        reports_overflow: bool,
    ) -> Result<Self, ApiError> {
        let mut fit = Self { request, window, omitted: 0 };
        let at_best = if reports_overflow { window.saturating_add(window / 2) } else { window };
        fit.omitted = match fit.cut(window) {
            Ok(omitted) => omitted,
            Err(_) if fit.cut(at_best).is_ok() => fit.last_turn(),
            Err(error) => return Err(error),
        };
        Ok(fit)
    }

    pub fn omitted(&self) -> usize {
        self.omitted
    }

    /// Leaves out more after the provider said that the prompt overflows, if more can be left out.
    ///
    /// The window becomes the one that the provider named, or half, so that the next turn ends up
    /// with the same cut.
    pub fn shrink(&mut self, mut named_window: Option<u32>) -> bool {
        let (before, last_turn) = (self.omitted, self.last_turn());
        while self.omitted == before && before < last_turn {
            let named_window = named_window.take().filter(|named| *named < self.window);
            self.window = named_window.unwrap_or(self.window / 2);
            self.omitted = self.cut(self.window).unwrap_or(last_turn).max(before);
        }
        self.omitted > before
    }

    fn cut(&self, window: u32) -> Result<usize, ApiError> {
        let ModelRequest { system, messages, tools, config, .. } = self.request;
        let tool_bytes = tools
            .iter()
            .map(|it| it.name.len() + it.description.len() + it.input_schema.to_string().len());
        let fixed = tokens_in_bytes(system.map_or(0, str::len) + tool_bytes.sum::<usize>());
        let reply =
            config.max_output_tokens.unwrap_or(REPLY_TOKENS.min(window / 4)).min(window / 2);
        let budget = (window - reply).saturating_sub(fixed);
        if budget == 0 {
            let message = format!(
                "the system prompt and tools leave no room in the model's window of {window} tokens"
            );
            return Err(ApiError::new(Status::OutOfRange, message));
        }
        // System messages are already counted, as part of the system prompt.
        let tokens = |message: &SharedMessage| match message.role() {
            Role::System => 0,
            _ => estimate_tokens(message),
        };
        messages_to_omit(messages, budget, tokens)
    }

    fn last_turn(&self) -> usize {
        self.request.messages.iter().rposition(|it| it.role() == Role::User).unwrap_or(0)
    }
}
