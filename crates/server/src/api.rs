//! The routes of an agent.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::any;
use forkline_agent::Agent;
use forkline_protocol::{ApiError, Endpoint, Status};
use forkline_store::Owner;
use parking_lot::Mutex;

use crate::body::Uploads;
use crate::metrics::{Requests, endpoint_name};
use crate::quota::{Account, Quota, Usage};
use crate::response::{self, Refusal};
use crate::transfers::{self, Transfers};
use crate::{Auth, Limits, Origin, access, body, request};

/// How agents are served. By default: to one owner, under a loopback name, and to no other site.
///
/// Its clones and all of its routers count against the same limits.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Api {
    auth: Auth,
    allowed_origins: Vec<Origin>,
    proxies: usize,
    pub(crate) limits: Limits,
    usage: Arc<Mutex<Usage>>,
    uploads: Arc<Uploads>,
    transfers: Transfers,
    pub(crate) requests: Arc<Mutex<Requests>>,
}

impl Api {
    /// Finds each request's owner by `auth`. Unless that is the default, any `Host` is answered.
    pub fn auth(self, auth: Auth) -> Self {
        Self { auth, ..self }
    }

    /// Lets pages from `origin`, such as a development server, call the agents.
    pub fn allow_origin(mut self, origin: Origin) -> Self {
        self.allowed_origins.push(origin);
        self
    }

    /// Replaces the default limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Says that every request has passed this many proxies, each adding to `X-Forwarded-For`.
    pub fn behind_proxies(self, proxies: usize) -> Self {
        Self { proxies, ..self }
    }

    /// The agent's endpoints, to be nested under its URL.
    pub fn router<S: Clone + Send + Sync + 'static>(&self, agent: Agent) -> Router<S> {
        let served = Arc::new((self.clone(), agent));
        Endpoint::ALL.iter().fold(Router::new(), |router, &endpoint| {
            let served = served.clone();
            let handler = move |request: Request| async move {
                let (api, agent) = &*served;
                let began = Instant::now();
                let response = api.respond(agent, endpoint, request).await;
                api.record(agent, endpoint, response.status(), began);
                response
            };
            router
                .route(if endpoint == Endpoint::Turn { "/" } else { endpoint.path() }, any(handler))
        })
    }

    /// Puts the same `Host` and `Origin` checks before other routes, such as an app's files. They
    /// need no sign-in. A page among them gives a visitor their cookie.
    pub fn guard<S: Clone + Send + Sync + 'static>(&self, router: Router<S>) -> Router<S> {
        let api = Arc::new(self.clone());
        router.layer(middleware::from_fn(move |request: Request, next: Next| {
            let (head, body) = request.into_parts();
            let cookie = api.check_access(&head).map(|_| api.auth.page_cookie(&head));
            async move {
                let cookie = match cookie {
                    Ok(cookie) => cookie,
                    Err(error) => return response::refusal(error.into()),
                };
                let response = next.run(Request::from_parts(head, body)).await;
                // Other files stay fit for a shared cache.
                let kind = response.headers().get(CONTENT_TYPE);
                let is_page = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
                response::with_cookie(response, cookie.filter(|_| is_page))
            }
        }))
    }

    fn check_access(&self, head: &Parts) -> Result<Option<HeaderValue>, ApiError> {
        access::check(head, &self.allowed_origins, self.auth.is_local())
    }

    async fn respond(&self, agent: &Agent, endpoint: Endpoint, request: Request) -> Response {
        let (head, mut body) = request.into_parts();
        let origin = match self.check_access(&head) {
            Ok(origin) => origin,
            Err(error) => return response::refusal(error.into()),
        };
        let response = self.answer(agent, endpoint, &head, &mut body).await.unwrap_or_else(|it| {
            body::discard(body);
            response::refusal(it)
        });
        response::labelled(response, agent.has_store(), origin)
    }

    async fn answer(
        &self,
        agent: &Agent,
        endpoint: Endpoint,
        head: &Parts,
        body: &mut Body,
    ) -> Result<Response, Refusal> {
        match head.method {
            Method::POST => {}
            Method::OPTIONS => return Ok(response::preflight(head)),
            _ => {
                let error = ApiError::new(Status::InvalidArgument, "every endpoint takes a POST");
                return Err(Refusal(StatusCode::METHOD_NOT_ALLOWED, error));
            }
        }
        let (owner, cookie) = match endpoint.is_public() {
            true => (Owner::new(""), None),
            false => self.auth.owner(head, endpoint).await?,
        };
        let mut call = request::call(endpoint, head);
        let quota = self.quota(endpoint, head, &owner);
        match quota.as_ref().map(Quota::take_request) {
            // A stop always goes through. Over the rate, it only cannot reserve an id in the store.
            Some(Err(_)) if endpoint == Endpoint::Abort => call.early = false,
            taken => taken.unwrap_or(Ok(()))?,
        }
        let transfer = matches!(endpoint, Endpoint::Import | Endpoint::Export)
            .then(|| self.transfers.begin(&owner, self.auth.is_local()))
            .transpose()?;
        let answer = if endpoint == Endpoint::Import && agent.has_store() {
            transfers::import(agent, owner, call.stream, (head, body), &self.limits).await?
        } else {
            let upload = self.uploads.read(head, body, &self.limits).await?;
            let gated = quota.map(|quota| agent.behind(quota));
            gated.as_ref().unwrap_or(agent).handle(owner, call, &upload.bytes).await
        };
        let answer = match transfer {
            Some(transfer) => transfer.lasting_for(answer),
            None => answer,
        };
        Ok(response::with_cookie(response::answer(answer), cookie))
    }

    /// A visitor can drop their cookie, and a share's reader has none, so their address counts.
    fn quota(&self, endpoint: Endpoint, head: &Parts, owner: &Owner) -> Option<Quota> {
        if self.auth.is_local() {
            return None;
        }
        let address = (endpoint.is_public() || self.auth.is_anonymous())
            .then(|| Account::of_address(request::address(head, self.proxies)));
        let owner = (!endpoint.is_public()).then(|| Account::Owner(owner.clone()));
        let accounts = owner.into_iter().chain(address).collect();
        Some(Quota { usage: self.usage.clone(), limits: self.limits, accounts })
    }

    fn record(&self, agent: &Agent, endpoint: Endpoint, status: StatusCode, began: Instant) {
        let (endpoint, status) = (endpoint_name(endpoint), status.as_u16());
        *self.requests.lock().entry((endpoint, status)).or_default() += 1;
        let agent = agent.name();
        tracing::info!(
            agent,
            endpoint,
            status,
            duration_ms = began.elapsed().as_millis() as u64,
            "request"
        );
    }
}
