//! Points the app at one of the agents that are served.

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::middleware::map_response;
use axum::response::Response;
use forkline::Agent;
use forkline_agent::DEFAULT_AGENT;

/// The agent for the app: `assistant`, or else the first that has a store, or else the first.
pub fn choose(agents: &[Agent]) -> &str {
    let rank = |agent: &&Agent| (agent.name() != DEFAULT_AGENT, !agent.has_store());
    agents.iter().min_by_key(rank).map_or(DEFAULT_AGENT, Agent::name)
}

/// `app` with the agent's address in its page's `forkline-agent` tag.
pub fn point(app: Router, agent: &str) -> Router {
    let address = format!("\"api/{agent}\"");
    app.layer(map_response(move |response| with_address(response, address.clone())))
}

async fn with_address(response: Response, address: String) -> Result<Response, StatusCode> {
    if response.headers().get(CONTENT_TYPE).is_none_or(|kind| kind != "text/html") {
        return Ok(response);
    }
    let (mut head, body) = response.into_parts();
    let page = to_bytes(body, usize::MAX).await.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    let page =
        String::from_utf8_lossy(&page).replace(&format!("\"api/{DEFAULT_AGENT}\""), &address);
    head.headers.remove(CONTENT_LENGTH);
    Ok(Response::from_parts(head, Body::from(page)))
}
