//! Converts each message once, and keeps a JavaScript value for as long as its source is the same.

use js_sys::Array;
use remote_agent::SharedMessage;
use wasm_bindgen::prelude::*;

use crate::convert::parse;

fn converted(message: &SharedMessage) -> Option<&JsValue> {
    message.companion().get()?.downcast_ref()
}

/// The one object of a message. The message owns it, so it is released when the message is.
pub fn message_to_js(message: &SharedMessage) -> JsValue {
    if converted(message).is_none() {
        let _ = message.companion().set(Box::new(parse(message.json())));
    }
    converted(message).cloned().unwrap_or_default()
}

/// Converts those of `messages` that are new, with one `JSON.parse` for all.
pub fn convert_all<'a>(messages: impl Iterator<Item = &'a SharedMessage>) {
    let new: Vec<_> = messages.filter(|message| converted(message).is_none()).collect();
    if new.len() < 2 {
        return;
    }
    let mut json =
        String::with_capacity(new.iter().map(|it| it.json().len() + 1).sum::<usize>() + 1);
    for message in &new {
        json.push(if json.is_empty() { '[' } else { ',' });
        json.push_str(message.json());
    }
    json.push(']');
    let objects: Array = parse(&json).unchecked_into();
    for (message, object) in new.into_iter().zip(objects.iter()) {
        let _ = message.companion().set(Box::new(object));
    }
}

/// A new array of the messages' objects.
pub fn messages_to_js(messages: &[SharedMessage]) -> JsValue {
    convert_all(messages.iter());
    messages.iter().map(message_to_js).collect::<Array>().into()
}

/// An immutable item of a [`Mirror`].
pub trait Mirrored: Sized {
    /// Whether both are one item, rather than merely equal.
    fn is_same(&self, other: &Self) -> bool;

    /// The messages that [`Self::to_js`] converts.
    fn messages(&self) -> impl Iterator<Item = &SharedMessage>;

    /// The item as a JavaScript value.
    fn to_js(&self) -> JsValue;
}

impl Mirrored for SharedMessage {
    fn is_same(&self, other: &Self) -> bool {
        Self::is_same(self, other)
    }

    fn messages(&self) -> impl Iterator<Item = &SharedMessage> {
        std::iter::once(self)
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
            convert_all(items[kept..].iter().flat_map(T::messages));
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
        let json = data.map(|data| serde_json::to_string(data).unwrap_throw()).unwrap_or_default();
        if json != self.json {
            self.value = if json.is_empty() { JsValue::UNDEFINED } else { parse(&json) };
            self.json = json;
        }
        self.value.clone()
    }
}
