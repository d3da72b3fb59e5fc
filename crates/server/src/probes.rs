//! Tells a supervisor whether the process lives, and a balancer whether to send it work.

use std::time::Duration;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;
use forkline_agent::Agent;
use futures_util::future::try_join_all;

const STORE_TIMEOUT: Duration = Duration::from_secs(2);

/// `/healthz`, which always answers 200, and `/readyz`, which answers 503 while one of `agents` is
/// shutting down or cannot read its store. Neither needs a sign-in.
pub fn probes<S: Clone + Send + Sync + 'static>(agents: Vec<Agent>) -> Router<S> {
    let ready = move || async move {
        let checks = try_join_all(agents.iter().map(Agent::check_ready));
        let problem = match tokio::time::timeout(STORE_TIMEOUT, checks).await {
            Ok(Ok(_)) => return (StatusCode::OK, "ready\n".to_owned()),
            Ok(Err(error)) => error.message,
            Err(_) => "the database is not answering".to_owned(),
        };
        (StatusCode::SERVICE_UNAVAILABLE, problem + "\n")
    };
    Router::new().route("/healthz", get("ok\n")).route("/readyz", get(ready))
}
