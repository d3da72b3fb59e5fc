//! Arguments, results and errors as they cross the boundary.

use futures_util::future::LocalBoxFuture;
use js_sys::{JSON, Promise};
use remote_agent::protocol::{ApiError, parse_json, to_json};
use remote_agent::{AgentError, Branch};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use crate::memory::keep_headroom;
use crate::response::error_to_js;

/// An error on its way to JavaScript, where it is an `AgentError`.
pub struct Thrown(JsValue);

impl Thrown {
    /// An error of a call that began at `branch`.
    pub fn at(branch: &Branch, error: &AgentError) -> Self {
        Self(error_to_js(error, branch))
    }
}

impl From<AgentError> for Thrown {
    fn from(error: AgentError) -> Self {
        Self::at(&Branch::default(), &error)
    }
}

impl From<ApiError> for Thrown {
    fn from(error: ApiError) -> Self {
        AgentError::from(error).into()
    }
}

impl From<Thrown> for JsValue {
    fn from(thrown: Thrown) -> Self {
        thrown.0
    }
}

/// Reads an argument as `JSON.stringify` writes it, so `undefined` and `toJSON` mean what they do
/// in a request body.
pub fn argument<T: DeserializeOwned>(name: &str, value: &JsValue) -> Result<T, Thrown> {
    parse_json(&stringify(name, value)?).map_err(|cause| {
        // The position is in JSON that the caller never saw.
        let cause = cause.to_string();
        invalid(name, cause.rsplit_once(" at line ").map_or(&cause, |(cause, _)| cause))
    })
}

/// Like [`argument`], for a struct. Serde alone would fill one from an array, by position.
pub fn object<T: DeserializeOwned>(name: &str, value: &JsValue) -> Result<T, Thrown> {
    if value.is_array() {
        return Err(invalid(name, "expected an object, not an array"));
    }
    argument(name, value)
}

fn stringify(name: &str, value: &JsValue) -> Result<String, Thrown> {
    let json = JSON::stringify(value).map_err(|thrown| {
        let cause = thrown.dyn_ref::<js_sys::Error>().and_then(|it| it.message().as_string());
        invalid(name, cause.as_deref().unwrap_or("it cannot be written as JSON"))
    })?;
    Ok(json.as_string().unwrap_or_else(|| "null".to_owned()))
}

/// An `INVALID_ARGUMENT` error that names the argument.
pub fn invalid(name: &str, cause: &str) -> Thrown {
    ApiError::invalid(format!("the argument '{name}' is not valid: {cause}")).into()
}

/// Has V8 build the objects, which it does faster than WebAssembly can.
pub fn parse(json: &str) -> JsValue {
    JSON::parse(json).unwrap_throw()
}

/// Converts free-form data.
pub fn to_js(value: &(impl Serialize + ?Sized)) -> JsValue {
    parse(&to_json(value))
}

/// Like [`to_js`], with `undefined` for `None`.
pub fn optional(value: Option<&impl Serialize>) -> JsValue {
    value.map_or(JsValue::UNDEFINED, to_js)
}

/// A field of a [`record`] that is a JavaScript value already, and keeps its identity.
#[derive(Clone, Default, Serialize)]
#[serde(transparent)]
pub struct Js(#[serde(with = "serde_wasm_bindgen::preserve")] pub JsValue);

/// Converts a struct of scalars and [`Js`] fields, with no JSON in between.
pub fn record(fields: &impl Serialize) -> JsValue {
    serde_wasm_bindgen::to_value(fields).unwrap_throw()
}

/// Runs `work` to its end, whether or not anything keeps the promise.
pub fn promise(work: impl Future<Output = Result<JsValue, Thrown>> + 'static) -> Promise {
    // Boxed, so that the code of the promise exists once and not once for each future.
    fn start(work: LocalBoxFuture<'static, Result<JsValue, Thrown>>) -> Promise {
        keep_headroom();
        future_to_promise(async { work.await.map_err(JsValue::from) })
    }
    start(Box::pin(work))
}
