//! Buttons. Their handlers are boxed, so that their code is not compiled again for each.

use leptos::prelude::*;
use web_sys::MouseEvent;

use super::{Icon, icon};
use crate::browser;

type Handler = Box<dyn Fn(MouseEvent)>;

/// A button with a label, which [`Button::on_click`] turns into a view.
pub struct Button {
    label: String,
    class: &'static str,
    icon: Option<Icon>,
    is_disabled: Signal<bool>,
}

impl Button {
    /// An ordinary button.
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), class: "button", icon: None, is_disabled: false.into() }
    }

    /// The button that its surroundings are there for.
    pub fn primary(label: impl Into<String>) -> Self {
        Self { class: "button primary", ..Self::new(label) }
    }

    /// One of a row of tools.
    pub fn quiet(icon: Icon, label: &str) -> Self {
        Self { class: "button quiet", ..Self::new(label).icon(icon) }
    }

    /// Puts an icon before the label.
    pub fn icon(self, icon: Icon) -> Self {
        Self { icon: Some(icon), ..self }
    }

    /// Disables it while `is_disabled` holds.
    pub fn disabled(self, is_disabled: impl Into<Signal<bool>>) -> Self {
        Self { is_disabled: is_disabled.into(), ..self }
    }

    /// The finished button.
    pub fn on_click(self, on_click: impl Fn() + 'static) -> AnyView {
        self.view(Box::new(move |_| on_click()))
    }

    fn view(self, on_click: Handler) -> AnyView {
        view! {
            <button type="button" class=self.class disabled=self.is_disabled on:click=on_click>
                {self.icon.map(icon)}
                {self.label}
            </button>
        }
        .into_any()
    }
}

/// A button that shows an icon and is named `label`.
pub fn icon_button(shape: Icon, label: &'static str, on_click: impl Fn() + 'static) -> AnyView {
    icon_only(shape, label, Box::new(move |_| on_click()))
}

/// A button that copies what `text` returns.
pub fn copy_button(label: &'static str, text: impl Fn() -> String + 'static) -> AnyView {
    icon_only(Icon::COPY, label, Box::new(move |event| browser::copy(text(), event_target(&event))))
}

fn icon_only(shape: Icon, label: &'static str, on_click: Handler) -> AnyView {
    view! {
        <button type="button" class="icon-button" aria-label=label title=label on:click=on_click>
            {icon(shape)}
        </button>
    }
    .into_any()
}
