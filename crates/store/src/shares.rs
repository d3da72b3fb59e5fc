//! Shares: the only reads that cross owners.

use std::sync::Arc;

use forkline_protocol::{
    Base, FinishReason, Lookup, Origin, Provenance, Role, Share, SharedHistory, SnapshotId,
    SnapshotStatus,
};
use uuid::Uuid;

use crate::backend::{OutputRow, Result, Rows, ShareRow};
use crate::content::rfc3339;
use crate::{Input, NewFan, NewTurn, Output, Scope, Store, StoreError};

/// So that an owner's list of shares is always whole, and each can be found and revoked.
const MAX_SHARES: usize = 10_000;

impl Store {
    /// Makes a new token for a settled snapshot's history.
    pub async fn share(&self, scope: &Scope, id: &SnapshotId) -> Result<Share> {
        self.settle_lapsed().await;
        let (scope, id, created_at) = (scope.clone(), id.clone(), self.now());
        self.write(move |rows: &mut dyn Rows| {
            let scope_key = scope.key_or_insert(rows)?;
            let snapshot = scope.snapshot(rows, &id)?;
            // Its owner has not yet seen all that the token would show.
            if snapshot.status == SnapshotStatus::Pending {
                let message =
                    format!("snapshot '{id}' is still running; share it when it has ended");
                return Err(StoreError::Invalid(message));
            }
            if rows.count_shares(scope_key)? >= MAX_SHARES as i64 {
                let message = format!("you have {MAX_SHARES} shares; revoke some first");
                return Err(StoreError::Invalid(message));
            }
            let token = Uuid::new_v4().simple().to_string();
            let share = ShareRow { token, scope: scope_key, snapshot: snapshot.key, created_at };
            rows.insert_share(&share)?;
            describe(rows, share)
        })
        .await
    }

    /// The scope's shares, newest first.
    pub async fn shares(&self, scope: &Scope) -> Result<Vec<Share>> {
        let scope = scope.clone();
        self.read(move |rows: &mut dyn Rows| {
            let shares = rows.scope(&scope)?.map_or(Ok(Vec::new()), |scope| rows.shares(scope))?;
            shares.into_iter().map(|share| describe(rows, share)).collect()
        })
        .await
    }

    /// Revokes one of the scope's own shares.
    pub async fn unshare(&self, scope: &Scope, token: &str) -> Result<()> {
        let (scope, token) = (scope.clone(), token.to_owned());
        self.write(move |rows: &mut dyn Rows| {
            let scope_key = rows.scope(&scope)?;
            let share = find(rows, &scope.agent, &token)?;
            if Some(share.scope) != scope_key {
                return Err(StoreError::ShareNotFound);
            }
            rows.delete_share(&token)
        })
        .await
    }

    /// What `token` shows of a conversation with `agent`, to anyone.
    pub async fn shared(&self, agent: &Arc<str>, token: &str) -> Result<SharedHistory> {
        let (agent, token) = (agent.clone(), token.to_owned());
        let snapshot = self.read(move |rows: &mut dyn Rows| {
            let share = find(rows, &agent, &token)?;
            rows.snapshot(share.snapshot)?.ok_or(StoreError::ShareNotFound)
        });
        let snapshot = snapshot.await?;
        let conversation = async { self.conversation(&self.content(&snapshot).await?).await };
        match conversation.await {
            Ok(it) => {
                Ok(SharedHistory { messages: it.messages, artifacts: it.side.artifacts.clone() })
            }
            // These errors name snapshots, and a reader is told no id.
            Err(StoreError::NotFound(_)) => Err(StoreError::ShareNotFound),
            Err(error @ StoreError::Damaged(..)) => {
                tracing::error!(%error);
                Err(StoreError::Unavailable("a record of the shared history is damaged".into()))
            }
            Err(error) => Err(error),
        }
    }

    /// Copies what `token` shows into a new session of `scope`, and names its last snapshot.
    pub async fn copy_shared(&self, scope: &Scope, token: &str) -> Result<Lookup> {
        let turns = split_into_turns(self.shared(&scope.agent, token).await?);
        let (mut base, mut steps, mut last_id) = (Base::Root, Vec::new(), None);
        for (input, output) in turns {
            let id = SnapshotId::from(Uuid::new_v4().to_string());
            let base = std::mem::replace(&mut base, Base::After(id.clone()));
            let provenance = output.provenance.clone();
            let turn = NewTurn { id: id.clone(), base, request: String::new(), provenance };
            let plan = self.plan(scope, &NewFan { input, session_id: None, turns: vec![turn] }).0;
            steps.push((plan, OutputRow::of(&output).0));
            last_id = Some(id);
        }
        let now = self.now();
        self.write(move |rows: &mut dyn Rows| {
            for (plan, output) in steps {
                for written in plan.write(rows)?.into_iter().flatten() {
                    rows.settle_snapshot(written.row.key, &output, now)?;
                }
            }
            Ok(Lookup { snapshot_id: last_id, session_id: None })
        })
        .await
    }
}

pub(crate) fn is_token(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn find(rows: &mut dyn Rows, agent: &str, token: &str) -> Result<ShareRow> {
    let share = if is_token(token) { rows.share(agent, token)? } else { None };
    share.ok_or(StoreError::ShareNotFound)
}

fn describe(rows: &mut dyn Rows, share: ShareRow) -> Result<Share> {
    let snapshot = rows.snapshot(share.snapshot)?.ok_or(StoreError::ShareNotFound)?;
    let session = rows.session(snapshot.session)?;
    Ok(Share {
        token: share.token,
        snapshot_id: snapshot.id,
        session_id: session.id,
        title: session.title,
        created_at: rfc3339(share.created_at),
    })
}

/// A turn for each question, so that the copy can be forked anywhere. There is always one.
fn split_into_turns(history: SharedHistory) -> Vec<(Input, Output)> {
    let copied = Output {
        finish_reason: Some(FinishReason::Stop),
        provenance: Provenance { origin: Origin::Copy, ..Provenance::default() },
        ..Output::default()
    };
    let (mut turns, mut turn) = (Vec::new(), (Input::default(), copied.clone()));
    for (position, message) in history.messages.into_iter().enumerate() {
        if message.role() != Role::User {
            turn.1.replies.push(message);
            continue;
        }
        let next = (Input { message: Some(message), resume: None }, copied.clone());
        let before = std::mem::replace(&mut turn, next);
        turns.extend((position > 0).then_some(before));
    }
    turn.1.artifacts = history.artifacts;
    turns.push(turn);
    turns
}
