//! Times calls of the Rust client for the benchmarks. Its argument is an agent's URL. Each line of
//! its input is a [`Call`], and each line of its output `{"ms", "answer"}`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use futures_util::TryStreamExt;
use futures_util::future::try_join_all;
use remote_agent::protocol::{ExportRequest, SessionsRequest};
use remote_agent::{Message, RemoteAgent, Replay, SessionId, SnapshotId, Turn};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Call {
    Sessions,
    History { snapshot_id: SnapshotId },
    Tree { session_id: SessionId },
    Siblings { snapshot_ids: Vec<SnapshotId> },
    Compare { a: SnapshotId, b: SnapshotId },
    Search { query: String },
    Export,
    Variants { snapshot_id: SnapshotId, message: Message, count: usize },
    Lanes { snapshot_id: SnapshotId, message: Message, models: Vec<String> },
    Replay { from: SnapshotId, to: SnapshotId },
    Import { path: PathBuf },
    Delete { snapshot_id: SnapshotId },
}

#[tokio::main]
async fn main() -> Result<()> {
    let agent = RemoteAgent::new(std::env::args().nth(1).context("name an agent's URL")?);
    for line in std::io::stdin().lines() {
        println!("{}", time(&agent, serde_json::from_str(&line?)?).await?);
    }
    Ok(())
}

async fn time(agent: &RemoteAgent, call: Call) -> Result<Value> {
    let start = Instant::now();
    Ok(match call {
        Call::Sessions => since(start, agent.sessions(SessionsRequest::default()).await?),
        Call::History { snapshot_id } => {
            since(start, agent.load_chat(snapshot_id).await?.messages())
        }
        Call::Tree { session_id } => since(start, &*agent.tree(&session_id).await?),
        Call::Siblings { snapshot_ids } => since(start, agent.siblings(&snapshot_ids).await?),
        Call::Compare { a, b } => since(start, agent.compare(&a, &b).await?),
        Call::Search { query } => since(start, agent.search(query.as_str()).await?),
        Call::Export => {
            let download = agent.export(&ExportRequest::default()).await?;
            let pieces: Vec<_> = download.try_collect().await?;
            since(start, String::from_utf8(pieces.concat())?)
        }
        Call::Variants { snapshot_id, message, count } => {
            since(start, texts(agent.chat_from(snapshot_id).variants(message, count)).await?)
        }
        Call::Lanes { snapshot_id, message, models } => {
            let models: Vec<&str> = models.iter().map(String::as_str).collect();
            since(start, texts(agent.chat_from(snapshot_id).lanes(models).send(message)).await?)
        }
        Call::Replay { from, to } => {
            let last = agent.chat().replay(Replay { from, to, ..Replay::default() }).await?;
            since(start, last.text())
        }
        Call::Import { path } => since(start, agent.import(path.as_path(), drop).await?),
        Call::Delete { snapshot_id } => since(start, agent.delete_branch(&snapshot_id).await?),
    })
}

async fn texts(turns: Vec<Turn>) -> Result<Vec<String>> {
    let responses = try_join_all(turns.iter().map(Turn::response)).await?;
    Ok(responses.iter().map(|response| response.text()).collect())
}

/// The clock stops before the answer is turned into JSON.
fn since(start: Instant, answer: impl Serialize) -> Value {
    let ms = start.elapsed().as_secs_f64() * 1000.0;
    json!({ "ms": ms, "answer": answer })
}
