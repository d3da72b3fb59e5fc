//! The routes of an agent.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::any;
use forkline_agent::Agent;
use forkline_protocol::{ApiError, Endpoint, Status};
use forkline_store::Owner;

use crate::response::{self, Refusal};
use crate::{Origin, access, request};

const DEFAULT_MAX_BODY_BYTES: usize = 32 << 20;

/// How agents are served. By default: to one owner, under a loopback name, and to no other site.
#[derive(Clone, Debug)]
#[must_use]
pub struct Api {
    allowed_origins: Vec<Origin>,
    max_body_bytes: usize,
}

impl Default for Api {
    fn default() -> Self {
        Self { allowed_origins: Vec::new(), max_body_bytes: DEFAULT_MAX_BODY_BYTES }
    }
}

impl Api {
    /// Lets pages from `origin`, such as a development server, call the agents.
    pub fn allow_origin(mut self, origin: Origin) -> Self {
        self.allowed_origins.push(origin);
        self
    }

    /// Refuses larger request bodies with status 413. 32 MB by default.
    pub fn max_body_bytes(mut self, bytes: usize) -> Self {
        self.max_body_bytes = bytes;
        self
    }

    /// The agent's endpoints, to be nested under its URL.
    pub fn router<S: Clone + Send + Sync + 'static>(&self, agent: Agent) -> Router<S> {
        let served = Arc::new((self.clone(), agent));
        Endpoint::ALL.iter().fold(Router::new(), |router, &endpoint| {
            let served = served.clone();
            let handler = move |request: Request| async move {
                let (api, agent) = &*served;
                api.serve(agent, endpoint, request).await
            };
            router
                .route(if endpoint == Endpoint::Turn { "/" } else { endpoint.path() }, any(handler))
        })
    }

    /// Puts the same `Host` and `Origin` checks before other routes, such as an app's files.
    pub fn guard<S: Clone + Send + Sync + 'static>(&self, router: Router<S>) -> Router<S> {
        let allowed = Arc::new(self.allowed_origins.clone());
        router.layer(middleware::from_fn(move |request: Request, next: Next| {
            let (head, body) = request.into_parts();
            let checked = access::check(&head, &allowed);
            async move {
                match checked {
                    Ok(_) => next.run(Request::from_parts(head, body)).await,
                    Err(error) => response::refusal(error.into()),
                }
            }
        }))
    }

    async fn serve(&self, agent: &Agent, endpoint: Endpoint, request: Request) -> Response {
        let (head, body) = request.into_parts();
        let origin = match access::check(&head, &self.allowed_origins) {
            Ok(origin) => origin,
            Err(error) => return response::refusal(error.into()),
        };
        let answered = self.answer(agent, endpoint, &head, body).await;
        response::labelled(answered.unwrap_or_else(response::refusal), agent.has_store(), origin)
    }

    async fn answer(
        &self,
        agent: &Agent,
        endpoint: Endpoint,
        head: &Parts,
        body: Body,
    ) -> Result<Response, Refusal> {
        match head.method {
            Method::POST => {}
            Method::OPTIONS => return Ok(response::preflight(head)),
            _ => {
                let error = ApiError::new(Status::InvalidArgument, "every endpoint takes a POST");
                return Err(Refusal(StatusCode::METHOD_NOT_ALLOWED, error));
            }
        }
        let body = request::body(head, body, self.max_body_bytes).await?;
        Ok(response::answer(
            agent.handle(Owner::default(), request::call(endpoint, head), &body).await,
        ))
    }
}
