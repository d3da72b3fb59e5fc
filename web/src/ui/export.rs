//! Saving one chat, or all of them, as a file.

use futures_util::TryStreamExt;
use futures_util::future::{AbortHandle, abortable};
use leptos::prelude::*;
use remote_agent::RemoteAgent;
use remote_agent::protocol::{ExportFormat, ExportRequest};
use wasm_bindgen_futures::spawn_local;

use super::notices::error_notice;
use super::{Button, Dialog, Icon, icon_button};
use crate::files::Pieces;
use crate::format;
use crate::state::App;

/// A format, what it is called, what it holds, and how its file's name ends.
type Choice = (ExportFormat, &'static str, &'static str, &'static str);

const OF_ONE: &[Choice] = &[
    (ExportFormat::Markdown, "Markdown", "This branch, for people to read.", ".md"),
    (ExportFormat::Forkline, "forkline", "Every branch and pick, to import again.", ".jsonl"),
];

const OF_ALL: &[Choice] = &[
    (ExportFormat::Forkline, "forkline", "Every branch and pick, to import again.", ".jsonl"),
    (
        ExportFormat::Genkit,
        "Genkit store",
        "A zip of a file store that Genkit opens.",
        "-genkit.zip",
    ),
    (ExportFormat::Markdown, "Markdown", "Each chat's open branch, for people to read.", ".md"),
    (ExportFormat::DpoTrl, "TRL pairs", "Your picks, for Hugging Face TRL.", "-trl.jsonl"),
    (ExportFormat::DpoOpenai, "OpenAI pairs", "Your picks, for OpenAI's DPO.", "-openai.jsonl"),
];

const NO_PAIRS: &str = "There are no pairs yet. Ask for two or more variants and pick one: it \
                        makes a pair with each finished text reply that you passed over.";

/// Exports the chat on screen, which has this title.
pub(super) fn export_chat_button(title: Memo<Option<String>>) -> impl IntoView {
    let is_open = RwSignal::new(false);
    let dialog = move || dialog(Some(title.get_untracked().unwrap_or_default()), is_open);
    let button = icon_button(Icon::EXPORT, "Export this chat", move || is_open.set(true));
    (button, move || is_open.get().then(dialog))
}

/// Exports every chat.
pub(super) fn export_all_button(has_none: Memo<bool>) -> impl IntoView {
    let is_open = RwSignal::new(false);
    let button = Button::quiet(Icon::EXPORT, "Export all").disabled(has_none);
    (button.on_click(move || is_open.set(true)), move || {
        is_open.get().then(|| dialog(None, is_open))
    })
}

/// `chat` is the title of the one chat to export. Closing it, or another choice, stops an export.
fn dialog(chat: Option<String>, is_open: RwSignal<bool>) -> AnyView {
    let (app, is_one) = (App::get(), chat.is_some());
    let said = RwSignal::new(Ok::<String, String>(String::new()));
    let running = StoredValue::new(None::<AbortHandle>);
    let stop = move || running.read_value().iter().for_each(AbortHandle::abort);
    on_cleanup(stop);
    let stem = format::file_stem(chat.as_deref().unwrap_or_default(), &format::today());
    let row = |&(format, label, about, ending): &Choice| {
        let name = [&stem, ending].concat();
        let start = move || {
            let shown = app.activity.get_untracked();
            let is_branch = format == ExportFormat::Markdown;
            let request = ExportRequest {
                format,
                session_id: shown.session.filter(|_| is_one && !is_branch),
                snapshot_id: shown.here.filter(|_| is_one && is_branch),
            };
            let name = name.clone();
            let (export, handle) = abortable(async move {
                let show = |words| drop(said.try_set(Ok(words)));
                said.try_set(save(app.agent(), request, &name, show).await);
            });
            stop();
            running.set_value(Some(handle));
            spawn_local(async move { _ = export.await });
        };
        view! { <li>{Button::new(label).on_click(start)} <span class="hint">{about}</span></li> }
    };
    let (title, choices) =
        if is_one { ("Export this chat", OF_ONE) } else { ("Export all chats", OF_ALL) };
    let rows = choices.iter().map(row).collect_view();
    view! {
        <Dialog title class="export" on_close=Callback::new(move |_| is_open.set(false))>
            <ul>{rows}</ul>
            <p role="status">{move || said.get().ok()}</p>
            {move || said.get().err().as_deref().map(error_notice)}
        </Dialog>
    }
    .into_any()
}

/// Saves the export once all of it has come. Either way, it returns what to tell the reader.
async fn save(
    agent: RemoteAgent,
    request: ExportRequest,
    name: &str,
    show: impl Fn(String),
) -> Result<String, String> {
    let failed = |cause: &str| format!("Nothing was saved: {cause}");
    let refused = |_| failed("the browser could not keep the file");
    show("Exporting…".into());
    let mut download = agent.export(&request).await.map_err(|it| failed(&it.message))?;
    let (pieces, mut size) = (Pieces::default(), 0_u64);
    while let Some(bytes) = download.try_next().await.map_err(|it| failed(&it.message))? {
        pieces.push(&bytes).map_err(refused)?;
        let before = size / 10_000_000;
        size += bytes.len() as u64;
        // A screen reader speaks each of these.
        if size / 10_000_000 > before {
            show(format!("Exporting… {} MB", size / 1_000_000));
        }
    }
    if size == 0 && matches!(request.format, ExportFormat::DpoTrl | ExportFormat::DpoOpenai) {
        return Ok(NO_PAIRS.into());
    }
    pieces.save(name).map_err(refused)?;
    Ok(format!("Downloaded as {name}"))
}
