//! Serves agents for the JavaScript, Python and browser tests, and the app at `/`.
//!
//! At `/api/assistant` (with a store) and `/api/stateless` (without), the models `fixture/a` and
//! `fixture/b` follow the command that the user's last message starts with:
//!
//! | Command | Reply |
//! |---|---|
//! | any other `TEXT` | `You said: TEXT`, a word to a chunk |
//! | `history` | the texts of the user's messages so far, joined by `, ` |
//! | `slow [N]` | `1 2 3 … N `, a number every 50 ms; N is 20 by default |
//! | `hang` | `Working…`, then nothing until it is stopped |
//! | `fail` | `Half a `, then the error `UNAVAILABLE`, `the model is down` |
//! | `panic` | panics |
//! | `think TEXT` | the reasoning `Thinking about TEXT`, then `You said: TEXT` |
//! | `image` | `A dot:`, then a PNG as a media part |
//! | `weather CITY` | calls `weather {city}`, which is read-only and returns `Sunny in CITY` |
//! | `email TO` | calls `sendEmail {to}`, which has side effects and returns `{sent: RUNS}` |
//! | `emails` | calls `countEmails {}`, which returns how often `sendEmail` has run |
//! | `ask QUERY` | calls `interruptTool {query}`, which pauses for a response |
//! | `confirm ACTION` | calls `restartTool {action}`, which pauses unless restarted with `resumed` |
//! | `note TEXT` | calls `addNote {text}`: two patches of the state `{notes: [TEXT, …], count}` |
//! | `write NAME TEXT` | calls `writeArtifact {name, text}` |
//!
//! Tool commands joined by ` & ` are called at once, with the refs `call-0`, `call-1` and so on.
//! Their results are answered with `Tools said: ` and a JSON array of the outputs.
//! `GET /emails` also gives the run count of `sendEmail`.
//!
//! Each call of a model uses 10 input tokens for a message and 5 output tokens. A million cost 1
//! and 2 on `fixture/a`, and ten times that on `fixture/b`. The agents of
//! [`forkline_tests::harness`] are served too, at `/api/NAME`.

mod model;
mod tools;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::IntoResponse;
use axum::routing::get;
use axum::serve::ListenerExt;
use clap::Parser;
use forkline::model::{Model, Prices};
use forkline::{Agent, AgentBuilder, Api, Origin, Store};
use forkline_tests::harness;
use tokio::net::TcpListener;

use crate::model::CommandModel;

#[derive(Parser)]
struct Options {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1:0")]
    listen: String,
    /// `memory`, a SQLite file, or a postgres:// URL
    #[arg(long, default_value = "memory")]
    store: String,
    /// Lets pages from this origin call the agents
    #[arg(long)]
    allow_origin: Vec<Origin>,
}

#[derive(rust_embed::Embed)]
#[folder = "../dist"]
#[allow_missing = true]
struct App;

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let Options { listen, store, allow_origin } = Options::parse();
    let store = match store.as_str() {
        "memory" => Store::memory(),
        url if url.starts_with("postgres://") => Store::connect(url),
        path => Store::open(path),
    }?;
    let [a, b] = ["fixture/a", "fixture/b"].map(|it| Arc::new(CommandModel(it)) as Arc<dyn Model>);
    let emails = Arc::new(AtomicU32::new(0));
    let commanded = |name: &str| {
        let agent = Agent::builder(name)
            .system("Follow the user's commands.")
            .priced_model(a.clone(), Prices { input: 1.0, output: 2.0, ..Prices::default() })
            .priced_model(b.clone(), Prices { input: 10.0, output: 20.0, ..Prices::default() });
        tools::all(&emails).into_iter().fold(agent, AgentBuilder::tool)
    };
    let mut agents = harness::agents(&a, &store)?;
    agents.extend([commanded("assistant").store(store).build()?, commanded("stateless").build()?]);

    let api = allow_origin.into_iter().fold(Api::default(), Api::allow_origin);
    let router = forkline_tests::router(&api, agents)
        .route("/emails", get(async move || emails.load(Ordering::SeqCst).to_string()))
        .fallback(get(app_file));
    let listener = TcpListener::bind(listen).await?;
    println!("fixture-server is running at http://{}", listener.local_addr()?);
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    Ok(axum::serve(listener, router).await?)
}

async fn app_file(uri: Uri) -> Result<impl IntoResponse, StatusCode> {
    let name = if uri.path() == "/" { "index.html" } else { &uri.path()[1..] };
    let file = App::get(name).ok_or(StatusCode::NOT_FOUND)?;
    Ok(([(CONTENT_TYPE, file.metadata.mimetype().to_owned())], file.data))
}
