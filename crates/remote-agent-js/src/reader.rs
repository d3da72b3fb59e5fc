//! A Rust stream, as JavaScript pulls from it.

use std::cell::RefCell;
use std::future::poll_fn;
use std::rc::Rc;

use futures_util::stream::LocalBoxStream;
use futures_util::{Stream, StreamExt};
use js_sys::Promise;
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, promise};

/// Reads one stream. The facade waits for each item before it asks for the next.
#[wasm_bindgen]
pub struct Reader(Rc<RefCell<LocalBoxStream<'static, Result<JsValue, Thrown>>>>);

impl Reader {
    pub(crate) fn new(items: impl Stream<Item = Result<JsValue, Thrown>> + 'static) -> Self {
        Self(Rc::new(RefCell::new(items.boxed_local())))
    }
}

#[wasm_bindgen]
impl Reader {
    /// The next item, or `undefined` at the end.
    pub fn next(&self) -> Promise {
        let items = self.0.clone();
        promise(poll_fn(move |context| {
            let item = items.borrow_mut().poll_next_unpin(context);
            item.map(|item| item.unwrap_or(Ok(JsValue::UNDEFINED)))
        }))
    }
}
