//! Draws the cells that are in view, and takes the pointer and the keys.

use std::fmt::Write;
use std::ops::Range;

use leptos::html::Div;
use leptos::prelude::*;
use remote_agent::{Placed, SnapshotStatus};
use web_sys::{KeyboardEvent, PointerEvent, WheelEvent};

use super::camera::{COLUMN_WIDTH, Camera, ROW_HEIGHT};
use super::model::MapModel;
use super::name_of;
use crate::markdown::plain_text;
use crate::ui::{Icon, icon};
use crate::{browser, format};

/// A press that moves less than this many pixels is a click.
const CLICK_SLACK: f64 = 5.0;

#[component]
pub(super) fn Canvas(model: MapModel, camera: Camera) -> impl IntoView {
    let frame = NodeRef::<Div>::new();
    follow_cursor(model, camera, frame);
    let visible = Memo::new(move |_| camera.visible());
    let cells = move || {
        let ([columns, rows], cursor) = (visible.get(), model.cursor.get());
        let is_drawn = |cell: &&Placed| {
            let is_in_view = rows.contains(&cell.row) && columns.contains(&cell.column);
            is_in_view || Some(&cell.snapshot_id) == cursor.as_ref()
        };
        model.cells.read().iter().filter(is_drawn).cloned().collect::<Vec<_>>()
    };
    let lines = Memo::new(move |_| lines(model, &visible.read()[1]));
    let drag = Drag::new(camera, frame);
    let on_wheel = move |event: WheelEvent| {
        event.prevent_default();
        let Some(corner) = frame.get().map(|frame| frame.get_bounding_client_rect()) else {
            return;
        };
        if event.ctrl_key() || event.meta_key() {
            let at = [event.client_x() as f64 - corner.x(), event.client_y() as f64 - corner.y()];
            camera.zoom_by(1.0 - event.delta_y().clamp(-20.0, 20.0) / 100.0, at);
        } else {
            camera.pan([-event.delta_x(), -event.delta_y()]);
        }
    };
    let on_key = move |event: KeyboardEvent| {
        match event.key().as_str() {
            _ if event.ctrl_key() || event.meta_key() || event.alt_key() => return,
            "+" | "=" => camera.zoom_by_steps(1),
            "-" => camera.zoom_by_steps(-1),
            "Enter" | " " => {
                let cell = model.cursor_index().map(|index| model.cells.read()[index].clone());
                cell.iter().for_each(|cell| model.activate(cell));
            }
            key if model.step(key) => model.hovered.set(None),
            _ => return,
        }
        event.prevent_default();
    };
    let active_cell =
        move || model.cursor_index().and(model.cursor.get()).map(|id| format!("cell-{id}"));
    let identity = |cell: &Placed| (cell.snapshot_id.clone(), [cell.count, cell.row, cell.column]);
    view! {
        <div
            class="canvas"
            role="tree"
            aria-label="Turns"
            aria-activedescendant=active_cell
            tabindex="0"
            node_ref=frame
            on:keydown=on_key
            on:wheel=on_wheel
            on:pointerdown=move |event| drag.start(&event)
            on:pointermove=move |event| drag.follow(&event)
        >
            <div class="plane" style:transform=move || camera.transform()>
                <svg aria-hidden="true">
                    <path d=move || lines.read()[0].clone()></path>
                    <path class="on-path" d=move || lines.read()[1].clone()></path>
                </svg>
                <For each=cells key=identity let:cell>
                    <Cell model cell />
                </For>
            </div>
        </div>
    }
}

fn follow_cursor(model: MapModel, camera: Camera, frame: NodeRef<Div>) {
    Effect::new(move || {
        let Some(element) = frame.get() else { return };
        let size = move || {
            frame.get_untracked().map_or([0; 2], |it| [it.client_width(), it.client_height()])
        };
        browser::on_resize(&[&element], move || camera.frame.set(size().map(f64::from)));
        // On a narrow screen the map covers the button that opened it.
        if !browser::is_wide() {
            let _ = element.focus();
        }
    });
    let extent = Memo::new(move |_| {
        let grow = |[columns, rows]: [usize; 2], cell: &Placed| {
            [columns.max(cell.column + 1), rows.max(cell.row + 1)]
        };
        model.cells.read().iter().fold([0; 2], grow)
    });
    Effect::new(move || {
        camera.frame.track();
        model.cursor.track();
        let extent = extent.get();
        if let Some(index) = untrack(|| model.cursor_index()) {
            camera.reveal(&model.cells.read_untracked()[index], extent);
        }
    });
}

