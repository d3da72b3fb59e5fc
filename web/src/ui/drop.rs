//! Files that are dropped anywhere on the page.

use leptos::ev;
use leptos::prelude::*;
use web_sys::{DataTransfer, DragEvent, Element};

use super::composer::attach;
use super::import::Importer;
use crate::files;
use crate::state::{App, Problem};

/// Images go to the composer, and other files are imported. While they hover, it says so.
pub(super) fn drop_zone(app: App, importer: Importer) -> impl IntoView {
    let (is_hovering, began_here) = (RwSignal::new(false), StoredValue::new(false));
    let claim = move |event: DragEvent| {
        // An image of the page counts as a file, and a slip of the mouse should not attach it.
        let is_slip = began_here.get_value()
            && !matches!(event_target::<Element>(&event).closest(".composer"), Ok(Some(_)));
        let data = event.data_transfer().filter(|it| it.types().includes(&"Files".into(), 0));
        data.filter(|_| !is_slip).inspect(|_| event.prevent_default())
    };
    window_event_listener(ev::dragstart, move |_| began_here.set_value(true));
    window_event_listener(ev::dragend, move |_| began_here.set_value(false));
    window_event_listener(ev::dragover, move |event| is_hovering.set(claim(event).is_some()));
    window_event_listener(ev::dragleave, move |_| is_hovering.set(false));
    window_event_listener(ev::drop, move |event| {
        is_hovering.set(false);
        if let Some(data) = claim(event) {
            take(app, importer, &data);
        }
    });
    let words = move || match app.is_forkline() {
        true => "Drop an export to import it, or an image to attach it",
        false => "Drop an image to attach it",
    };
    view! { <div class="drop-zone" hidden=move || !is_hovering.get()><p>{words}</p></div> }
}

fn take(app: App, importer: Importer, data: &DataTransfer) {
    let files = files::all(data.files());
    if !app.is_forkline() || files.iter().all(|file| file.type_().starts_with("image/")) {
        attach(app, files);
    } else if files::has_folder(data) {
        let advice = "A folder cannot be imported here. Zip it, and drop the zip.";
        app.problem.set(Some(Problem::Other(advice.into())));
    } else {
        importer.add(files);
    }
}
