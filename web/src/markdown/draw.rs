//! Turns Markdown events into elements and text nodes.

use leptos::prelude::document;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, LinkType, Parser, Tag};
use wasm_bindgen::UnwrapThrowExt;
use web_sys::Element;

use super::highlight::highlight;
use super::links::{is_inline_image, is_safe_link};

/// Deeper nesting is drawn flat, since a browser's layout recurses.
const MAX_DEPTH: usize = 24;

/// Adds the blocks of `events` to the end of `root`.
pub(super) fn append(root: &Element, mut events: Parser<'_>) {
    let mut open = vec![root.clone()];
    let mut table = Table::default();
    while let Some(event) = events.next() {
        let parent = open.last().unwrap_or(root).clone();
        match event {
            Event::Start(Tag::CodeBlock(kind)) => {
                code_block(&parent, &kind, &text_within(&mut events))
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                image(&parent, &dest_url, &text_within(&mut events))
            }
            Event::Start(_) if open.len() > MAX_DEPTH => open.push(parent),
            Event::Start(tag) => open.push(start(&parent, tag, &mut table)),
            Event::End(_) => drop(open.pop()),
            Event::Text(text) | Event::Html(text) => write(&parent, &text),
            // The only way to break a line in a table's cell, so models use it.
            Event::InlineHtml(tag) if matches!(&*tag, "<br>" | "<br/>" | "<br />") => {
                drop(add(&parent, "br", &[]))
            }
            Event::InlineHtml(text) => write(&parent, &text),
            Event::Code(text) => write(&add(&parent, "code", &[]), &text),
            Event::SoftBreak | Event::HardBreak => drop(add(&parent, "br", &[])),
            Event::Rule => drop(add(&parent, "hr", &[])),
            Event::TaskListMarker(is_done) => write(&parent, if is_done { "☑ " } else { "☐ " }),
            _ => {}
        }
    }
}

#[derive(Default)]
struct Table {
    alignments: Vec<Alignment>,
    in_head: bool,
}

/// Adds the element that a tag opens, and returns the one that takes its content.
fn start(parent: &Element, tag: Tag<'_>, table: &mut Table) -> Element {
    let plain = |name| add(parent, name, &[]);
    match tag {
        Tag::Paragraph => plain("p"),
        Tag::HtmlBlock => add(parent, "p", &[("class", "verbatim")]),
        Tag::Heading { level, .. } => heading(parent, level),
        Tag::BlockQuote(_) => plain("blockquote"),
        Tag::List(Some(first)) => add(parent, "ol", &[("start", &first.to_string())]),
        Tag::List(None) => plain("ul"),
        Tag::Item => plain("li"),
        Tag::Emphasis => plain("em"),
        Tag::Strong => plain("strong"),
        Tag::Strikethrough => plain("s"),
        Tag::Link { link_type: LinkType::Email, dest_url, .. } => {
            link(parent, &["mailto:", &dest_url].concat())
        }
        Tag::Link { dest_url, .. } => link(parent, &dest_url),
        Tag::Table(alignments) => {
            table.alignments = alignments;
            add(&add(parent, "div", &[("class", "table"), ("tabindex", "0")]), "table", &[])
        }
        Tag::TableHead | Tag::TableRow => {
            table.in_head = matches!(tag, Tag::TableHead);
            plain("tr")
        }
        Tag::TableCell => {
            let class = match table.alignments.get(parent.child_element_count() as usize) {
                Some(Alignment::Center) => "center",
                Some(Alignment::Right) => "right",
                _ => "left",
            };
            add(parent, if table.in_head { "th" } else { "td" }, &[("class", class)])
        }
        _ => plain("span"),
    }
}

/// A heading that looks like its level, and fits the page's outline whichever level that is.
fn heading(parent: &Element, level: HeadingLevel) -> Element {
    let is_sub = level > HeadingLevel::H2 && matches!(parent.query_selector("h2"), Ok(Some(_)));
    add(parent, if is_sub { "h3" } else { "h2" }, &[("class", &level.to_string())])
}

fn link(parent: &Element, url: &str) -> Element {
    if !is_safe_link(url) {
        return add(parent, "span", &[]);
    }
    let rel = ("rel", "noopener noreferrer");
    add(parent, "a", &[("href", url), ("title", url), ("target", "_blank"), rel])
}

/// A remote image becomes a link, since loading it would tell its host what the reply chose to.
fn image(parent: &Element, url: &str, description: &str) {
    if is_inline_image(url) {
        add(parent, "img", &[("src", url), ("alt", description)]);
    } else {
        let name = if description.is_empty() { url } else { description };
        write(&link(parent, url), &["Image: ", name].concat());
    }
}

fn code_block(parent: &Element, kind: &CodeBlockKind<'_>, code: &str) {
    let language = match kind {
        CodeBlockKind::Fenced(info) => info.split([' ', ',']).next().unwrap_or_default(),
        CodeBlockKind::Indented => "",
    };
    let block = add(parent, "div", &[("class", "code")]);
    let bar = add(&block, "div", &[("class", "code-bar")]);
    write(&add(&bar, "span", &[]), language);
    write(&add(&bar, "button", &[("type", "button"), ("aria-label", "Copy code")]), "Copy");
    let lines = add(&add(&block, "pre", &[("tabindex", "0")]), "code", &[]);
    for (class, text) in highlight(language, code.strip_suffix('\n').unwrap_or(code)) {
        match class {
            Some(class) => write(&add(&lines, "span", &[("class", class)]), text),
            None => write(&lines, text),
        }
    }
}

/// Reads to the end of the tag that has just started, and returns its text.
fn text_within(events: &mut Parser<'_>) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    for event in events {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) if depth == 0 => break,
            Event::End(_) => depth -= 1,
            Event::Text(more) | Event::Code(more) => text.push_str(&more),
            _ => {}
        }
    }
    text
}

/// The names are all constants of this file, so none of these calls can throw.
fn add(parent: &Element, name: &str, attributes: &[(&str, &str)]) -> Element {
    let element = document().create_element(name).unwrap_throw();
    for (name, value) in attributes {
        element.set_attribute(name, value).unwrap_throw();
    }
    parent.append_child(&element).unwrap_throw();
    element
}

fn write(parent: &Element, text: &str) {
    parent.append_with_str_1(text).unwrap_throw();
}
