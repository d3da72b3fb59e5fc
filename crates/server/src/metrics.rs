//! Figures in Prometheus's text format. No label comes from a request, so their number is fixed.

use std::collections::BTreeMap;
use std::fmt::Display;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use forkline_agent::{Agent, Histogram, Stats};
use forkline_protocol::Endpoint;

use crate::Api;

/// How many responses each endpoint gave with each status.
pub(crate) type Requests = BTreeMap<(&'static str, u16), u64>;

pub(crate) fn endpoint_name(endpoint: Endpoint) -> &'static str {
    endpoint.path().strip_prefix('/').unwrap_or("turn")
}

impl Api {
    /// `/metrics`, for the requests of this `Api` and the turns of `agents`. It has no sign-in, so
    /// serve it on a private address.
    pub fn metrics<S: Clone + Send + Sync + 'static>(&self, agents: Vec<Agent>) -> Router<S> {
        let requests = self.requests.clone();
        let metrics = move || async move {
            let requests = requests.lock().clone();
            ([(CONTENT_TYPE, "text/plain; version=0.0.4")], page(&requests, &agents))
        };
        Router::new().route("/metrics", get(metrics))
    }
}

fn page(requests: &Requests, agents: &[Agent]) -> String {
    let label = |agent: &Agent| format!("agent=\"{}\"", agent.name());
    let agents: Vec<_> = agents.iter().map(|agent| (label(agent), agent.stats())).collect();
    let mut page = Page::default();

    page.family("requests_total", "counter", "Responses to calls of the agents.");
    for ((endpoint, status), count) in requests {
        page.sample("", &format!("endpoint=\"{endpoint}\",status=\"{status}\""), count);
    }
    page.family("running_turns", "gauge", "Turns that are running.");
    for (agent, stats) in &agents {
        page.sample("", agent, stats.running);
    }
    page.family("turns_total", "counter", "Turns that have ended.");
    for (agent, Stats { completed, interrupted, aborted, failed, .. }) in &agents {
        let outcomes = ["completed", "interrupted", "aborted", "failed"];
        for (outcome, count) in outcomes.iter().zip([completed, interrupted, aborted, failed]) {
            page.sample("", &format!("{agent},outcome=\"{outcome}\""), count);
        }
    }
    page.family("tokens_total", "counter", "Tokens that models counted. Input includes cached.");
    for (agent, Stats { input_tokens, cached_tokens, output_tokens, .. }) in &agents {
        let counts =
            [("input", input_tokens), ("cached", cached_tokens), ("output", output_tokens)];
        for (kind, count) in counts {
            page.sample("", &format!("{agent},kind=\"{kind}\""), count);
        }
    }
    page.family("turn_duration_seconds", "histogram", "How long turns took.");
    agents.iter().for_each(|(agent, stats)| page.histogram(agent, &stats.duration));
    page.family("first_token_seconds", "histogram", "How long turns took to their first output.");
    agents.iter().for_each(|(agent, stats)| page.histogram(agent, &stats.first_token));
    page.text
}

#[derive(Default)]
struct Page {
    text: String,
    family: &'static str,
}

impl Page {
    fn family(&mut self, name: &'static str, kind: &str, help: &str) {
        self.family = name;
        self.text += &format!("# HELP forkline_{name} {help}\n# TYPE forkline_{name} {kind}\n");
    }

    fn sample(&mut self, suffix: &str, labels: &str, value: impl Display) {
        self.text += &format!("forkline_{}{suffix}{{{labels}}} {value}\n", self.family);
    }

    fn histogram(&mut self, labels: &str, histogram: &Histogram) {
        for (bound, count) in Histogram::BOUNDS_MS.into_iter().zip(histogram.within) {
            let seconds = f64::from(bound) / 1000.0;
            self.sample("_bucket", &format!("{labels},le=\"{seconds}\""), count);
        }
        self.sample("_bucket", &format!("{labels},le=\"+Inf\""), histogram.count);
        self.sample("_sum", labels, histogram.sum.as_secs_f64());
        self.sample("_count", labels, histogram.count);
    }
}
