//! JSON as a flat list of spans. Unlike a tree of values, it is built, walked and dropped without
//! recursion, and what no reader asks for is never decoded.

use std::borrow::Cow;
use std::iter::successors;

use forkline_protocol::parse_json;
use serde::de::DeserializeOwned;

use crate::read::Reason;

/// The deepest value that is kept. Wrapped in a snapshot, it must stay within what parsers take.
const MAX_DEPTH: u32 = 110;
/// The year 9999, in milliseconds.
const LATEST_TIME: f64 = 253_370_764_800_000.0;

/// A key or a value.
#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
    /// The index of the first span that is not within this one.
    next: u32,
    /// How many levels of lists and objects it has.
    depth: u32,
}

/// One parsed JSON text.
pub struct Document<'a> {
    text: &'a str,
    spans: Vec<Span>,
}

impl<'a> Document<'a> {
    /// Indexes `text`, which must be valid JSON.
    pub fn new(text: &'a str, max_values: usize) -> Result<Self, Reason> {
        let (bytes, mut at, mut keys) = (text.as_bytes(), 0, 0);
        let (mut spans, mut open) = (Vec::<Span>::new(), Vec::new());
        while let Some(&byte) = bytes.get(at) {
            let start = at as u32;
            at += token_length(&bytes[at..]);
            let span = Span { start, end: at as u32, next: spans.len() as u32 + 1, depth: 0 };
            match byte {
                b':' => keys += 1,
                b',' | b' ' | b'\t' | b'\r' | b'\n' => {}
                b'{' | b'[' => {
                    open.push(spans.len());
                    spans.push(Span { depth: 1, ..span });
                }
                b'}' | b']' => {
                    let (Some(index), next) = (open.pop(), spans.len() as u32) else { break };
                    spans[index] = Span { end: span.end, next, ..spans[index] };
                    if let Some(&outer) = open.last() {
                        spans[outer].depth = spans[outer].depth.max(spans[index].depth + 1);
                    }
                }
                _ => spans.push(span),
            }
            if spans.len() - keys > max_values {
                return Err("it has more JSON values than the limit for one conversation");
            }
        }
        Ok(Self { text, spans })
    }

    pub fn root(&self) -> Json<'_> {
        Json { document: self, index: 0 }
    }
}

/// The length of the string, number or word that `bytes` start with, or else 1.
fn token_length(bytes: &[u8]) -> usize {
    match bytes[0] {
        b'"' => {
            let mut at = 1;
            while let Some(plain) = memchr::memchr2(b'"', b'\\', &bytes[at..]) {
                at += plain + 1;
                if bytes[at - 1] == b'"' {
                    break;
                }
                at += 1;
            }
            at
        }
        b'-' | b'0'..=b'9' | b'a'..=b'z' => {
            bytes.iter().take_while(|it| it.is_ascii_alphanumeric() || b"+-.".contains(it)).count()
        }
        _ => 1,
    }
}

/// A value of a [`Document`]. One that is absent reads as `null`.
#[derive(Clone, Copy)]
pub struct Json<'a> {
    document: &'a Document<'a>,
    index: usize,
}

impl<'a> Json<'a> {
    fn span(self) -> Option<Span> {
        self.document.spans.get(self.index).copied()
    }

    fn raw(self) -> &'a str {
        self.span().map_or("null", |it| &self.document.text[it.start as usize..it.end as usize])
    }

    fn at(self, index: usize) -> Self {
        Self { index, ..self }
    }

    /// The spans directly within this one, if it starts with `opening`.
    fn within(self, opening: char) -> impl Iterator<Item = Self> {
        let end = self.span().filter(|_| self.raw().starts_with(opening)).map_or(0, |it| it.next);
        let after = move |&index: &usize| Some(self.at(index).span()?.next as usize);
        let indexes = successors(self.index.checked_add(1), after);
        indexes.take_while(move |&index| index < end as usize).map(move |index| self.at(index))
    }

    /// The items of a list; none of anything else.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.within('[')
    }

    /// The keys and values of an object; none of anything else.
    pub fn fields(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        let keys = self.within('{').step_by(2);
        keys.map(|key| (key.text(), key.at(key.index + 1)))
    }

    /// Whether it has this field, even as `null`.
    pub fn has(self, key: &str) -> bool {
        self.get(key).span().is_some()
    }

    /// A field. It takes a look at every key before it.
    pub fn get(self, key: &str) -> Self {
        self.fields().find(|(name, _)| name == key).map_or(self.at(usize::MAX), |(_, value)| value)
    }

    /// This value, or `other` if it is `null` or `""`.
    pub fn or(self, other: Self) -> Self {
        if matches!(self.raw(), "null" | "\"\"") { other } else { self }
    }

    pub fn is_null(self) -> bool {
        self.raw() == "null"
    }

    pub fn is_object(self) -> bool {
        self.raw().starts_with('{')
    }

    pub fn is_list(self) -> bool {
        self.raw().starts_with('[')
    }

    pub fn is_string(self) -> bool {
        self.raw().starts_with('"')
    }

    pub fn bool(self) -> Option<bool> {
        self.raw().parse().ok()
    }

    pub fn is_true(self) -> bool {
        self.bool() == Some(true)
    }

    /// A number, also within quotes.
    pub fn number(self) -> Option<f64> {
        self.raw().trim_matches('"').parse().ok()
    }

    /// A string; empty for anything else.
    pub fn text(self) -> Cow<'a, str> {
        match self.raw().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => plain.into(),
            Some(_) => parse_json::<String>(self.raw()).unwrap_or_default().into(),
            None => "".into(),
        }
    }

    /// An id or a name: a string that is not blank, or a number.
    pub fn name(self) -> Option<String> {
        let name = if self.raw().parse::<f64>().is_ok() { self.raw().into() } else { self.text() };
        (!name.trim().is_empty()).then(|| name.into_owned())
    }

    /// Milliseconds since 1970, from RFC 3339 or from a number of seconds or milliseconds.
    pub fn time(self) -> Option<i64> {
        let milliseconds = match self.number() {
            Some(milliseconds) if milliseconds > 1e11 => milliseconds,
            Some(seconds) => seconds * 1000.0,
            None => self.text().parse::<jiff::Timestamp>().ok()?.as_millisecond() as f64,
        };
        (1.0..LATEST_TIME).contains(&milliseconds).then_some(milliseconds as i64)
    }

    /// Its JSON, without white space between the tokens.
    pub fn compact(self) -> String {
        let (mut rest, mut compact) = (self.raw(), String::with_capacity(self.raw().len()));
        while !rest.is_empty() {
            let (token, after) = rest.split_at(token_length(rest.as_bytes()));
            compact.push_str(token);
            rest = after.trim_ascii_start();
        }
        compact
    }

    /// It as a `T`, to be kept.
    pub fn decode<T: DeserializeOwned>(self) -> Result<T, Reason> {
        if self.span().is_some_and(|span| span.depth > MAX_DEPTH) {
            return Err("a value in it is nested too deeply");
        }
        parse_json(&self.compact()).map_err(|_| "a value in it has the wrong type or size")
    }
}
