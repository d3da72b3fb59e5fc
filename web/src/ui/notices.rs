//! What the app has to say beside the conversation: problems, downloads and progress.

use leptos::prelude::*;
use remote_agent::protocol::ModelInfo;
use remote_agent::{ChatView, Turn};

use super::{Button, Icon, icon, icon_button};
use crate::state::{App, Problem};
use crate::{browser, format};

#[component]
pub(super) fn Notices() -> impl IntoView {
    let app = App::get();
    let is_reconnecting = app.watch(|view| view.turns.iter().any(Turn::is_reconnecting));
    let is_cut_off = Memo::new(move |_| app.offline.get() || is_reconnecting.get());
    let alert = move || match is_cut_off.get() {
        true => Some(connection_notice()),
        false => app.problem.get().map(|problem| problem_notice(app, problem)),
    };
    view! {
        {move || app.models().iter().filter_map(download_notice).collect_view()}
        {alert}
    }
}

/// A failure within a dialog.
pub(super) fn error_notice(message: &str) -> AnyView {
    view! { <p class="notice error" role="alert">{format::sentence(message)}</p> }.into_any()
}

fn connection_notice() -> AnyView {
    view! {
        <div class="notice warning" role="alert">
            <span class="spinner"></span>
            <p>
                <strong>"No connection to the server. "</strong>
                "Reconnecting; nothing you wrote is lost."
            </p>
        </div>
    }
    .into_any()
}

fn problem_notice(app: App, problem: Problem) -> AnyView {
    let leave = move || {
        app.open(None);
        browser::focus_composer();
    };
    let dismiss = move || {
        app.problem.set(None);
        browser::focus_composer();
    };
    let (heading, text, way_forward) = match problem {
        Problem::DeadLink(reason) => (
            "This link could not be opened. ",
            reason,
            Button::new("Start a new chat").on_click(leave),
        ),
        Problem::Other(text) => {
            ("That did not work. ", text, icon_button(Icon::CLOSE, "Dismiss", dismiss))
        }
    };
    view! {
        <div class="notice error" role="alert">
            {icon(Icon::ALERT)}
            <p><strong>{heading}</strong> {text}</p>
            {way_forward}
        </div>
    }
    .into_any()
}

fn download_notice(model: &ModelInfo) -> Option<AnyView> {
    let loading = model.loading?;
    let (done, total) = (loading.done_bytes / 1_000_000, loading.total_bytes / 1_000_000);
    let (name, is_downloading) = (format::model_name(&model.name), done < total);
    let state = match is_downloading {
        true => format!("Downloading {name}: {done} of {total} MB. "),
        false => format!("Loading {name}. "),
    };
    let value = is_downloading.then_some(done);
    let notice = view! {
        <div class="notice download">
            <p><strong>{state}</strong> "You can write now; replies start when it is ready."</p>
            <progress aria-label="Model download" max=total.max(1) value=value></progress>
        </div>
    };
    Some(notice.into_any())
}

/// Tells a screen reader when replies start and end, and spares it every chunk between.
#[component]
pub(super) fn Announcer() -> impl IntoView {
    let app = App::get();
    let is_busy = app.watch(ChatView::is_running);
    let words = Memo::new(move |before: Option<&&str>| match (is_busy.get(), before) {
        (true, _) => "Replying",
        (false, None | Some(&"")) => "",
        (false, _) => "Finished replying",
    });
    view! { <p class="unseen" role="status">{words}</p> }
}
