//! A config file, and the places in it that a mistake can name.

use std::fmt::Display;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::wording;

/// A text file, the same whether or not it was saved with a byte-order mark, as UTF-16 or with CRLF.
pub fn read_text(path: &Path) -> Result<String> {
    let decoder =
        |file| DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    match std::fs::File::open(path).map(decoder).and_then(io::read_to_string) {
        Ok(text) if !text.contains('\0') => Ok(text.replace("\r\n", "\n")),
        Err(cause) if cause.kind() != io::ErrorKind::InvalidData => {
            Err(cause).with_context(|| format!("cannot read {}", path.display()))
        }
        _ => bail!("{} is not UTF-8; save it as UTF-8, not as ANSI", path.display()),
    }
}

/// A file of valid TOML. No mistake quotes one of its lines, since any line may hold a secret.
pub struct File<'a> {
    path: &'a Path,
    folder: PathBuf,
    text: &'a str,
    root: Spanned<DeValue<'a>>,
}

impl<'a> File<'a> {
    pub fn parse(path: &'a Path, text: &'a str) -> Result<Self> {
        let (table, errors) = DeTable::parse_recoverable(text);
        let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        let file = Self { path, folder, text, root };
        let errors = errors.iter().map(|error| (error.span().unwrap_or_default(), error.message()));
        match errors.min_by_key(|(span, _)| span.start) {
            Some((span, problem)) => Err(file.syntax_mistake(span, problem)),
            None => Ok(file),
        }
    }

    pub fn root(&self) -> Place<'_> {
        Place { file: self, key: String::new(), span: 0..0, value: Some(&self.root) }
    }

    fn syntax_mistake(&self, span: Range<usize>, problem: &str) -> Error {
        let is_being_assigned = |place: &Place<'_>| {
            let between = self.text.get(place.span.end..span.start).unwrap_or_default();
            between.trim_start().starts_with('=') && !between.contains('\n')
        };
        let key = if problem.starts_with("duplicate key") {
            self.text.get(span.clone()).map(str::to_owned)
        } else {
            self.root().innermost(&is_being_assigned).map(|place| place.key)
        };
        let place = Place { file: self, key: key.unwrap_or_default(), span, value: None };
        let line = self.text.lines().nth(place.line() - 1).unwrap_or_default();
        place.mistake(wording::with_hint(problem, line))
    }
}

/// A key or an item of a list. One that the file lacks has the line of the table around it.
#[derive(Clone)]
pub struct Place<'a> {
    file: &'a File<'a>,
    /// Its whole path, such as `agents.writer.models[1]`.
    key: String,
    span: Range<usize>,
    value: Option<&'a Spanned<DeValue<'a>>>,
}

impl<'a> Place<'a> {
    /// An error that names the file, the line and the key.
    pub fn mistake(&self, problem: impl Display) -> Error {
        let key = if self.key.is_empty() { String::new() } else { format!(" {}:", self.key) };
        anyhow!("{}:{}:{key} {problem:#}", self.file.path.display(), self.line())
    }

    fn line(&self) -> usize {
        1 + self.file.text.bytes().take(self.span.start).filter(|byte| *byte == b'\n').count()
    }

    /// The folder that relative paths start from.
    pub fn folder(&self) -> &'a Path {
        &self.file.folder
    }

    pub fn exists(&self) -> bool {
        self.value.is_some()
    }

    pub fn text(&self) -> Option<&'a str> {
        self.value?.get_ref().as_str()
    }

    pub fn at(&self, key: &str) -> Self {
        let entry = self.table().and_then(|table| table.get_key_value(key));
        let is_bare = key.chars().all(|char| char.is_ascii_alphanumeric() || "-_".contains(char));
        let key = if is_bare && !key.is_empty() { key.to_owned() } else { format!("{key:?}") };
        Self {
            file: self.file,
            key: if self.key.is_empty() { key } else { format!("{}.{key}", self.key) },
            span: entry.map_or(self.span.clone(), |(key, _)| key.span()),
            value: entry.map(|(_, value)| value),
        }
    }

    /// The keys of a table, in the file's order.
    pub fn entries(&self) -> Vec<(&'a str, Self)> {
        let keys = self.table().into_iter().flat_map(DeTable::keys).map(|key| &**key.get_ref());
        let mut entries: Vec<_> = keys.map(|key| (key, self.at(key))).collect();
        entries.sort_by_key(|(_, place)| place.span.start);
        entries
    }

    /// The items of a list.
    pub fn items(&self) -> Vec<Self> {
        let items = self.value.and_then(|value| value.get_ref().as_array()).into_iter().flatten();
        let place = |(index, item): (usize, &'a Spanned<DeValue<'a>>)| Self {
            file: self.file,
            key: format!("{}[{index}]", self.key),
            span: item.span(),
            value: Some(item),
        };
        items.enumerate().map(place).collect()
    }

    /// The table here as a `T`, less the keys of `others`, which the caller reads by themselves.
    pub fn read_table<T: DeserializeOwned>(&self, others: &[&str]) -> Result<T> {
        let mut table = match self.table() {
            None if self.exists() => return Err(self.mistake("expected a table")),
            table => table.cloned().unwrap_or_default(),
        };
        for other in others {
            table.remove(*other);
        }
        let table = Spanned::new(self.span.clone(), DeValue::Table(table));
        T::deserialize(table.into_deserializer()).map_err(|error| {
            let span = error.span();
            let is_meant = |place: &Place<'_>| {
                span == Some(place.span.clone()) || span == place.value.map(Spanned::span)
            };
            let place = self.innermost(&is_meant).unwrap_or_else(|| self.clone());
            place.mistake(wording::without_value(error.message(), others))
        })
    }

    fn table(&self) -> Option<&'a DeTable<'a>> {
        self.value?.get_ref().as_table()
    }

    /// The last of the most deeply nested places that `matches`.
    fn innermost(&self, matches: &dyn Fn(&Place<'_>) -> bool) -> Option<Self> {
        // A `[[list]]` has the span of its first item.
        let items = if matches(self) { Vec::new() } else { self.items() };
        let inner = self.entries().into_iter().map(|(_, place)| place).chain(items);
        let found = inner.rev().find_map(|place| place.innermost(matches));
        found.or_else(|| matches(self).then(|| self.clone()))
    }
}
