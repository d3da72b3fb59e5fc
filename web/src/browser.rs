//! The browser's services: storage, the address bar, focus, files and the clipboard.

use std::time::Duration;

use leptos::prelude::*;
use remote_agent::SnapshotId;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Element, File, FileReader, HtmlElement, KeyboardEvent, MouseEvent, ResizeObserver};

/// The agent's URL, which only whoever hosts the page can set.
pub fn agent_url() -> String {
    let setting = find("meta[name=forkline-agent]");
    setting.and_then(|meta| meta.get_attribute("content")).unwrap_or_default()
}

/// What was saved under `key`, or nothing.
pub fn load(key: &str) -> String {
    let saved = || window().local_storage().ok()??.get_item(&storage_key(key)).ok()?;
    saved().unwrap_or_default()
}

/// Saves `value` for later visits; an empty one clears the key. Returns whether that worked.
pub fn save(key: &str, value: &str) -> bool {
    let Ok(Some(storage)) = window().local_storage() else { return false };
    let key = storage_key(key);
    let cleared = storage.remove_item(&key);
    if value.is_empty() { cleared } else { storage.set_item(&key, value) }.is_ok()
}

fn storage_key(key: &str) -> String {
    ["forkline:", key].concat()
}

/// A query parameter of the address bar.
pub fn in_url(name: &str) -> Option<String> {
    let query = web_sys::UrlSearchParams::new_with_str(&location().search().ok()?).ok()?;
    query.get(name).filter(|value| !value.is_empty())
}

/// The snapshot that the address bar names.
pub fn snapshot_in_url() -> Option<SnapshotId> {
    in_url("snapshotId").map(SnapshotId::from)
}

/// The whole address of a share, to be passed on.
pub fn link_to_share(token: &str) -> String {
    format!("{}{}?share={token}", location().origin().unwrap_or_default(), link_to(None))
}

/// Loads the page anew, at a snapshot or with a new chat.
pub fn go_to(id: Option<&SnapshotId>) {
    let _ = location().assign(&link_to(id));
}

/// Loads the page anew, where it is.
pub fn reload() {
    let _ = location().reload();
}

/// The address of a snapshot, or of a new chat.
pub fn link_to(id: Option<&SnapshotId>) -> String {
    match id {
        Some(id) => format!("?snapshotId={}", String::from(js_sys::encode_uri_component(id))),
        None => location().pathname().unwrap_or_default(),
    }
}

/// Puts a snapshot in the address bar, as a new step of the history or in place of this one.
pub fn set_url(id: Option<&SnapshotId>, is_step: bool) {
    let (Ok(history), url) = (window().history(), link_to(id)) else { return };
    // A browser refuses only when asked too often, and the next change asks again.
    let _ = if is_step {
        history.push_state_with_url(&JsValue::NULL, "", Some(&url))
    } else {
        history.replace_state_with_url(&JsValue::NULL, "", Some(&url))
    };
}

/// The first element that matches a selector.
pub fn find(selector: &str) -> Option<HtmlElement> {
    document().query_selector(selector).ok()??.dyn_into().ok()
}

/// Moves the keyboard to the first element that matches a selector.
pub fn focus(selector: &str) {
    if let Some(element) = find(selector) {
        let _ = element.focus();
    }
}

/// Closes the dialog that matches a selector, which gives the keyboard back.
pub fn close_dialog(selector: &str) {
    if let Some(dialog) = find(selector) {
        dialog.unchecked_ref::<web_sys::HtmlDialogElement>().close();
    }
}

/// Scrolls the first element that matches a selector to the top, and moves the keyboard there.
pub fn scroll_to(selector: &str) {
    if let Some(element) = find(selector) {
        element.set_tab_index(-1);
        let _ = element.focus();
        element.scroll_into_view();
    }
}

/// Whether a click on a link is for this tab. If so, following it is left to the caller.
pub fn follows_here(event: &MouseEvent) -> bool {
    let is_here = !(event.ctrl_key() || event.meta_key() || event.shift_key());
    if is_here {
        event.prevent_default();
    }
    is_here
}

/// Moves the keyboard to the composer, unless that would raise one over a touch screen.
pub fn focus_composer() {
    if !matches("(pointer: coarse)") {
        focus("#composer");
    }
}

/// Whether the sidebar and the map stand beside the chat, and not over it, as the styles decide.
pub fn is_wide() -> bool {
    matches("(width >= 60rem)")
}

fn matches(query: &str) -> bool {
    window().match_media(query).ok().flatten().is_some_and(|list| list.matches())
}

/// Whether a key press means "send": Enter, without Shift, and not to confirm an IME's text.
pub fn is_submit(event: &KeyboardEvent) -> bool {
    event.key() == "Enter" && !event.shift_key() && !is_composing(event)
}

/// Whether a key press is Escape, and not to drop an IME's text.
pub fn is_escape(event: &KeyboardEvent) -> bool {
    event.key() == "Escape" && !is_composing(event)
}

/// Whether a key press belongs to an IME.
pub fn is_composing(event: &KeyboardEvent) -> bool {
    // Safari ends the composition first, and marks the key that ended it only by this code.
    const IME_KEY_CODE: u32 = 229;
    event.is_composing() || event.key_code() == IME_KEY_CODE
}

/// Calls `resized` whenever one of `elements` changes size, until the calling view is gone.
pub fn on_resize(elements: &[&Element], resized: impl Fn() + 'static) {
    let callback = Closure::<dyn Fn()>::new(resized);
    let Ok(observer) = ResizeObserver::new(callback.as_ref().unchecked_ref()) else { return };
    elements.iter().for_each(|element| observer.observe(element));
    let kept = StoredValue::new_local((observer, callback));
    on_cleanup(move || kept.with_value(|(observer, _)| observer.disconnect()));
}

/// A file's content as a `data:` URL.
pub async fn read_data_url(file: &File) -> Option<String> {
    let reader = FileReader::new().ok()?;
    let read = js_sys::Promise::new(&mut |done, _| reader.set_onloadend(Some(&done)));
    reader.read_as_data_url(file).ok()?;
    JsFuture::from(read).await.ok()?;
    reader.result().ok()?.as_string()
}

/// Copies `text`, and has `button` say for a moment whether that worked.
pub fn copy(text: String, button: Element) {
    spawn_local(async move {
        // A page that is not served securely has no clipboard.
        let clipboard = window().navigator().clipboard();
        let copied =
            !clipboard.is_undefined() && JsFuture::from(clipboard.write_text(&text)).await.is_ok();
        let _ = button.set_attribute("data-said", if copied { "Copied" } else { "Not allowed" });
        set_timeout(move || drop(button.remove_attribute("data-said")), Duration::from_secs(2));
    });
}
