//! One chat in the sidebar: open, rename, delete.

use leptos::html::Input;
use leptos::prelude::*;
use remote_agent::{Lookup, SessionId};
use web_sys::{KeyboardEvent, MouseEvent};

use super::sidebar::Sessions;
use super::{ConfirmDelete, Icon, icon_button};
use crate::state::App;
use crate::{browser, format};

#[component]
pub(super) fn SessionRow(
    id: SessionId,
    sessions: Sessions,
    open: Callback<Option<Lookup>>,
) -> impl IntoView {
    let app = App::get();
    let id = StoredValue::new(id);
    let title = Memo::new(move |_| sessions.title(&id.read_value()).unwrap_or_default());
    let is_current = Memo::new(move |_| app.activity.read().session == Some(id.get_value()));
    let is_renaming = RwSignal::new(false);
    let turns_to_delete = RwSignal::new(None);
    let href = move || {
        let all = sessions.0.read();
        let session = all.sessions.iter().find(|it| it.session_id == *id.read_value());
        browser::link_to(session.map(|session| &session.head))
    };
    let follow = move |event: MouseEvent| {
        if browser::follows_here(&event) {
            open.run(Some(id.get_value().into()));
        }
    };
    let rename = Callback::new(move |new: Option<String>| {
        is_renaming.set(false);
        let Some(new) = new.filter(|new| !new.is_empty() && *new != title.get()) else { return };
        let id = id.get_value();
        app.run(async move {
            app.agent().rename_session(&id, &new).await?;
            let mut all = sessions.0.write();
            all.sessions
                .iter_mut()
                .filter(|it| it.session_id == id)
                .for_each(|it| it.title.clone_from(&new));
            Ok(())
        });
    });
    let ask_to_delete = move || {
        let id = id.get_value();
        app.run(async move {
            turns_to_delete.try_set(Some(app.agent().tree(&id).await?.nodes.len()));
            Ok(())
        });
    };
    let delete = Callback::new(move |is_confirmed: bool| {
        turns_to_delete.set(None);
        let id = id.get_value();
        if is_confirmed {
            browser::focus(".sidebar > .button");
            app.run(async move {
                app.delete_session(&id).await?;
                sessions.0.write().sessions.retain(|session| session.session_id != id);
                Ok(())
            });
        }
    });
    let title_field = move || view! { <TitleField title=title.get_untracked() on_done=rename /> };
    let current = move || is_current.get().then_some("page");
    let confirmation = move |turns| {
        let (title, count) = (title.get_untracked(), format::count(turns, "turn"));
        let loss = format!("“{title}” will be deleted, with {count} in all.");
        view! { <ConfirmDelete title="Delete this chat?" loss turns on_answer=delete /> }
    };
    view! {
        <li class="session" class:current=is_current>
            {move || is_renaming.get().then(title_field)}
            <a href=href aria-current=current on:click=follow>{title}</a>
            {icon_button(Icon::EDIT, "Rename chat", move || is_renaming.set(true))}
            {icon_button(Icon::TRASH, "Delete chat", ask_to_delete)}
            {move || turns_to_delete.get().map(confirmation)}
        </li>
    }
}

/// Reports the new title on Enter or when it is left, and `None` on Escape.
#[component]
fn TitleField(title: String, on_done: Callback<Option<String>>) -> impl IntoView {
    let field = NodeRef::<Input>::new();
    let is_cancelled = StoredValue::new(false);
    Effect::new(move |_| {
        field.get().map(|field| {
            let _ = field.focus();
            field.select();
        })
    });
    // Both keys end by moving on to the chat's link, so that leaving is the one way out.
    let on_key = move |event: KeyboardEvent| {
        is_cancelled.set_value(browser::is_escape(&event));
        if is_cancelled.get_value() || browser::is_submit(&event) {
            event.prevent_default();
            event.stop_propagation();
            browser::focus(".session input + a");
        }
    };
    let on_blur = move |event| {
        if let Some(is_cancelled) = is_cancelled.try_get_value() {
            on_done.run((!is_cancelled).then(|| event_target_value(&event).trim().to_owned()));
        }
    };
    view! {
        <input aria-label="Title" value=title node_ref=field on:keydown=on_key on:blur=on_blur />
    }
}
