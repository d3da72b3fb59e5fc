//! A Rust stream, as JavaScript pulls from it.

use std::cell::RefCell;
use std::future::poll_fn;
use std::rc::Rc;
use std::task::Waker;

use futures_util::stream::LocalBoxStream;
use futures_util::{Stream, StreamExt, stream};
use js_sys::Promise;
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, promise};

/// Reads one stream. The facade waits for each item before it asks for the next.
#[wasm_bindgen]
pub struct Reader(Rc<RefCell<State>>);

struct State {
    items: LocalBoxStream<'static, Result<JsValue, Thrown>>,
    waiting: Waker,
}

impl Reader {
    pub(crate) fn new(items: impl Stream<Item = Result<JsValue, Thrown>> + 'static) -> Self {
        Self(Rc::new(RefCell::new(State {
            items: items.boxed_local(),
            waiting: Waker::noop().clone(),
        })))
    }
}

#[wasm_bindgen]
impl Reader {
    /// The next item, or `undefined` at the end.
    pub fn next(&self) -> Promise {
        let state = self.0.clone();
        promise(poll_fn(move |context| {
            let mut state = state.borrow_mut();
            state.waiting.clone_from(context.waker());
            let item = state.items.poll_next_unpin(context);
            item.map(|item| item.unwrap_or(Ok(JsValue::UNDEFINED)))
        }))
    }

    /// Drops the stream, which closes its connection, and ends a `next` that is waiting.
    pub fn close(&self) {
        let mut state = self.0.borrow_mut();
        state.items = stream::empty().boxed_local();
        state.waiting.wake_by_ref();
    }
}
