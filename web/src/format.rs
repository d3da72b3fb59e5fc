//! Numbers and names as people read them.

use remote_agent::protocol::{Origin, Provenance, Usage};
use serde_json::Value;

/// `1 turn`, `2 turns`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A chat's title, or a word for having none.
pub fn title(title: &str) -> String {
    if title.trim().is_empty() { "Untitled" } else { title }.to_owned()
}

/// A model's name without its provider.
pub fn model_name(model: &str) -> &str {
    model.rsplit('/').next().unwrap_or(model)
}

/// A cost with two significant digits at least. It has no sign, since the host sets the currency.
pub fn cost(amount: f64) -> String {
    let decimals = (2..8).find(|decimals| amount * 10_f64.powi(*decimals) >= 10.0).unwrap_or(8);
    // The browser's formatting keeps Rust's out of the download.
    let digits =
        js_sys::Number::from(amount).to_fixed(if amount > 0.0 { decimals as u8 } else { 0 });
    format!("cost {}", digits.map(String::from).unwrap_or_default())
}

/// The tokens that were read, if they were counted, and those that were written.
pub fn tokens(usage: Usage) -> String {
    match usage.input_tokens {
        0 => format!("{} tokens", usage.output_tokens),
        read => format!("{read} → {} tokens", usage.output_tokens),
    }
}

/// How a reply was made and what it took, apart from its model.
pub fn facts(provenance: &Provenance) -> Vec<String> {
    let origin = match provenance.origin {
        Origin::EditReply => Some("edited"),
        Origin::Merge => Some("merged"),
        Origin::Import => Some("imported"),
        Origin::Replay => Some("replayed"),
        _ => None,
    };
    let generated = provenance.origin != Origin::EditReply;
    let seconds = |ms: u32| match ms {
        ..1000 => format!("{ms} ms"),
        _ => format!("{}.{} s", ms / 1000, ms % 1000 / 100),
    };
    let omitted = provenance.omitted_messages as usize;
    let facts = [
        origin.map(str::to_owned),
        provenance.usage.map(tokens),
        provenance.duration_ms.filter(|_| generated).map(seconds),
        provenance.cost.map(cost),
        (omitted > 0).then(|| format!("{} left out to fit", count(omitted, "old message"))),
    ];
    facts.into_iter().flatten().collect()
}

/// A time in RFC 3339, in the reader's language and time zone.
pub fn time(rfc3339: &str) -> String {
    let style = js_sys::JSON::parse(r#"{"dateStyle":"medium","timeStyle":"short"}"#);
    js_sys::Date::new(&rfc3339.into())
        .to_locale_string("default", &style.unwrap_or_default())
        .into()
}

/// Today in UTC, as `2026-12-31`.
pub fn today() -> String {
    js_sys::Date::new_0().to_iso_string().slice(0, 10).into()
}

/// The start of a file's name that every system takes: the words of `title`, and `day`.
pub fn file_stem(title: &str, day: &str) -> String {
    // A letter may take four of a name's 255 bytes.
    let start: String = title.chars().take(50).collect();
    let words = start.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    let words = words.collect::<Vec<_>>().join("-");
    format!("{}-{day}", if words.is_empty() { "forkline" } else { &words })
}

/// JSON on several lines; a string is shown as itself.
pub fn json(value: &Value) -> String {
    value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned)
}

/// An error's message as a sentence.
pub fn sentence(message: &str) -> String {
    let mut sentence = message.trim().to_owned();
    // A name such as `openai/gpt-5` keeps its spelling.
    let is_word = sentence
        .split(' ')
        .next()
        .is_some_and(|word| word.bytes().all(|it| it.is_ascii_lowercase()));
    if let Some(first) = sentence.get_mut(..1).filter(|_| is_word) {
        first.make_ascii_uppercase();
    }
    if !sentence.ends_with(['.', '!', '?']) {
        sentence.push('.');
    }
    sentence
}
