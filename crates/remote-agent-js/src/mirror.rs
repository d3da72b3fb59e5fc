//! Converts each message once, and keeps a JavaScript value for as long as its source is the same.

use js_sys::Array;
use remote_agent::SharedMessage;
use remote_agent::protocol::to_json;
use wasm_bindgen::prelude::*;

use crate::convert::parse;

/// V8 maps fresh memory for each string that is much larger.
const BATCH_BYTES: usize = 48 << 10;

fn converted(message: &SharedMessage) -> Option<&JsValue> {
    message.companion().get()?.downcast_ref()
}

/// The one object of a message. The message owns it, so it is released when the message is.
pub fn message_to_js(message: &SharedMessage) -> JsValue {
    if converted(message).is_none() {
        convert_all(std::slice::from_ref(message));
    }
    converted(message).cloned().unwrap_or_default()
}

/// Converts those of `messages` that are new, with one `JSON.parse` for many.
pub fn convert_all(messages: &[SharedMessage]) {
    let (mut json, mut batch) = (String::new(), Vec::new());
    let mut new = messages.iter().filter(|message| converted(message).is_none()).peekable();
    while let Some(message) = new.next() {
        json.push_str(if batch.is_empty() { "[" } else { "," });
        json.push_str(message.json());
        batch.push(message);
        if json.len() > BATCH_BYTES || new.peek().is_none() {
            json.push(']');
            let objects: Array = parse(&json).unchecked_into();
            for (index, message) in batch.iter().enumerate() {
                let _ = message.companion().set(Box::new(objects.get(index as u32)));
            }
            json.clear();
            batch.clear();
        }
    }
}

/// A new array of the messages' objects.
pub fn messages_to_js(messages: &[SharedMessage]) -> JsValue {
    convert_all(messages);
    messages.iter().map(message_to_js).collect::<Array>().into()
}

/// An immutable item of a [`Mirror`].
pub trait Mirrored: Sized {
    /// Whether both are one item, rather than merely equal.
    fn is_same(&self, other: &Self) -> bool;

    /// Converts the messages of `items` together, which is faster.
    fn prepare(items: &[Self]);

    /// The item as a JavaScript value.
    fn to_js(&self) -> JsValue;
}

impl Mirrored for SharedMessage {
    fn is_same(&self, other: &Self) -> bool {
        Self::is_same(self, other)
    }

    fn prepare(items: &[Self]) {
        convert_all(items);
    }

    fn to_js(&self) -> JsValue {
        message_to_js(self)
    }
}

/// A list that mostly changes at its end, as an array that is replaced only when the list changes.
pub struct Mirror<T> {
    items: Vec<T>,
    /// Never handed out, so that a caller who changes an array cannot spoil the next one.
    objects: Array,
    latest: Array,
}

impl<T> Default for Mirror<T> {
    fn default() -> Self {
        Self { items: Vec::new(), objects: Array::new(), latest: Array::new() }
    }
}

impl<T: Mirrored> Mirror<T> {
    /// The array for `items`. Only those after the start that it shares with the last list cross.
    pub fn update(&mut self, items: Vec<T>) -> JsValue {
        let kept = self.items.iter().zip(&items).take_while(|(old, new)| old.is_same(new)).count();
        if kept < self.items.len() || kept < items.len() {
            T::prepare(&items[kept..]);
            self.objects.set_length(kept as u32);
            for item in &items[kept..] {
                self.objects.push(&item.to_js());
            }
            self.latest = self.objects.slice(0, items.len() as u32);
            self.items = items;
        }
        self.latest.clone().into()
    }
}

/// Free-form data, as a JavaScript value that is replaced only when the data changes.
#[derive(Default)]
pub struct Memo {
    json: String,
    value: JsValue,
}

impl Memo {
    /// The value for `data`; `undefined` for `None`.
    pub fn update(&mut self, data: Option<&(impl serde::Serialize + ?Sized)>) -> JsValue {
        let json = data.map(to_json).unwrap_or_default();
        if json != self.json {
            self.value = if json.is_empty() { JsValue::UNDEFINED } else { parse(&json) };
            self.json = json;
        }
        self.value.clone()
    }
}
