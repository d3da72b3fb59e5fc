//! One agent, and the calls that need no chat.

use futures_util::{StreamExt, TryStreamExt, stream};
use js_sys::{Function, Promise, Uint8Array};
use remote_agent::protocol::{ApiError, Endpoint, RawJson};
use remote_agent::{
    AgentInit, Headers, Http, Lookup, RemoteAgent, SessionId, Settings, SnapshotId, Upload,
};
use send_wrapper::SendWrapper;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::chat::ChatHandle;
use crate::convert::{Thrown, argument, object, optional, parse, promise, to_js};
use crate::reader::Reader;
use crate::turn::{TurnHandle, milliseconds, stopped};

/// A client of one agent.
#[wasm_bindgen]
pub struct AgentHandle(RemoteAgent);

#[wasm_bindgen]
impl AgentHandle {
    /// `headers` resolves to pairs of strings, or rejects with an error's status and message.
    #[wasm_bindgen(constructor)]
    pub fn new(
        url: &JsValue,
        get_snapshot_url: &JsValue,
        abort_url: &JsValue,
        headers: Option<Function>,
        fetch: Option<Function>,
        retry_budget_ms: &JsValue,
        cache_bytes: &JsValue,
    ) -> Result<Self, Thrown> {
        let mut http = Http::new(argument::<String>("url", url)?);
        if !get_snapshot_url.is_null_or_undefined() {
            http = http.get_snapshot_url(argument::<String>("getSnapshotUrl", get_snapshot_url)?);
        }
        if !abort_url.is_null_or_undefined() {
            http = http.abort_url(argument::<String>("abortUrl", abort_url)?);
        }
        if let Some(source) = headers {
            http = http.headers_from(move || SendWrapper::new(read_headers(source.clone())));
        }
        if let Some(fetch) = fetch {
            http = http.fetch(fetch);
        }
        let mut settings = Settings::default();
        if !retry_budget_ms.is_null_or_undefined() {
            settings.retry_budget = milliseconds("retryBudgetMs", retry_budget_ms)?;
        }
        if !cache_bytes.is_null_or_undefined() {
            settings.cache_bytes = argument::<u32>("cacheBytes", cache_bytes)? as usize;
        }
        Ok(Self(RemoteAgent::with_settings(http, settings)))
    }

    /// A chat that continues from `init`.
    pub fn chat(&self, init: &JsValue) -> Result<ChatHandle, Thrown> {
        Ok(ChatHandle::new(self.0.chat_from(object::<AgentInit>("init", init)?)))
    }

    /// A chat with its history, or with only its last `turns` turns.
    #[wasm_bindgen(js_name = loadChat)]
    pub fn load_chat(&self, lookup: &JsValue, turns: &JsValue) -> Result<Promise, Thrown> {
        let (agent, lookup) = (self.0.clone(), object::<Lookup>("lookup", lookup)?);
        let turns: Option<u32> = argument("turns", turns)?;
        Ok(promise(async move {
            let chat = match turns {
                Some(turns) => agent.load_chat_end(lookup, turns).await,
                None => agent.load_chat(lookup).await,
            };
            Ok(ChatHandle::new(chat?).into())
        }))
    }

    /// Stops a snapshot's turn.
    pub fn abort(&self, id: &JsValue) -> Result<Promise, Thrown> {
        let (agent, id) = (self.0.clone(), snapshot_id(id)?);
        Ok(promise(async move { stopped(agent.abort(&id).await) }))
    }

    /// Follows a turn from anywhere.
    pub fn attach(&self, id: &JsValue) -> Result<TurnHandle, Thrown> {
        Ok(TurnHandle(self.0.attach(&snapshot_id(id)?)))
    }

    /// What the agent offers.
    pub fn info(&self) -> Promise {
        let agent = self.0.clone();
        promise(async move { Ok(optional(agent.info_as::<RawJson>().await?.as_ref())) })
    }

    /// Deletes a snapshot and all that follows it.
    #[wasm_bindgen(js_name = deleteBranch)]
    pub fn delete_branch(&self, id: &JsValue) -> Result<Promise, Thrown> {
        let (agent, id) = (self.0.clone(), snapshot_id(id)?);
        Ok(promise(async move { Ok(to_js(&agent.delete_branch(&id).await?)) }))
    }

    /// Deletes a session.
    #[wasm_bindgen(js_name = deleteSession)]
    pub fn delete_session(&self, id: &JsValue) -> Result<Promise, Thrown> {
        let (agent, id) = (self.0.clone(), argument::<SessionId>("sessionId", id)?);
        Ok(promise(async move { Ok(to_js(&agent.delete_session(&id).await?)) }))
    }

    /// Imports a `Blob`, and reads the frames of the answer.
    pub fn import(&self, file: JsValue) -> Reader {
        let (agent, file) = (self.0.clone(), Upload::Blob(SendWrapper::new(file.unchecked_into())));
        let frames = stream::once(async move { agent.import_frames(file).await }).try_flatten();
        Reader::new(frames.map(|json| Ok(parse(&json?))))
    }

    /// Resolves to a reader of an export's bytes.
    pub fn export(&self, request: &JsValue) -> Result<Promise, Thrown> {
        let (agent, request) = (self.0.clone(), argument::<RawJson>("request", request)?);
        Ok(promise(async move {
            let pieces = agent.download(Endpoint::Export, &request).await?;
            Ok(Reader::new(pieces.map(|piece| Ok(Uint8Array::from(&*piece?).into()))).into())
        }))
    }

    /// Calls the unary endpoint at `path`, whose result the client has no use for itself and so
    /// does not parse.
    pub fn request(&self, path: &str, data: &JsValue) -> Result<Promise, Thrown> {
        let endpoint = *Endpoint::ALL.iter().find(|it| it.path() == path).unwrap_throw();
        let (agent, data) = (self.0.clone(), argument::<RawJson>("request", data)?);
        Ok(promise(
            async move { Ok(parse(agent.request::<RawJson>(endpoint, &data).await?.get())) },
        ))
    }
}

/// Reads a snapshot's id.
pub fn snapshot_id(id: &JsValue) -> Result<SnapshotId, Thrown> {
    argument("snapshotId", id)
}

async fn read_headers(source: Function) -> Result<Headers, ApiError> {
    let pending: Promise = source.call0(&JsValue::UNDEFINED).unwrap_throw().unchecked_into();
    match JsFuture::from(pending).await {
        Ok(pairs) => Ok(argument("headers", &pairs).unwrap_or_default()),
        Err(error) => Err(argument("headers", &error).unwrap_or_default()),
    }
}
