//! Searching an owner's conversations.

use serde::{Deserialize, Serialize};

use crate::tolerant::is_default;
use crate::{Role, SessionId, SnapshotId};

/// The most characters that a query may have.
pub const MAX_QUERY_CHARS: usize = 500;

/// Asks for a page of the questions and replies that have every word of a query.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct SearchRequest {
    /// The words, in at most 500 characters. Quotes and operators have no special meaning.
    pub query: String,
    /// Whether the last word may be the start of a longer one, as it is while someone types.
    #[serde(default, skip_serializing_if = "is_default")]
    #[cfg_attr(feature = "ts", ts(as = "Option<_>", optional))]
    pub prefix: bool,
    /// The `next` of the page before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// The most hits to return: 20 unless set, and at most 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
}

impl From<&str> for SearchRequest {
    fn from(query: &str) -> Self {
        Self { query: query.into(), ..Self::default() }
    }
}

/// A page of hits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct SearchPage {
    /// The hits, the best first.
    pub hits: Vec<SearchHit>,
    /// Pass it as `after`, with the same query, for the next page. Absent on the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

/// A question or a reply that a search found.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct SearchHit {
    /// Its session.
    pub session_id: SessionId,
    /// The session's title.
    pub title: String,
    /// The snapshot that has it, or if the chain limit hides that one, the first shown below it.
    pub snapshot_id: SnapshotId,
    /// The snapshot that has it, if the chain limit hides that one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hidden_id: Option<SnapshotId>,
    /// `user` for a question, and `model` for a reply.
    pub role: Role,
    /// When its turn began, in RFC 3339.
    pub created_at: String,
    /// The text around the words that were found, on one line.
    pub snippet: Vec<SnippetSpan>,
}

/// A run of a snippet's text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct SnippetSpan {
    /// Plain text, never HTML.
    pub text: String,
    /// Whether the query matched it.
    pub marked: bool,
}
