//! Keeps the reader's place while the conversation grows at either end.

use leptos::html::{Div, Main};
use leptos::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::conversation::is_empty;
use crate::browser;
use crate::state::App;

/// This close to the end, in pixels, counts as being at it.
const END_SLACK: i32 = 24;

/// This close to either end of what is drawn, the next page is.
const PAGE_SLACK: i32 = 600;

#[derive(Clone, Copy)]
pub(super) struct Scroller {
    app: App,
    pub(super) frame: NodeRef<Main>,
    pub(super) content: NodeRef<Div>,
    last_top: StoredValue<i32>,
    last_height: StoredValue<i32>,
    last_width: StoredValue<i32>,
    /// Earlier turns are on their way, and will push down what is being read.
    grows_at_start: StoredValue<bool>,
}

impl Scroller {
    pub(super) fn new(app: App) -> Self {
        let scroller = Self {
            app,
            frame: NodeRef::new(),
            content: NodeRef::new(),
            last_top: StoredValue::new(0),
            last_height: StoredValue::new(0),
            last_width: StoredValue::new(0),
            grows_at_start: StoredValue::new(false),
        };
        Effect::new(move || {
            if let Some((frame, content)) = scroller.frame.get().zip(scroller.content.get()) {
                browser::on_resize(&[&frame, &content], move || scroller.keep_place());
            }
        });
        Effect::new(move || {
            if app.follows_end.get() {
                app.excerpt.skip_to_end(app.view.read_untracked().snapshots());
                scroller.keep_place();
            }
        });
        scroller
    }

    fn keep_place(self) {
        let Some(frame) = self.frame.get_untracked() else { return };
        let height = frame.scroll_height();
        if self.app.follows_end.get_untracked() {
            // An empty chat is read from the top.
            frame.set_scroll_top(if is_empty(&self.app.view.read_untracked()) {
                0
            } else {
                height
            });
        } else if self.grows_at_start.get_value() {
            frame.set_scroll_top(self.last_top.get_value() + height - self.last_height.get_value());
        }
        self.last_top.set_value(frame.scroll_top());
        self.last_height.set_value(height);
        self.last_width.set_value(frame.client_width());
    }

    /// Only a move upwards lets go of the end: content that outruns a scroll is not the reader.
    pub(super) fn on_scroll(self) {
        let Some(frame) = self.frame.get_untracked() else { return };
        let top = frame.scroll_top();
        let has_reflowed = frame.client_width() != self.last_width.get_value();
        let went_up = top < self.last_top.get_value() && !has_reflowed;
        self.last_top.set_value(top);
        let left = frame.scroll_height() - frame.client_height() - top;
        if left < PAGE_SLACK && self.draw_later() {
            return;
        }
        let follows = self.app.follows_end.get_untracked();
        let should_follow = if went_up { left <= 1 } else { follows || left <= END_SLACK };
        if should_follow != follows {
            self.app.follows_end.set(should_follow);
        }
        if went_up && top < PAGE_SLACK {
            self.load_earlier();
        }
    }

    /// Returns whether there were later turns to draw.
    pub(super) fn draw_later(self) -> bool {
        self.app.excerpt.widen(self.app.view.read_untracked().snapshots(), true)
    }

    pub(super) fn load_earlier(self) {
        if !untrack(|| self.app.excerpt.has_earlier(&self.app.view.read().branch))
            || self.grows_at_start.get_value()
        {
            return;
        }
        self.grows_at_start.set_value(true);
        spawn_local(async move {
            self.app.load_earlier().await;
            // The turns are drawn in the next frame, and measured at its end.
            let done = move || self.grows_at_start.set_value(false);
            request_animation_frame(move || request_animation_frame(done));
        });
    }
}
