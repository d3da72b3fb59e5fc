//! The session's tree, drawn beside the chat.

mod camera;
mod canvas;
mod details;
mod model;
mod replay;

use leptos::prelude::*;
use remote_agent::protocol::{Origin, TreeNode};
use web_sys::KeyboardEvent;

use self::camera::Camera;
use self::canvas::Canvas;
use self::details::Details;
use self::model::MapModel;
use crate::state::App;
use crate::ui::{Icon, icon_button};
use crate::{browser, format};

/// The map's panel.
#[component]
pub fn Map() -> impl IntoView {
    let app = App::get();
    let model = MapModel::new(app);
    let camera = Camera::new();
    let close = move || {
        app.shows_map.set(false);
        browser::focus("#map-toggle");
    };
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Escape" && model.task.write().take().is_none() {
            close();
        }
    };
    let size = move || format::count(model.tree.read().nodes.len(), "turn");
    let return_here = move || model.cursor.set(model.here.get());
    view! {
        <aside class="map" aria-label="Map" on:keydown=on_key>
            <div class="bar">
                <h2>"Map " <span class="hint">{size}</span></h2>
                {icon_button(Icon::MINUS, "Zoom out", move || camera.zoom_by_steps(-1))}
                {icon_button(Icon::PLUS, "Zoom in", move || camera.zoom_by_steps(1))}
                {icon_button(Icon::TARGET, "Show where I am", return_here)}
                {icon_button(Icon::CLOSE, "Close map", close)}
            </div>
            <Canvas model camera />
            <Details model />
        </aside>
    }
}

/// What a snapshot is called: the start of its question.
fn name_of(node: &TreeNode) -> String {
    match node.question.as_str() {
        "" if node.origin == Origin::Import => "No question",
        "" => "…",
        question => question,
    }
    .to_owned()
}
