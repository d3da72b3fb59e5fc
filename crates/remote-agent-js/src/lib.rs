//! The WebAssembly layer of the `remote-agent` npm package. It converts values between JavaScript
//! and the Rust client, and decides nothing. The TypeScript facade in `ts/` is its only caller.
//!
//! Every method takes `&self`, and checks its arguments itself, since JavaScript may pass anything.
//! None calls a user's function: the facade does that once WebAssembly has returned.
#![cfg(target_arch = "wasm32")]

mod agent;
mod chat;
mod convert;
mod memory;
mod mirror;
mod reader;
mod response;
mod turn;
mod view;

use remote_agent::protocol::{self, ApiError, PatchOp};
use serde_json::Value;
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, argument, invalid, to_js};

/// The error for an argument that the facade itself finds wrong.
#[wasm_bindgen(js_name = invalidArgument)]
pub fn invalid_argument(name: &str, cause: &str) -> JsValue {
    invalid(name, cause).into()
}

/// The error for a frame that holds one.
#[wasm_bindgen(js_name = serverError)]
pub fn server_error(error: &JsValue) -> JsValue {
    argument::<ApiError>("error", error).map_or_else(|unreadable| unreadable, Thrown::from).into()
}

/// A patched copy of `document`.
#[wasm_bindgen(js_name = applyPatch)]
pub fn apply_patch(document: &JsValue, patch: &JsValue) -> Result<JsValue, Thrown> {
    let mut document: Value = argument("document", document)?;
    let patch: Vec<PatchOp> = argument("patch", patch)?;
    protocol::apply_patch(&mut document, &patch)
        .map_err(|cause| ApiError::invalid(cause.to_string()))?;
    Ok(to_js(&document))
}
