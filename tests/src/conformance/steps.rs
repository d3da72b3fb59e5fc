//! The server of one case, and the four kinds of step.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use axum::serve::ListenerExt;
use forkline::model::Model;
use forkline::protocol::{Endpoint, JsonObject, Lookup};
use forkline::{Agent, AgentError, Api, RemoteAgent, Store};
use remote_agent::Http;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::captures::Captures;
use super::expect;
use super::invoke::invoke;
use super::model::ProgrammableModel;
use super::spec::{Abort, GetSnapshot, Send, Wait, strictly};
use crate::{harness, router};

const DEFAULT_WAIT_MS: u64 = 5000;
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// A case that is running.
pub(super) struct Run {
    agent: Agent,
    model: Arc<ProgrammableModel>,
    server: JoinHandle<std::io::Result<()>>,
    http: Http,
    captures: Captures,
}

impl Run {
    pub(super) async fn start(name: &str) -> Result<Self> {
        let model = Arc::new(ProgrammableModel::default());
        let agents = harness::agents(&(model.clone() as Arc<dyn Model>), &Store::memory()?)?;
        let agent = agents.into_iter().find(|agent| agent.name() == name);
        let agent = agent.with_context(|| format!("unknown agent '{name}'"))?;
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let http = Http::new(format!("http://{}/api/{name}", listener.local_addr()?));
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let server = axum::serve(listener, router(&Api::default(), [agent.clone()]));
        let server = tokio::spawn(server.into_future());
        Ok(Self { agent, model, server, http, captures: Captures::default() })
    }

    pub(super) async fn stop(self) {
        self.agent.shutdown(Duration::ZERO).await;
        self.server.abort();
    }

    pub(super) async fn step(&mut self, mut step: JsonObject) -> Result<()> {
        let kind = step.remove("type").context("it has no 'type'")?;
        let mut step = Value::from(step);
        self.captures.fill(&mut step)?;
        match kind.as_str() {
            Some("send") => self.send(strictly(step)?).await,
            Some("getSnapshotData") => self.get_snapshot(strictly(step)?).await,
            Some("abort") => self.abort(strictly(step)?).await,
            Some("waitUntilCompleted") => self.wait(strictly(step)?).await,
            _ => bail!("unknown step type {kind}"),
        }
    }

    async fn send(&mut self, step: Send) -> Result<()> {
        ensure!(!step.inputs.is_empty(), "a request needs an input");
        self.model.program(step.stream_chunks, step.model_responses);
        let sent = invoke(&self.http, step.init.unwrap_or_default(), step.inputs).await;
        // After a rejection there is no output, so whatever else the step expects of one fails.
        let (chunks, output) = match (sent, step.expect_error) {
            (Ok(sent), None) => (sent.chunks, json!(sent.output)),
            (Ok(sent), Some(_)) => bail!("expected a rejection, got {}", json!(sent.output)),
            (Err(error), None) => bail!("the request was rejected: {}", json!(error)),
            (Err(error), Some(expected)) => {
                expect::error(&json!(error), &expected)?;
                (Vec::new(), Value::Null)
            }
        };
        if let Some(expected) = &step.expect_output {
            expect::output(&output, expected).with_context(|| format!("in {output}"))?;
        }
        if let Some(expected) = step.expect_chunks {
            expect::chunks(&chunks, expected)?;
        }
        self.captures.capture(step.capture_snapshot_id, &output["snapshotId"])?;
        self.captures.capture(step.capture_state, &output["state"])?;
        self.captures.capture(step.capture_session_id, &output["state"]["sessionId"])
    }

    async fn get_snapshot(&self, step: GetSnapshot) -> Result<()> {
        let lookup = Lookup { snapshot_id: step.snapshot_id, session_id: step.session_id };
        let snapshot = match (self.snapshot(&lookup).await, step.expect_error) {
            (snapshot, None) => snapshot?,
            (Ok(snapshot), Some(_)) => bail!("expected an error, got {snapshot}"),
            (Err(error), Some(part)) => {
                expect::mentions(&format!("{}: {error}", error.status), &part)?;
                Value::Null
            }
        };
        expect::snapshot(&snapshot, step.expect_snapshot)
    }

    async fn abort(&self, step: Abort) -> Result<()> {
        let status = self.client().abort(&step.snapshot_id).await?;
        expect::equal("previous status", &json!(status), step.expect_previous_status.as_ref())
    }

    async fn wait(&self, step: Wait) -> Result<()> {
        let limit = Duration::from_millis(step.timeout_ms.unwrap_or(DEFAULT_WAIT_MS));
        let (began, lookup) = (Instant::now(), step.snapshot_id.into());
        loop {
            let snapshot = self.snapshot(&lookup).await?;
            let status = &snapshot["status"];
            if matches!(status.as_str(), Some("completed" | "failed" | "aborted")) {
                return expect::snapshot(&snapshot, step.expect_snapshot);
            }
            ensure!(began.elapsed() < limit, "the snapshot is still {status} after {limit:?}");
            sleep(POLL_INTERVAL).await;
        }
    }

    /// As JSON, so that the client's defaults cannot stand in for a field that the server left out.
    async fn snapshot(&self, lookup: &Lookup) -> Result<Value, AgentError> {
        self.client().request(Endpoint::GetSnapshot, lookup).await
    }

    fn client(&self) -> RemoteAgent {
        RemoteAgent::over(self.http.clone())
    }
}
