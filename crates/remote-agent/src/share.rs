//! Sharing a history, and reading one that was shared.

use forkline_protocol::{Endpoint, Lookup, Share, ShareToken, SharedHistory, SnapshotId};

use crate::{AgentError, Chat, RemoteAgent};

impl RemoteAgent {
    /// Makes a token with which anyone can read this snapshot's history, and nothing else.
    pub async fn share(&self, id: &SnapshotId) -> Result<Share, AgentError> {
        self.request(Endpoint::Share, &Lookup::from(id.clone())).await
    }

    /// The caller's shares, newest first.
    pub async fn shares(&self) -> Result<Vec<Share>, AgentError> {
        self.request(Endpoint::Shares, &()).await
    }

    /// Revokes one of the caller's shares.
    pub async fn unshare(&self, token: &str) -> Result<(), AgentError> {
        self.request(Endpoint::Unshare, &ShareToken { token: token.into() }).await
    }

    /// What a token shows. It needs no sign-in.
    pub async fn get_shared(&self, token: &str) -> Result<SharedHistory, AgentError> {
        self.request(Endpoint::GetShared, &ShareToken { token: token.into() }).await
    }

    /// Copies what a token shows into a new session of the caller's, and opens a chat at its end.
    pub async fn continue_shared(&self, token: &str) -> Result<Chat, AgentError> {
        let request = ShareToken { token: token.into() };
        self.load_chat(self.request::<Lookup>(Endpoint::CopyShared, &request).await?).await
    }
}