/// The lines that reach `rows`, as two SVG paths: those off the current path, and those on it.
fn lines(model: MapModel, rows: &Range<usize>) -> [String; 2] {
    let (cells, path) = (model.cells.read(), model.path.read());
    let middle = |cell: &Placed| {
        (cell.column * COLUMN_WIDTH + COLUMN_WIDTH / 2, cell.row * ROW_HEIGHT + ROW_HEIGHT / 2)
    };
    let mut lines = [String::new(), String::new()];
    for cell in cells.iter().filter(|cell| (rows.start..=rows.end).contains(&cell.row)) {
        let Some(parent) = cell.parent else { continue };
        let ((from_x, from_y), (x, y)) = (middle(&cells[parent]), middle(cell));
        let line = &mut lines[usize::from(path.contains(&cell.snapshot_id))];
        let (bend, before_end) = (cell.row * ROW_HEIGHT - 8, x.saturating_sub(8));
        let _ = match x == from_x {
            true => write!(line, "M{x} {from_y}V{y}"),
            false => write!(line, "M{from_x} {from_y}V{bend}q0 8 8 8H{before_end}q8 0 8 8V{y}"),
        };
    }
    lines
}

/// Pans with a pressed pointer.
#[derive(Clone, Copy)]
struct Drag {
    camera: Camera,
    frame: NodeRef<Div>,
    last: StoredValue<[f64; 2]>,
}

impl Drag {
    fn new(camera: Camera, frame: NodeRef<Div>) -> Self {
        Self { camera, frame, last: StoredValue::new([0.0; 2]) }
    }

    fn start(self, event: &PointerEvent) {
        self.last.set_value([event.client_x(), event.client_y()].map(f64::from));
    }

    fn follow(self, event: &PointerEvent) {
        let is_pressed = event.buttons() == 1 && event.is_primary();
        let Some(frame) = self.frame.get().filter(|_| is_pressed) else { return };
        let [x, y] = self.last.get_value();
        let by = [f64::from(event.client_x()) - x, f64::from(event.client_y()) - y];
        if frame.has_pointer_capture(event.pointer_id()) || by[0].abs() + by[1].abs() > CLICK_SLACK
        {
            // With the pointer captured, the click that ends a drag reaches no cell.
            let _ = frame.set_pointer_capture(event.pointer_id());
            self.start(event);
            self.camera.pan(by);
        }
    }
}

#[component]
fn Cell(model: MapModel, cell: Placed) -> impl IntoView {
    let id = StoredValue::new(cell.snapshot_id.clone());
    let is = move |other: Option<_>| other == Some(id.get_value());
    let node = Memo::new(move |_| model.node(&id.read_value()).unwrap_or_default());
    let count = cell.count;
    let content = move || {
        let node = node.get();
        let mark = |class, name, shape: Option<Icon>| {
            let icon = shape.map(icon);
            view! { <span class=class role="img" aria-label=name title=name>{icon}</span> }
        };
        let mark = match node.status {
            _ if count > 1 => return format::count(count, "more turn").into_any(),
            SnapshotStatus::Pending => Some(mark("mark spinner", "Running", None)),
            SnapshotStatus::Failed => Some(mark("mark failed", "Failed", Some(Icon::CLOSE))),
            _ if node.picked => Some(mark("mark picked", "Picked", Some(Icon::CHECK))),
            SnapshotStatus::Aborted => Some(mark("mark", "Stopped", Some(Icon::STOP))),
            _ => None,
        };
        let (name, preview) = (name_of(&node), plain_text(&node.preview));
        view! { <b>{name}</b> <span class="preview">{preview}</span> {mark} }.into_any()
    };
    let place = format!("{}px {}px", cell.column * COLUMN_WIDTH, cell.row * ROW_HEIGHT);
    view! {
        <div
            id=format!("cell-{}", cell.snapshot_id)
            class="cell"
            class:folded={count > 1}
            class:on-path=move || model.path.read().contains(&*id.read_value())
            style:translate=place
            role="treeitem"
            {..leptos::attr::custom::custom_attribute("aria-level", cell.row + 1)}
            aria-current=move || is(model.here.get()).then_some("true")
            aria-selected=move || is(model.cursor.get()).to_string()
            on:pointerenter=move |_| model.hovered.set(id.try_get_value().filter(|_| count == 1))
            on:pointerleave=move |_| drop(model.hovered.try_set(None))
            on:click=move |_| model.activate(&cell)
        >
            {content}
        </div>
    }
}
