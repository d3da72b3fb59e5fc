//! An entry is a stored input or a settled output, as a search sees it.

use forkline_protocol::{Role, SharedMessage};

use super::fold::{fold, is_unspaced};
use crate::backend::{Key, Result, SnapshotRow};
use crate::{Input, Output, codec};

/// A longer word is indexed by its start.
pub(super) const LONGEST_TERM: usize = 48;

/// The row whose text an entry is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    Input(Key),
    /// By the key of its snapshot.
    Output(Key),
}

pub(crate) struct EntryRow {
    /// Rises with each new entry.
    pub key: Key,
    pub scope: Key,
    pub source: Source,
    /// That of its source.
    pub body: Vec<u8>,
}

/// What an index is asked for.
#[derive(Debug, PartialEq)]
pub(crate) struct Term {
    /// Has no ASCII but lower-case letters and digits.
    pub text: String,
    pub is_prefix: bool,
}

/// The rows of a search. Storing an input or an output makes its entry.
pub(crate) trait SearchRows {
    /// By falling key from `newest`: every entry of the scope that has all of `terms`, and maybe
    /// some others.
    fn candidates(
        &mut self,
        scope: Key,
        terms: &[Term],
        newest: Key,
        limit: u32,
    ) -> Result<Vec<Key>>;
    /// Visits those of `keys` that exist, in any order, and holds only a few at a time.
    fn visit_entries(&mut self, keys: &[Key], visit: &mut dyn FnMut(EntryRow)) -> Result<()>;
    /// Whether the scope has entries that are candidates of every search, until they are indexed.
    fn has_backlog(&mut self, scope: Key) -> Result<bool>;
    fn index_backlog(&mut self) -> Result<()>;
    /// A query for the keys of the entries that the index has, or will get from its backlog.
    fn indexed_entries_query(&self) -> &'static str;

    /// The snapshot that best stands for an input: one that was continued, picked or made last.
    fn snapshot_of_input(&mut self, input: Key) -> Result<Option<SnapshotRow>>;
    /// The first snapshot from `key` downwards that is not hidden.
    fn shown_below(&mut self, key: Key) -> Result<Option<SnapshotRow>>;
}

impl EntryRow {
    /// Its text parts, a line each. A damaged record has none: `check` is what reports it.
    pub(super) fn text(&self) -> String {
        let messages = match self.source {
            Source::Input(_) => codec::decode(&self.body)
                .map(|(input, _): (Input, _)| Vec::from_iter(input.message)),
            // What a rewrite of the history carried over is found where it was first said.
            Source::Output(_) => codec::decode(&self.body).map(|(output, _): (Output, _)| {
                output.replies.into_iter().skip(output.carried as usize).collect()
            }),
        };
        let messages = messages.unwrap_or_default();
        let shown = messages.iter().map(SharedMessage::to_message);
        let parts = shown.filter(|it| it.role != Role::System).flat_map(|it| it.content);
        parts.filter_map(|part| part.text).collect::<Vec<_>>().join("\n")
    }

    /// Visits what it is indexed under, repeats included: its words, and in a script without spaces
    /// each character and each pair.
    pub(crate) fn visit_terms(&self, mut visit: impl FnMut(&str)) {
        for word in fold(&self.text()).split_ascii_whitespace() {
            if word.starts_with(is_unspaced) {
                grams(word, 1).chain(grams(word, 2)).for_each(&mut visit);
            } else {
                visit(clipped(word));
            }
        }
    }
}

/// Every run of `length` characters.
pub(super) fn grams(word: &str, length: usize) -> impl Iterator<Item = &str> {
    let starts = word.char_indices().map(|(at, _)| at);
    let ends = starts.clone().chain([word.len()]).skip(length);
    starts.zip(ends).map(|(start, end)| &word[start..end])
}

pub(super) fn clipped(word: &str) -> &str {
    &word[..word.floor_char_boundary(LONGEST_TERM)]
}

/// What an index puts before each term. With it, owners have no term in common, so a search never
/// reads past another owner's entries.
pub(crate) fn term_prefix(scope: Key) -> String {
    format!("{scope}x")
}
