//! HTTP through `fetch`, in a page, a worker or Node.

use bytes::Bytes;
use forkline_protocol::{ApiError, SERVER_HEADER};
use futures_util::{StreamExt, stream};
use gloo_net::http::Request;
use js_sys::Uint8Array;
use send_wrapper::SendWrapper;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortController, ReadableStreamDefaultReader, ReadableStreamReadResult};

use super::http::{Headers, invalid_header, unreachable};
use super::{Reply, Upload};

#[derive(Clone, Default)]
pub(super) struct Client {}

impl Client {
    pub(super) fn post(
        &self,
        url: String,
        headers: Headers,
        body: Upload,
    ) -> impl Future<Output = Result<Reply, ApiError>> + Send {
        // WebAssembly has one thread, so the rest of the crate can be `Send` on every target.
        SendWrapper::new(fetch(url, headers, body))
    }
}

/// Closes the connection when dropped, unless the body was read to its end.
///
/// The controller is ours since gloo-net panics on an abort whose reason is not an `Error`.
struct Connection(Option<AbortController>);

impl Drop for Connection {
    fn drop(&mut self) {
        if let Some(controller) = &self.0 {
            controller.abort();
        }
    }
}

async fn fetch(url: String, headers: Headers, body: Upload) -> Result<Reply, ApiError> {
    // gloo-net's own setter throws on an invalid header.
    let raw_headers = web_sys::Headers::new().map_err(failure)?;
    for (name, value) in &headers {
        raw_headers.set(name, value).map_err(|_| invalid_header(name))?;
    }
    let body: JsValue = match body {
        Upload::Bytes(bytes) => Uint8Array::from(&*bytes).into(),
        Upload::Blob(blob) => blob.take().into(),
    };
    let controller = AbortController::new().map_err(failure)?;
    let request = Request::post(&url)
        .headers(gloo_net::http::Headers::from_raw(raw_headers))
        .abort_signal(Some(&controller.signal()))
        .body(body)
        .map_err(|cause| ApiError::invalid(format!("the request could not be made: {cause}")))?;
    let connection = Connection(Some(controller));
    let response = request.send().await.map_err(|cause| unreachable(&cause.to_string()))?;
    let reader = response.body().map(|body| body.get_reader().unchecked_into());
    let reads = stream::try_unfold((reader, connection), |(reader, mut connection)| async {
        let bytes = match &reader {
            Some(reader) => read(reader).await?,
            None => None,
        };
        connection.0.take_if(|_| bytes.is_none());
        Ok(bytes.map(|bytes| (bytes, (reader, connection))))
    });
    Ok(Reply {
        code: response.status(),
        extended: response.headers().has(SERVER_HEADER),
        body: SendWrapper::new(reads).boxed(),
    })
}

async fn read(reader: &ReadableStreamDefaultReader) -> Result<Option<Bytes>, ApiError> {
    let result = JsFuture::from(reader.read()).await.map_err(failure)?;
    let value = result.unchecked_into::<ReadableStreamReadResult>().get_value();
    Ok((!value.is_undefined()).then(|| value.unchecked_into::<Uint8Array>().to_vec().into()))
}

fn failure(thrown: JsValue) -> ApiError {
    let message = thrown.dyn_ref::<js_sys::Error>().map(|error| String::from(error.message()));
    unreachable(message.as_deref().unwrap_or("the connection failed"))
}
