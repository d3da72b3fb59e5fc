//! What messages hold: text, reasoning, images, tool calls and artifacts.

use std::mem::discriminant;

use leptos::prelude::*;
use remote_agent::protocol::Media;
use remote_agent::{Artifact, Message, Parts, Role, SharedMessage};

use super::button::copy_button;
use crate::markdown::{Markdown, is_inline_image, is_safe_link};
use crate::state::{App, Segment};

/// A question, exactly as it was typed.
#[component]
pub(super) fn Bubble(message: SharedMessage) -> impl IntoView {
    let part = |segment| match segment {
        Segment::Text(text) => view! { <p class="bubble" dir="auto">{text}</p> }.into_any(),
        other => segment_view(Signal::stored(other), Signal::stored(false)),
    };
    Segment::all_in(&message).into_iter().map(part).collect_view()
}

/// The messages of a reply. A segment keeps its elements while its text grows.
#[component]
pub(super) fn Content(
    messages: Signal<Vec<SharedMessage>>,
    #[prop(optional)] is_growing: Signal<bool>,
) -> impl IntoView {
    let segments: Memo<Vec<Segment>> =
        Memo::new(move |_| messages.read().iter().flat_map(Segment::all_in).collect());
    let kinds = Memo::new(move |_| {
        segments.read().iter().map(discriminant).enumerate().collect::<Vec<_>>()
    });
    let child = move |(index, _)| {
        let nothing = Segment::Text(String::new());
        let segment =
            Memo::new(move |_| segments.read().get::<usize>(index).unwrap_or(&nothing).clone());
        segment_view(segment.into(), is_growing)
    };
    view! { <For each=move || kinds.get() key=Clone::clone children=child /> }
}

fn segment_view(segment: Signal<Segment>, is_growing: Signal<bool>) -> AnyView {
    let text = Signal::derive(move || match segment.get() {
        Segment::Text(text) | Segment::Reasoning(text) | Segment::Data(.., text) => text,
        Segment::Media(_) => String::new(),
    });
    let markdown = move || view! { <Markdown text is_growing /> }.into_any();
    match segment.get_untracked() {
        Segment::Text(_) => markdown(),
        Segment::Reasoning(_) => fold("Reasoning", String::new(), markdown()),
        Segment::Media(media) => media_view(media),
        Segment::Data(kind, name, _) => fold(kind, name, view! { <pre>{text}</pre> }.into_any()),
    }
}

fn fold(kind: &'static str, name: String, content: AnyView) -> AnyView {
    view! {
        <details class="fold">
            <summary>{kind} " " <code>{name}</code></summary>
            <div>{content}</div>
        </details>
    }
    .into_any()
}

fn media_view(Media { url, content_type }: Media) -> AnyView {
    let name = format!("Attachment ({})", content_type.as_deref().unwrap_or("unknown type"));
    if is_inline_image(&url) {
        view! { <img class="attachment" src=url alt="Attached image" /> }.into_any()
    } else if is_safe_link(&url) {
        view! { <a href=url.clone() title=url target="_blank" rel="noopener noreferrer">{name}</a> }
            .into_any()
    } else {
        view! { <p class="ending">{name}</p> }.into_any()
    }
}

/// The documents that the branch on screen has produced, each as it is now.
#[component]
pub(super) fn Artifacts() -> impl IntoView {
    let app = App::get();
    let tip = app.watch(|view| view.branch.last().map(|last| last.snapshot_id.clone()));
    let artifacts = Memo::new(move |_| {
        tip.with(|_| ());
        app.view.read_untracked().branch.artifacts().to_vec()
    });
    let all = move || artifacts.get().into_iter().map(artifact_view).collect_view();
    view! { <div class="artifacts">{all}</div> }
}

pub(super) fn artifact_view(Artifact { name, parts, .. }: Artifact) -> AnyView {
    let text = parts.text();
    let messages = Signal::stored(vec![Message::new(Role::Model, parts).into()]);
    // A file with another ending is source, which Markdown would garble.
    let is_prose = name.as_ref().is_none_or(|name| name.ends_with(".md") || !name.contains('.'));
    let content = match is_prose || text.is_empty() {
        true => view! { <Content messages /> }.into_any(),
        false => view! { <pre>{text.clone()}</pre> }.into_any(),
    };
    let copy = copy_button("Copy artifact", move || text.clone());
    fold("Artifact", name.unwrap_or_default(), (copy, content).into_any())
}
