//! Full-text search. A database's index only names candidates; whether one matches, its rank and
//! its snippet come from its text, so that both databases answer alike.

mod entry;
mod fold;
mod query;
mod snippet;

use forkline_protocol::{MAX_QUERY_CHARS, Role, SearchHit, SearchPage, SearchRequest};

pub(crate) use self::entry::{EntryRow, SearchRows, Source, Term, term_prefix};
use self::fold::fold;
use self::query::Query;
use self::snippet::snippet;
use crate::backend::{Key, Result, Rows};
use crate::content::rfc3339;
use crate::{Scope, Store, StoreError};

const DEFAULT_PAGE: u32 = 20;
const LARGEST_PAGE: u32 = 100;

/// How many candidates are ranked together, the newest first. It bounds the cost of a common word.
const GROUP: u32 = 500;

/// A score and an entry. Hits of one group come by falling rank.
type Rank = (u32, Key);

/// A hit's place among all hits: its group, by the keys at its ends, and its rank there.
#[derive(Clone, Copy)]
struct Place {
    newest: Key,
    oldest: Key,
    rank: Rank,
}

impl Store {
    /// A page of the scope's questions and replies that have every word of the query.
    pub async fn search(&self, scope: &Scope, request: SearchRequest) -> Result<SearchPage> {
        if request.query.chars().nth(MAX_QUERY_CHARS).is_some() {
            let message = format!("a query has at most {MAX_QUERY_CHARS} characters");
            return Err(StoreError::Invalid(message));
        }
        let limit = request.limit.unwrap_or(DEFAULT_PAGE).clamp(1, LARGEST_PAGE) as usize;
        let after = request.after.as_deref().map(Place::parse).transpose()?;
        let query = Query::new(&request.query, request.prefix);
        if query.terms.is_empty() {
            return Ok(SearchPage::default());
        }
        self.settle_lapsed().await;
        let Some(scope) = self.catch_up(scope.clone()).await? else {
            return Ok(SearchPage::default());
        };
        self.read(move |rows: &mut dyn Rows| {
            let mut places = find(rows, scope, &query, after, limit + 1)?;
            let next = (places.len() > limit).then(|| places[limit - 1].cursor());
            places.truncate(limit);
            Ok(SearchPage { hits: describe(rows, &query, &places)?, next })
        })
        .await
    }

    /// Indexes the backlog, and returns the scope's key. On a full disk the search reads it instead.
    async fn catch_up(&self, scope: Scope) -> Result<Option<Key>> {
        let look = move |rows: &mut dyn Rows| {
            let key = rows.scope(&scope)?;
            Ok((key, key.map_or(Ok(false), |key| rows.has_backlog(key))?))
        };
        let (key, has_backlog) = self.read(look).await?;
        if has_backlog
            && let Err(error) = self.write(|rows: &mut dyn Rows| rows.index_backlog()).await
        {
            tracing::warn!(%error, "could not index the latest turns");
        }
        Ok(key)
    }
}

/// The first `count` hits past `after`.
fn find(
    rows: &mut dyn Rows,
    scope: Key,
    query: &Query,
    mut after: Option<Place>,
    count: usize,
) -> Result<Vec<Place>> {
    let mut places = Vec::new();
    let mut from = after.map_or(Key::MAX, |place| place.newest);
    loop {
        let mut keys = rows.candidates(scope, &query.terms, from, GROUP)?;
        let is_last = keys.len() < GROUP as usize;
        let (Some(&newest), Some(&oldest)) = (keys.first(), keys.last()) else { return Ok(places) };
        // A group keeps its ends, so that no hit is skipped or repeated if others are deleted.
        let resumed = after.take();
        let oldest = resumed.map_or(oldest, |place| place.oldest.max(oldest));
        let has_older = keys.last().is_some_and(|last| *last < oldest);
        keys.retain(|key| *key >= oldest);

        let mut ranks: Vec<Rank> = Vec::new();
        rows.visit_entries(&keys, &mut |entry| {
            let score = (entry.scope == scope).then(|| query.score(&fold(&entry.text())));
            ranks.extend(score.flatten().map(|score| (score, entry.key)));
        })?;
        ranks.retain(|rank| resumed.is_none_or(|place| *rank < place.rank));
        ranks.sort_unstable();
        let group = ranks.into_iter().rev().map(|rank| Place { newest, oldest, rank });
        places.extend(group.take(count - places.len()));
        if places.len() == count || (is_last && !has_older) {
            return Ok(places);
        }
        from = oldest - 1;
    }
}

fn describe(rows: &mut dyn Rows, query: &Query, places: &[Place]) -> Result<Vec<SearchHit>> {
    let keys: Vec<Key> = places.iter().map(|place| place.rank.1).collect();
    let mut found = Vec::new();
    rows.visit_entries(&keys, &mut |entry| {
        found.push((entry.key, entry.source, snippet(&entry.text(), query)));
    })?;
    found.sort_by_key(|(key, ..)| keys.iter().position(|it| it == key));
    let mut hits = Vec::new();
    for (_, source, snippet) in found {
        let (role, row) = match source {
            Source::Input(key) => (Role::User, rows.snapshot_of_input(key)?),
            Source::Output(key) => (Role::Model, rows.snapshot(key)?),
        };
        let Some(row) = row else { continue };
        let below = if row.hidden { rows.shown_below(row.key)? } else { None };
        let session = rows.session(row.session)?;
        hits.push(SearchHit {
            session_id: session.id,
            title: session.title,
            hidden_id: row.hidden.then(|| row.id.clone()),
            snapshot_id: below.map_or(row.id, |shown| shown.id),
            role,
            created_at: rfc3339(row.created_at),
            snippet,
        });
    }
    Ok(hits)
}

impl Place {
    fn cursor(self) -> String {
        format!("{}.{}.{}.{}", self.newest, self.oldest, self.rank.0, self.rank.1)
    }

    fn parse(cursor: &str) -> Result<Self> {
        let numbers: Option<Vec<Key>> = cursor.splitn(4, '.').map(|it| it.parse().ok()).collect();
        if let Some(&[newest, oldest, score, key]) = numbers.as_deref()
            && let Ok(score) = score.try_into()
            && (1..=newest).contains(&oldest)
        {
            return Ok(Self { newest, oldest, rank: (score, key) });
        }
        Err(StoreError::Invalid("'after' is not the 'next' of an earlier page".into()))
    }
}
