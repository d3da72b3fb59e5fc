//! Markdown as DOM nodes. No text is ever parsed as HTML.

mod draw;
mod highlight;
mod links;

use leptos::html::Div;
use leptos::prelude::*;
use pulldown_cmark::{Event, Options, Parser, TagEnd};
use web_sys::{Element, MouseEvent};

pub use self::links::{is_inline_image, is_safe_link};
use crate::browser;

/// Draws `text`. While it grows, only its last block is drawn again.
#[component]
pub fn Markdown(text: Signal<String>, is_growing: Signal<bool>) -> impl IntoView {
    let root = NodeRef::<Div>::new();
    Effect::new(move |drawn: Option<Settled>| match root.get() {
        Some(root) => redraw(&root, drawn.unwrap_or_default(), &text.read(), is_growing.get()),
        None => Settled::default(),
    });
    view! { <div class="markdown" node_ref=root on:click=copy_code></div> }
}

/// The start of the text whose blocks can no longer change, and how many nodes they became.
#[derive(Default)]
struct Settled {
    text: String,
    nodes: u32,
}

fn redraw(root: &Element, mut settled: Settled, text: &str, is_growing: bool) -> Settled {
    // A link's definition may follow the block that uses it.
    let needs_whole_text = !is_growing && text.contains("]:");
    if needs_whole_text || !text.starts_with(&settled.text) {
        settled = Settled::default();
    }
    while let Some(unsettled) = root.child_nodes().item(settled.nodes) {
        let _ = root.remove_child(&unsettled);
    }
    let rest = &text[settled.text.len()..];
    let (closed, open) = rest.split_at(if is_growing { closed_length(rest) } else { 0 });
    draw::append(root, parse(closed));
    settled.text.push_str(closed);
    settled.nodes = root.child_nodes().length();
    draw::append(root, parse(open));
    settled
}

/// The words of `text` on one line, without their markup.
pub fn plain_text(text: &str) -> String {
    let mut words = String::new();
    for event in parse(text) {
        match event {
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
                words.push_str(&text)
            }
            Event::Start(_) | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            _ => words.push(' '),
        }
    }
    words
}

fn parse(text: &str) -> Parser<'_> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(text, options)
}

/// The length of the leading blocks that no further text can change. Only whole lines count: `2`
/// after a list is a paragraph, but becomes one of its items with the next character.
fn closed_length(text: &str) -> usize {
    let line_start = |offset: usize| text[..offset].rfind('\n').map_or(0, |index| index + 1);
    let (mut depth, mut last_block) = (0, 0);
    for (event, range) in parse(&text[..line_start(text.len())]).into_offset_iter() {
        if depth == 0 {
            last_block = range.start;
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    line_start(last_block)
}

/// One listener serves the buttons of all code blocks, which come and go as text streams.
fn copy_code(event: MouseEvent) {
    let button = event_target::<Element>(&event);
    let block = button.closest(".code").ok().flatten().filter(|_| button.tag_name() == "BUTTON");
    if let Some(code) = block.and_then(|block| block.last_element_child()?.text_content()) {
        browser::copy(code, button);
    }
}
