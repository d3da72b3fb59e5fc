//! The result of a turn, and errors.

use remote_agent::protocol::{Media, ToolRequest};
use remote_agent::{AgentError, Branch, Interrupt, Part, Parts, Response};
use serde::Serialize;
use serde_json::Value;
use wasm_bindgen::prelude::*;

use crate::convert::{Js, Thrown, optional, record, to_js};
use crate::mirror::{message_to_js, messages_to_js};

#[wasm_bindgen(raw_module = "../response.js")]
extern "C" {
    #[wasm_bindgen(js_name = toResponse)]
    fn to_response(summary: JsValue, handle: ResponseHandle) -> JsValue;

    #[wasm_bindgen(js_name = toError)]
    fn to_error(status: &str, message: &str, details: JsValue, response: JsValue) -> JsValue;
}

/// What nearly every caller reads. The rest is converted on demand.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary<'a> {
    text: &'a str,
    message: Js,
    finish_reason: &'a str,
    finish_message: Option<&'a str>,
    snapshot_id: Option<&'a str>,
    session_id: Option<&'a str>,
}

/// An `AgentResponse`.
pub fn response_to_js(response: Response) -> JsValue {
    let summary = record(&Summary {
        text: &response.text(),
        message: Js(response.message().map(message_to_js).unwrap_or_default()),
        finish_reason: response.finish_reason().as_str(),
        finish_message: response.raw().error.as_ref().map(|error| &*error.message),
        snapshot_id: response.snapshot_id().map(|id| &**id),
        session_id: response.session_id().map(|id| &**id),
    });
    to_response(summary, ResponseHandle(response))
}

/// An `AgentError`. Genkit's always has a response, so a call that never ran gets one at `branch`.
pub fn error_to_js(error: &AgentError, branch: &Branch) -> JsValue {
    let response = error.response.clone().unwrap_or_else(|| Response::rejected(error, branch));
    let details = optional(error.details.as_deref());
    to_error(error.status.as_str(), &error.message, details, response_to_js(response))
}

/// The parts of a response or a chunk, by kind.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ByKind<'a> {
    reasoning: String,
    media: Option<&'a Media>,
    data: Option<&'a Value>,
    tool_requests: Vec<&'a Part>,
}

impl<'a> ByKind<'a> {
    /// Sorts `parts`.
    pub fn of(parts: &'a [Part]) -> Self {
        let (media, data, tool_requests) = (parts.media(), parts.data(), parts.tool_requests());
        Self { reasoning: parts.reasoning(), media, data, tool_requests }
    }
}

/// Each paused call with its reason.
pub fn pauses(interrupts: &[Interrupt]) -> Vec<(&ToolRequest, &Value)> {
    interrupts.iter().map(|interrupt| (&**interrupt, &interrupt.reason)).collect()
}

/// The fields of a response that are converted on demand.
#[wasm_bindgen]
pub struct ResponseHandle(Response);

#[wasm_bindgen]
impl ResponseHandle {
    /// The last message's parts, by kind.
    pub fn parts(&self) -> JsValue {
        to_js(&ByKind::of(self.0.parts()))
    }

    /// The paused calls.
    pub fn pauses(&self) -> JsValue {
        to_js(&pauses(&self.0.interrupts()))
    }

    /// The history.
    pub fn messages(&self) -> JsValue {
        messages_to_js(&self.0.messages())
    }

    /// The custom state.
    pub fn state(&self) -> JsValue {
        optional(self.0.state())
    }

    /// The artifacts.
    pub fn artifacts(&self) -> JsValue {
        to_js(self.0.artifacts())
    }

    /// How the reply was made.
    pub fn provenance(&self) -> JsValue {
        optional(self.0.provenance())
    }

    /// The result as it was on the wire.
    pub fn raw(&self) -> JsValue {
        to_js(self.0.raw())
    }

    /// Throws if the reply was blocked or there is none.
    #[wasm_bindgen(js_name = assertValid)]
    pub fn assert_valid(&self) -> Result<(), Thrown> {
        Ok(self.0.assert_valid()?)
    }
}
