//! Answers the protocol's calls, whatever carried them.

mod attach;
mod compare;
mod fan;
mod frames;
mod input;
mod replay;
mod snapshot;
mod transfer;
mod turn;

use bytes::Bytes;
use forkline_protocol::{
    AgentInfo, ApiError, Call, Deleted, Endpoint, Lookup, RequestBody, ResponseBody, to_json,
};
use forkline_store::{Owner, Scope};
use futures_util::stream::BoxStream;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Agent;
use crate::transfer::{ReadLimits, Source};
use crate::turn::Stop;

/// An agent's answer to a call.
pub enum Answer {
    /// An HTTP status code, and a body of JSON.
    Json(u16, Bytes),
    /// A large body of JSON in pieces, to be sent one after another under HTTP status 200.
    Pieces(Vec<Bytes>),
    /// A stream of frames, under HTTP status 200. It always ends with a result or an error.
    Frames(BoxStream<'static, Bytes>),
    /// A file of this content type, under HTTP status 200. An error must cut the connection.
    File(&'static str, BoxStream<'static, Result<Bytes, ApiError>>),
}

impl Answer {
    fn result(result: impl Serialize) -> Self {
        Self::Json(200, to_json(&ResponseBody { result }).into())
    }
}

impl From<ApiError> for Answer {
    fn from(error: ApiError) -> Self {
        Self::Json(error.status.http_code(), to_json(&error).into())
    }
}

impl Agent {
    /// Answers one call by `owner`, whose request has this `body`.
    ///
    /// Dropping the future or its frames stops a turn that was neither named nor detached, since
    /// that is how Genkit's client stops one. Every other turn runs on.
    pub async fn handle(&self, owner: Owner, call: Call, body: &[u8]) -> Answer {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        self.dispatch(&self.scope(owner), call, body).await.unwrap_or_else(Answer::from)
    }

    async fn dispatch(&self, scope: &Scope, call: Call, body: &[u8]) -> Result<Answer, ApiError> {
        if !call.endpoint.is_genkit() {
            self.store_for_extensions()?;
        }
        let store = || self.store();
        Ok(match call.endpoint {
            Endpoint::Turn => self.turn(scope, call, body).await?,
            Endpoint::Info => {
                Answer::result(AgentInfo { name: self.name().into(), models: self.0.models.info() })
            }
            Endpoint::GetSnapshot => snapshot::get(store()?, scope, data(body)?).await?,
            Endpoint::Abort => Answer::result(self.abort(scope, data(body)?, call.early).await?),
            Endpoint::Fan => self.fan(scope, data(body)?).await?,
            Endpoint::Attach => self.attach(scope, data(body)?).await?,
            Endpoint::Replay => self.replay(scope, data(body)?).await?,
            Endpoint::Pick => Answer::result(store()?.pick(scope, data(body)?).await?),
            Endpoint::History => Answer::result(store()?.history(scope, data(body)?).await?),
            Endpoint::Tree => {
                let id = required(data::<Lookup>(body)?.session_id, "sessionId")?;
                Answer::result(store()?.tree(scope, &id).await?)
            }
            Endpoint::Siblings => {
                let forkline_protocol::SnapshotIds { snapshot_ids } = data(body)?;
                Answer::result(store()?.siblings(scope, snapshot_ids).await?)
            }
            Endpoint::Compare => {
                Answer::result(compare::compare(store()?, scope, data(body)?).await?)
            }
            Endpoint::Sessions => {
                let request = data::<Option<_>>(body)?.unwrap_or_default();
                Answer::result(store()?.sessions(scope, request).await?)
            }
            Endpoint::Search => Answer::result(store()?.search(scope, data(body)?).await?),
            Endpoint::RenameSession => {
                Answer::result(store()?.rename_session(scope, data(body)?).await?)
            }
            Endpoint::Share => {
                let id = required(data::<Lookup>(body)?.snapshot_id, "snapshotId")?;
                Answer::result(store()?.share(scope, &id).await?)
            }
            Endpoint::Shares => Answer::result(store()?.shares(scope).await?),
            Endpoint::Unshare => Answer::result(store()?.unshare(scope, &token(body)?).await?),
            Endpoint::GetShared => {
                Answer::result(store()?.shared(&scope.agent, &token(body)?).await?)
            }
            Endpoint::CopyShared => {
                Answer::result(store()?.copy_shared(scope, &token(body)?).await?)
            }
            Endpoint::Import => {
                let (owner, file) = (scope.owner.clone(), Source::Bytes(body.to_vec().into()));
                self.handle_import(owner, call.stream, file, ReadLimits::default()).await
            }
            Endpoint::Export => transfer::export(store()?, scope, data(body)?).await?,
            Endpoint::DeleteBranch => {
                let id = required(data::<Lookup>(body)?.snapshot_id, "snapshotId")?;
                self.stop_deleted(scope, store()?.delete_branch(scope, &id).await?)
            }
            Endpoint::DeleteSession => {
                let id = required(data::<Lookup>(body)?.session_id, "sessionId")?;
                self.stop_deleted(scope, store()?.delete_session(scope, &id).await?)
            }
        })
    }

    /// A turn that this misses, on another node, is told by the store.
    fn stop_deleted(&self, scope: &Scope, deleted: Deleted) -> Answer {
        let running = deleted.snapshot_ids.iter().filter_map(|id| self.0.running.find(scope, id));
        running.for_each(|live| live.stop(Stop::Requested));
        Answer::result(deleted)
    }
}

fn required<T>(field: Option<T>, name: &str) -> Result<T, ApiError> {
    field.ok_or_else(|| ApiError::invalid(format!("the request needs a '{name}'")))
}

fn token(body: &[u8]) -> Result<String, ApiError> {
    data(body).map(|forkline_protocol::ShareToken { token }| token)
}

fn data<T: DeserializeOwned>(body: &[u8]) -> Result<T, ApiError> {
    parse::<RequestBody<T>>(body)?.map(|body| body.data)
}

/// The outer error is a body that is not JSON, and the inner one is JSON of the wrong shape.
fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<Result<T, ApiError>, ApiError> {
    match serde_json::from_slice(body) {
        Ok(value) if body.trim_ascii_start().starts_with(b"{") => Ok(Ok(value)),
        Ok(_) => Ok(Err(ApiError::invalid("the request body must be a JSON object"))),
        Err(cause) if cause.is_data() => {
            // Tracking the path costs time, so only a request that has failed pays for it.
            let mut json = serde_json::Deserializer::from_slice(body);
            let located = serde_path_to_error::deserialize::<_, T>(&mut json).err();
            let cause = located.map_or(cause.to_string(), |located| located.to_string());
            Ok(Err(ApiError::invalid(format!("invalid request: {cause}"))))
        }
        Err(cause) => {
            Err(ApiError::invalid(format!("the request body is not valid JSON: {cause}")))
        }
    }
}
