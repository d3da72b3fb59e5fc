//! One agent, and the calls that need no chat.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use forkline_protocol::{
    AbortResult, AgentInfo, AgentInit, ApiError, Call, CompareRequest, Comparison, Deleted,
    Endpoint, Lookup, RenameRequest, RequestBody, ResponseBody, SearchPage, SearchRequest,
    SessionId, SessionPage, SessionSnapshot, SessionsRequest, Siblings, SnapshotId, SnapshotIds,
    SnapshotStatus, Status, parse_json, to_json,
};
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cache::Cache;
use crate::runtime::{Pending, lock, new_id};
use crate::turn::attach;
use crate::{AgentError, Chat, Reply, Transport, Tree, Turn};

/// Limits of a [`RemoteAgent`].
#[derive(Clone, Debug)]
pub struct Settings {
    /// How long to keep re-attaching to a turn whose connection dropped. 30 seconds by default.
    pub retry_budget: Duration,
    /// How many bytes of snapshots to keep beyond those that chats show. 32 MB by default.
    pub cache_bytes: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { retry_budget: Duration::from_secs(30), cache_bytes: 32 << 20 }
    }
}

/// What the server's replies have shown it to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Server {
    Unknown,
    /// A forkline agent with a store.
    Extended,
    /// Only Genkit's three endpoints.
    Plain,
}

/// A client of one agent. Clones share a connection pool and a cache of snapshots.
#[derive(Clone)]
pub struct RemoteAgent(Arc<Inner>);

struct Inner {
    transport: Box<dyn Transport>,
    retry_budget: Duration,
    server: Mutex<Server>,
    cache: Mutex<Cache>,
}

impl RemoteAgent {
    /// A client of the agent at `url`. For headers, pass an [`Http`](crate::Http) to [`Self::over`].
    #[cfg(any(target_arch = "wasm32", feature = "reqwest"))]
    pub fn new(url: impl Into<String>) -> Self {
        Self::over(crate::Http::new(url))
    }

    /// A client that calls through `transport`.
    pub fn over(transport: impl Transport) -> Self {
        Self::with_settings(transport, Settings::default())
    }

    /// A client that calls through `transport`, with other limits than the default ones.
    pub fn with_settings(transport: impl Transport, settings: Settings) -> Self {
        Self(Arc::new(Inner {
            transport: Box::new(transport),
            retry_budget: settings.retry_budget,
            server: Mutex::new(Server::Unknown),
            cache: Mutex::new(Cache::new(settings.cache_bytes)),
        }))
    }

    /// A new conversation.
    pub fn chat(&self) -> Chat {
        self.chat_from(AgentInit::default())
    }

    /// A chat that continues from a snapshot, a session or a state. It makes no request, so its
    /// history fills in with its first turn.
    pub fn chat_from(&self, init: impl Into<AgentInit>) -> Chat {
        Chat::new(self.clone(), init.into(), None)
    }

    /// A chat at a snapshot, or at a session's head, with its history. It picks up turns that are
    /// still running there, and variants that are still on offer.
    pub async fn load_chat(&self, lookup: impl Into<Lookup>) -> Result<Chat, AgentError> {
        Chat::load(self.clone(), lookup.into(), None).await
    }

    /// Like [`Self::load_chat`], with only the last `turns` turns; see [`Chat::load_earlier`].
    pub async fn load_chat_end(
        &self,
        lookup: impl Into<Lookup>,
        turns: u32,
    ) -> Result<Chat, AgentError> {
        Chat::load(self.clone(), lookup.into(), Some(turns.max(1))).await
    }

    /// A snapshot with its whole state, or `None` if there is no such snapshot.
    pub async fn get_snapshot(
        &self,
        lookup: impl Into<Lookup>,
    ) -> Result<Option<SessionSnapshot>, AgentError> {
        none_if(Status::NotFound, self.request(Endpoint::GetSnapshot, &lookup.into()).await)
    }

    /// Stops a snapshot's turn, also one that is still on its way to the server. Returns the status
    /// that the snapshot had before, or `None` if the id is unknown.
    pub async fn abort(&self, id: &SnapshotId) -> Result<Option<SnapshotStatus>, AgentError> {
        self.stop(id.clone().into()).await
    }

