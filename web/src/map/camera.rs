//! Which part of the map is in view.

use std::ops::Range;

use leptos::prelude::*;
use remote_agent::Placed;

/// The size of a cell with the gap around it, in pixels at no zoom. The stylesheet has the rest.
pub(super) const COLUMN_WIDTH: usize = 168;
pub(super) const ROW_HEIGHT: usize = 78;

const CELL: [f64; 2] = [COLUMN_WIDTH as f64, ROW_HEIGHT as f64];
const MARGIN: f64 = 12.0;
const ZOOM_STEP: f64 = 1.25;
const ZOOM_RANGE: (f64, f64) = (0.3, 1.6);

#[derive(Clone, Copy)]
pub(super) struct Camera {
    /// Where the map's corner is in the frame.
    offset: RwSignal<[f64; 2]>,
    zoom: RwSignal<f64>,
    pub(super) frame: RwSignal<[f64; 2]>,
}

impl Camera {
    pub(super) fn new() -> Self {
        Self {
            offset: RwSignal::new([MARGIN; 2]),
            zoom: RwSignal::new(1.0),
            frame: RwSignal::new([0.0; 2]),
        }
    }

    pub(super) fn transform(self) -> String {
        let ([x, y], zoom) = (self.offset.get().map(|it| it as i32), self.zoom.get());
        format!("translate({x}px, {y}px) scale({}%)", (zoom * 100.0).round() as i32)
    }

    /// The columns and the rows in view.
    pub(super) fn visible(self) -> [Range<usize>; 2] {
        let (offset, zoom, frame) = (self.offset.get(), self.zoom.get(), self.frame.get());
        let cell_at = |axis: usize, at: f64| ((at - offset[axis]) / zoom / CELL[axis]) as usize;
        [0, 1].map(|axis| cell_at(axis, 0.0)..cell_at(axis, frame[axis]) + 1)
    }

    pub(super) fn pan(self, by: [f64; 2]) {
        self.offset.update(|offset| *offset = [0, 1].map(|axis| offset[axis] + by[axis]));
    }

    /// Zooms so that what is at `around` in the frame stays there.
    pub(super) fn zoom_by(self, factor: f64, around: [f64; 2]) {
        let before = self.zoom.get_untracked();
        // In whole percent, as it is drawn: far down a large map, a fraction is many rows.
        let zoom = ((before * factor).clamp(ZOOM_RANGE.0, ZOOM_RANGE.1) * 100.0).round() / 100.0;
        let offset = self.offset.get_untracked();
        self.offset.set([0, 1].map(|it| around[it] - (around[it] - offset[it]) * zoom / before));
        self.zoom.set(zoom);
    }

    pub(super) fn zoom_by_steps(self, steps: i32) {
        self.zoom_by(ZOOM_STEP.powi(steps), self.frame.get_untracked().map(|size| size / 2.0));
    }

    /// Pans just far enough to show a cell. A map of `extent` cells that fits is shown whole.
    pub(super) fn reveal(self, cell: &Placed, extent: [usize; 2]) {
        let (zoom, frame) = (self.zoom.get_untracked(), self.frame.get_untracked());
        let offset = self.offset.get_untracked();
        self.offset.set([0, 1].map(|axis| {
            let size = CELL[axis] * zoom;
            let spare = frame[axis] - extent[axis] as f64 * size;
            if spare >= 0.0 {
                return [spare / 2.0, MARGIN.min(spare)][axis];
            }
            let start = [cell.column, cell.row][axis] as f64 * size;
            let in_view = offset[axis].min(frame[axis] - MARGIN - size - start).max(MARGIN - start);
            in_view.clamp(spare - MARGIN, MARGIN)
        }));
    }
}
