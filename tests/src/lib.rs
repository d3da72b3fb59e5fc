//! Agents and models that the programs of this package share.

pub mod conformance;
pub mod harness;

use axum::Router;
use forkline::{Agent, Api};

/// Serves each of `agents` at `/api/NAME`.
pub fn router(api: &Api, agents: impl IntoIterator<Item = Agent>) -> Router {
    agents.into_iter().fold(Router::new(), |router, agent| {
        router.nest(&format!("/api/{}", agent.name()), api.router(agent))
    })
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/agents.md")]
struct AgentsGuide;

#[cfg(doctest)]
#[doc = include_str!("../../docs/installing.md")]
struct InstallingGuide;

#[cfg(doctest)]
#[doc = include_str!("../../docs/providers.md")]
struct ProvidersGuide;
