//! HTTP through `fetch`, in a page, a worker or Node.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use forkline_protocol::{ApiError, SERVER_HEADER};
use futures_util::{FutureExt, Stream, StreamExt};
use gloo_net::http::{Request, Response};
use js_sys::{Function, Object, Promise, Reflect, Uint8Array};
use send_wrapper::SendWrapper;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    AbortController, AbortSignal, ReadableStreamDefaultReader, ReadableStreamReadResult,
    RequestInit,
};

use super::http::{Headers, invalid_header, invalid_request, unreachable};
use super::{Reply, Upload};

#[wasm_bindgen]
extern "C" {
    // In place of gloo-net's `send`, which panics on a rejection that is not an `Error`.
    #[wasm_bindgen(catch)]
    fn fetch(request: &web_sys::Request) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(catch, js_name = String)]
    fn describe(thrown: &JsValue) -> Result<String, JsValue>;
}

#[derive(Clone, Default)]
pub(super) struct Client {
    /// Called in place of the global `fetch`.
    pub(super) fetch: Option<Function>,
}

impl Client {
    pub(super) async fn post(
        &self,
        url: &str,
        headers: &Headers,
        body: Upload,
    ) -> Result<Reply, ApiError> {
        let body: JsValue = match body {
            Upload::Text(text) => text.into(),
            Upload::Bytes(bytes) => Uint8Array::from(&*bytes).into(),
            Upload::Blob(blob) => blob.take().into(),
        };
        let controller = AbortController::new().map_err(failure)?;
        let sent = self.send(url, headers, body, &controller.signal())?;
        let mut body = Body { controller: Some(controller), reader: None, read: None };
        let response = promised(sent).await.map_err(failure)?;
        let response = Response::from(response.unchecked_into::<web_sys::Response>());
        body.reader = response.body().map(|body| body.get_reader().unchecked_into());
        let extended = response.headers().has(SERVER_HEADER);
        Ok(Reply { code: response.status(), extended, body: body.boxed() })
    }

    fn send(
        &self,
        url: &str,
        pairs: &Headers,
        body: JsValue,
        signal: &AbortSignal,
    ) -> Result<JsValue, ApiError> {
        if let Some(own_fetch) = &self.fetch {
            let (init, headers) = (RequestInit::new(), Object::new());
            for (name, value) in pairs {
                Reflect::set(&headers, &name.into(), &value.into()).map_err(failure)?;
            }
            init.set_method("POST");
            init.set_headers(&headers);
            init.set_body(&body);
            init.set_signal(Some(signal));
            let sent = own_fetch.call2(&JsValue::UNDEFINED, &url.into(), &init);
            return sent.map_err(|thrown| invalid_request(&text_of(thrown)));
        }
        // gloo-net's own setter throws on an invalid header.
        let headers = web_sys::Headers::new().map_err(failure)?;
        for (name, value) in pairs {
            headers.set(name, value).map_err(|_| invalid_header(name))?;
        }
        let request = Request::post(url)
            .headers(gloo_net::http::Headers::from_raw(headers))
            .abort_signal(Some(signal))
            .body(body)
            .map_err(|cause| invalid_request(&cause.to_string()))?;
        fetch(&request.into()).map_err(failure)
    }
}

/// A response's body. Dropping it closes the connection, unless it was read to its end.
struct Body {
    controller: Option<AbortController>,
    reader: Option<ReadableStreamDefaultReader>,
    read: Option<SendWrapper<JsFuture>>,
}

impl Stream for Body {
    type Item = Result<Bytes, ApiError>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Self { controller, reader: Some(reader), read } = &mut *self else {
            return Poll::Ready(None);
        };
        let pending = read.get_or_insert_with(|| promised(reader.read().into()));
        let result = ready!(pending.poll_unpin(context));
        *read = None;
        let value =
            result.map_err(failure)?.unchecked_into::<ReadableStreamReadResult>().get_value();
        if value.is_undefined() {
            *controller = None;
            return Poll::Ready(None);
        }
        Poll::Ready(Some(Ok(value.unchecked_into::<Uint8Array>().to_vec().into())))
    }
}

impl Drop for Body {
    fn drop(&mut self) {
        if let Some(controller) = &self.controller {
            controller.abort();
        }
    }
}

/// WebAssembly has one thread, so the rest of the crate can be `Send` on every target.
fn promised(value: JsValue) -> SendWrapper<JsFuture> {
    SendWrapper::new(Promise::resolve(&value).into())
}

fn failure(thrown: JsValue) -> ApiError {
    unreachable(&text_of(thrown))
}

fn text_of(thrown: JsValue) -> String {
    describe(&thrown).unwrap_or_else(|_| "the connection failed".into())
}