    fn stop(&self, lookup: Lookup) -> Pending<'_, Option<SnapshotStatus>> {
        Box::pin(async move {
            let call = Call { early: true, ..Endpoint::Abort.into() };
            let result = self.request::<Option<AbortResult>>(call, &lookup).await;
            Ok(none_if(Status::NotFound, result)?.flatten().and_then(|result| result.status))
        })
    }

    /// Follows a turn from anywhere: all that it has streamed so far, then the rest.
    pub fn attach(&self, id: &SnapshotId) -> Turn {
        let turn = Turn::named(self, id.clone());
        attach(self, vec![turn.clone()]);
        turn
    }

    /// What the agent offers, or `None` if it has only Genkit's endpoints.
    pub async fn info(&self) -> Result<Option<AgentInfo>, AgentError> {
        self.info_as().await
    }

    /// Like [`Self::info`]. With `RawJson` as `T`, the result stays JSON.
    pub async fn info_as<T: DeserializeOwned>(&self) -> Result<Option<T>, AgentError> {
        loop {
            let error =
                match none_if(Status::Unimplemented, self.request(Endpoint::Info, &()).await) {
                    Err(error) if error.status == Status::Unavailable && !self.is_extended() => {
                        error
                    }
                    result => return result,
                };
            // A browser reports another origin's missing route as a failed fetch. If a route that
            // every server has does answer, the server is up.
            let probe = to_json(&RequestBody { data: &Lookup::from(new_id()) });
            match self.answer(Endpoint::GetSnapshot.into(), probe).await {
                Err(probe) if probe.status == Status::Unavailable => return Err(error),
                _ if !self.is_extended() => return Ok(None),
                _ => {}
            }
        }
    }

    /// The shape of a session.
    pub async fn tree(&self, session: &SessionId) -> Result<Tree, AgentError> {
        self.request(Endpoint::Tree, &Lookup::from(session.clone())).await.map(Tree::new)
    }

    /// The variants and edits of each of `ids`, in the same order.
    pub async fn siblings(&self, ids: &[SnapshotId]) -> Result<Vec<Siblings>, AgentError> {
        self.request(Endpoint::Siblings, &SnapshotIds { snapshot_ids: ids.to_vec() }).await
    }

    /// A page of sessions, the most recently active first.
    pub async fn sessions(&self, page: SessionsRequest) -> Result<SessionPage, AgentError> {
        self.request(Endpoint::Sessions, &page).await
    }

    /// A page of the questions and replies, on any branch, that have every word of a query.
    pub async fn search(&self, query: impl Into<SearchRequest>) -> Result<SearchPage, AgentError> {
        self.request(Endpoint::Search, &query.into()).await
    }

    /// Gives a session a title.
    pub async fn rename_session(&self, session: &SessionId, title: &str) -> Result<(), AgentError> {
        let request = RenameRequest { session_id: session.clone(), title: title.to_owned() };
        self.request(Endpoint::RenameSession, &request).await
    }

    /// How two snapshots of one session differ.
    pub async fn compare(&self, a: &SnapshotId, b: &SnapshotId) -> Result<Comparison, AgentError> {
        self.request(Endpoint::Compare, &CompareRequest { a: a.clone(), b: b.clone() }).await
    }

    /// Deletes a snapshot and all that follows it. Chats that stood there move up to what is left.
    pub async fn delete_branch(&self, id: &SnapshotId) -> Result<Deleted, AgentError> {
        self.delete(Endpoint::DeleteBranch, id.clone().into()).await
    }

    /// Deletes a session.
    pub async fn delete_session(&self, session: &SessionId) -> Result<Deleted, AgentError> {
        self.delete(Endpoint::DeleteSession, session.clone().into()).await
    }

    async fn delete(&self, endpoint: Endpoint, lookup: Lookup) -> Result<Deleted, AgentError> {
        let deleted: Deleted = self.request(endpoint, &lookup).await?;
        let chats = self.cache().live_chats();
        self.cache().forget(&deleted.snapshot_ids);
        for chat in chats {
            chat.leave(&deleted).await;
        }
        Ok(deleted)
    }

    /// Calls a unary endpoint with `data`. With `RawJson` as `T`, the result stays JSON.
    pub async fn request<T: DeserializeOwned>(
        &self,
        call: impl Into<Call>,
        data: &(impl Serialize + Sync),
    ) -> Result<T, AgentError> {
        let body = self.answer(call.into(), to_json(&RequestBody { data })).await?;
        let parsed = parse_json::<ResponseBody<T>>(&body);
        parsed.map(|body| body.result).map_err(unreadable)
    }

    fn answer(&self, call: Call, body: String) -> Pending<'_, String> {
        Box::pin(async move {
            String::from_utf8(self.call(call, body).await?.bytes().await?).map_err(unreadable)
        })
    }

    /// Makes a call, learns from the reply what the server is, and turns a rejection into an error.
    pub(crate) async fn call(&self, call: Call, body: String) -> Result<Reply, AgentError> {
        self.exchange(call.endpoint, self.transport().call(call, body)).await
    }

    pub(crate) fn transport(&self) -> &dyn Transport {
        &*self.0.transport
    }

    /// `sending` is not started if the server is known to lack the endpoint.
    pub(crate) async fn exchange(
        &self,
        endpoint: Endpoint,
        sending: BoxFuture<'_, Result<Reply, ApiError>>,
    ) -> Result<Reply, AgentError> {
        let check_support = |server: Server| match server {
            Server::Plain if !endpoint.is_genkit() => Err(AgentError::unimplemented(&format!(
                "'{}'",
                endpoint.path().get(1..).unwrap_or_default()
            ))),
            _ => Ok(()),
        };
        check_support(self.server())?;
        let reply = sending.await?;
        check_support(self.learn(endpoint, &reply))?;
        match reply.code {
            200 => Ok(reply),
            code => {
                let body = reply.bytes().await?;
                Err(ApiError::from_http(code, &String::from_utf8_lossy(&body)).into())
            }
        }
    }

    fn learn(&self, endpoint: Endpoint, reply: &Reply) -> Server {
        let lacks_endpoint = !endpoint.is_genkit() && matches!(reply.code, 400 | 404 | 405 | 501);
        let mut server = lock(&self.0.server);
        if reply.extended {
            *server = Server::Extended;
        } else if *server == Server::Unknown && (reply.code == 200 || lacks_endpoint) {
            *server = Server::Plain;
        }
        *server
    }

    pub(crate) fn server(&self) -> Server {
        *lock(&self.0.server)
    }

    pub(crate) fn is_extended(&self) -> bool {
        self.server() == Server::Extended
    }

    pub(crate) fn retry_budget(&self) -> Duration {
        self.0.retry_budget
    }

    pub(crate) fn cache(&self) -> MutexGuard<'_, Cache> {
        lock(&self.0.cache)
    }
}

impl fmt::Debug for RemoteAgent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("RemoteAgent").finish_non_exhaustive()
    }
}

pub(crate) fn none_if<T>(
    status: Status,
    result: Result<T, AgentError>,
) -> Result<Option<T>, AgentError> {
    match result {
        Err(error) if error.status == status => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) fn unreadable(cause: impl fmt::Display) -> AgentError {
    AgentError::new(Status::Internal, format!("the server sent an unreadable result: {cause}"))
}
