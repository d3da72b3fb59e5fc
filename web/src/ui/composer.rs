//! Where messages are written.

use leptos::html::Input;
use leptos::prelude::*;
use remote_agent::{ChatView, Part};
use wasm_bindgen_futures::spawn_local;
use web_sys::{ClipboardEvent, File, KeyboardEvent};

use super::options::{ModelRow, Options};
use super::{Icon, icon, icon_button};
use crate::markdown::is_inline_image;
use crate::state::{App, Problem, Server};
use crate::{browser, files};

/// What the strictest provider accepts.
const MAX_IMAGE_BYTES: f64 = 5e6;

#[component]
pub(super) fn Composer() -> impl IntoView {
    let app = App::get();
    let is_busy = app.watch(ChatView::is_running);
    let reads_images = Memo::new(move |_| reads_images(app));
    let on_key = move |event: KeyboardEvent| {
        if browser::is_submit(&event) {
            event.prevent_default();
            app.send();
        } else if browser::is_escape(&event) {
            browser::focus("main");
        }
    };
    let on_paste = move |event: ClipboardEvent| {
        // Office programs copy text together with a picture of it.
        let data = event
            .clipboard_data()
            .filter(|data| data.get_data("text/plain").is_ok_and(|it| it.is_empty()));
        let files = files::all(data.and_then(|data| data.files()));
        if !files.is_empty() {
            event.prevent_default();
            attach(app, files);
        }
    };
    let stop = move || {
        icon_button(Icon::STOP, "Stop", move || {
            app.stop();
            browser::focus_composer();
        })
    };
    request_animation_frame(browser::focus_composer);
    view! {
        <div class="composer">
            <Attachments />
            <textarea
                id="composer"
                aria-label="Message"
                placeholder="Write a message"
                rows="1"
                dir="auto"
                prop:value=move || app.draft.text()
                on:input=move |event| app.draft.set_text(event_target_value(&event))
                on:keydown=on_key
                on:paste=on_paste
            ></textarea>
            <div class="composer-bar">
                {move || reads_images.get().then(|| attach_button(app))}
                <Options />
                <ModelRow />
                <span class="submit">
                    {move || is_busy.get().then(stop)}
                    <button
                        type="button"
                        class="icon-button send"
                        aria-label="Send"
                        title="Send"
                        disabled=move || app.draft.is_empty()
                        on:click=move |_| app.send()
                    >
                        {icon(Icon::SEND)}
                    </button>
                </span>
            </div>
        </div>
    }
}

fn attach_button(app: App) -> impl IntoView {
    let field = NodeRef::<Input>::new();
    let on_change = move |event: web_sys::Event| attach(app, files::take(&event_target(&event)));
    let browse = move || field.get().iter().for_each(|field| field.click());
    let kinds = "image/png,image/jpeg,image/gif,image/webp";
    view! {
        <input type="file" hidden multiple accept=kinds node_ref=field on:change=on_change />
        {icon_button(Icon::IMAGE, "Attach images", browse)}
    }
}

fn reads_images(app: App) -> bool {
    let models = app.models();
    let reads = |column| app.columns.model(column, &models).is_some_and(|model| model.images);
    *app.server.read() == Server::Genkit || (0..app.columns.count.get()).all(reads)
}

/// Adds images to the draft, and says why if one cannot be.
pub(super) fn attach(app: App, files: Vec<File>) {
    let reads_images = untrack(|| reads_images(app));
    spawn_local(async move {
        for file in files {
            if let Err(reason) = attach_one(app, &file, reads_images).await {
                app.problem.set(Some(Problem::Other(format!("“{}” {reason}.", file.name()))));
            }
        }
    });
}

async fn attach_one(app: App, file: &File, reads_images: bool) -> Result<(), &'static str> {
    if !reads_images {
        return Err("was not attached, since the chosen model does not read images");
    }
    if file.size() > MAX_IMAGE_BYTES {
        return Err("is larger than 5 MB");
    }
    let url = browser::read_data_url(file).await.ok_or("could not be read")?;
    if !is_inline_image(&url) {
        return Err("is not a PNG, JPEG, GIF or WebP image");
    }
    let is_kept = app.draft.edit_images(|images| images.push(Part::media(url, file.type_())));
    is_kept.then_some(()).ok_or("is attached, but too large to survive a reload before you send it")
}

#[component]
fn Attachments() -> impl IntoView {
    let app = App::get();
    let thumbnail = move |(index, part): (usize, Part)| {
        let remove = move || {
            app.draft.edit_images(|images| drop(images.remove(index)));
            browser::focus_composer();
        };
        view! {
            <span class="thumbnail">
                <img src=part.media.map(|media| media.url) alt="Attached image" />
                {icon_button(Icon::CLOSE, "Remove image", remove)}
            </span>
        }
    };
    view! {
        <div class="attachments">
            {move || app.draft.images().into_iter().enumerate().map(thumbnail).collect_view()}
        </div>
    }
}
