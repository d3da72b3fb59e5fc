//! Listing and renaming sessions.

use std::collections::HashMap;

use forkline_protocol::{RenameRequest, SessionPage, SessionSummary, SessionsRequest};

use crate::backend::{Key, NodeRow, Result, Rows, SessionRow, Time};
use crate::content::rfc3339;
use crate::{Scope, Store, StoreError};

const DEFAULT_PAGE: u32 = 50;
const LARGEST_PAGE: u32 = 1000;
pub(crate) const MAX_TITLE_CHARS: usize = 500;

impl Store {
    /// A page of sessions, the most recently active first.
    pub async fn sessions(&self, scope: &Scope, request: SessionsRequest) -> Result<SessionPage> {
        let limit = request.limit.unwrap_or(DEFAULT_PAGE).clamp(1, LARGEST_PAGE);
        let before = request.after.as_deref().map_or(Ok((Time::MAX, Key::MAX)), parse_cursor)?;
        let scope = scope.clone();
        self.read(move |rows: &mut dyn Rows| {
            let Some(scope) = rows.scope(&scope)? else { return Ok(SessionPage::default()) };
            let mut stored = match &request.session_id {
                Some(id) => Vec::from_iter(rows.session_by_id(scope, id)?),
                None => rows.sessions(scope, before, limit + 1)?,
            };
            let has_more = stored.len() > limit as usize;
            stored.truncate(limit as usize);
            let last = stored.last().filter(|_| has_more);
            let next = last.map(|last| format!("{}.{}", last.updated_at, last.key));
            Ok(SessionPage { sessions: summaries(rows, stored)?, next })
        })
        .await
    }

    /// Gives a session a title.
    pub async fn rename_session(&self, scope: &Scope, request: RenameRequest) -> Result<()> {
        let title = request.title.trim().to_owned();
        if !(1..=MAX_TITLE_CHARS).contains(&title.chars().count()) {
            return Err(StoreError::Invalid(format!(
                "a title has 1 to {MAX_TITLE_CHARS} characters"
            )));
        }
        let scope = scope.clone();
        // The old title may be the very text that its owner wants gone.
        self.erase(move |rows: &mut dyn Rows| {
            let session = scope.session(rows, &request.session_id)?;
            rows.update_session(&SessionRow { title, renamed: true, ..session })
        })
        .await
    }
}

/// The title of a session that nobody has named: the first words on its oldest branch.
/// `None` if the session has no snapshots.
pub(crate) fn opening(rows: &mut dyn Rows, session: Key) -> Result<Option<String>> {
    let mut parent = None;
    let order = |node: &NodeRow| node.row.order;
    // An imported system prompt is a root of its own, with no words to show.
    while let Some(node) = rows.child_nodes(session, parent)?.into_iter().min_by_key(order) {
        if let Some(words) = [node.question, node.preview].into_iter().find(|it| !it.is_empty()) {
            return Ok(Some(words));
        }
        parent = Some(node.row.key);
    }
    Ok(parent.is_some().then(String::new))
}

fn parse_cursor(cursor: &str) -> Result<(Time, Key)> {
    let parsed =
        cursor.split_once('.').and_then(|(time, key)| time.parse().ok().zip(key.parse().ok()));
    parsed.ok_or_else(|| StoreError::Invalid("'after' is not the 'next' of an earlier page".into()))
}

fn summaries(rows: &mut dyn Rows, sessions: Vec<SessionRow>) -> Result<Vec<SessionSummary>> {
    let heads = rows.snapshots(&Vec::from_iter(sessions.iter().map(|session| session.head)))?;
    let mut heads: HashMap<_, _> = heads.into_iter().map(|head| (head.key, head.id)).collect();
    let summary = |session: SessionRow| SessionSummary {
        head: heads.remove(&session.head).unwrap_or_default(),
        session_id: session.id,
        title: session.title,
        created_at: rfc3339(session.created_at),
        updated_at: rfc3339(session.updated_at),
    };
    Ok(sessions.into_iter().map(summary).collect())
}
