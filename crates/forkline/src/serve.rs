//! `forkline serve`: listen, say what is being served, and drain on a signal.

use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use axum::Router;
use axum::serve::ListenerExt;
use forkline::{Agent, Api, McpServer, Store};
use futures_util::future::join_all;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use crate::cli::{Auth, ServeOptions};
use crate::{agents, app, app_agent};

/// How long running turns get to end by themselves after a signal.
const DRAIN: Duration = Duration::from_secs(3);

/// How long connections then get to take their last frames.
const FAREWELL: Duration = Duration::from_secs(1);

pub async fn serve(options: ServeOptions) -> Result<()> {
    let listener = listen(&options).await?;
    let mut signal = pin!(shutdown_signal()?);
    let (planned, mcp_servers) = tokio::select! {
        planned = agents::plan(&options) => planned?,
        () = &mut signal => return Ok(()),
    };
    let (store, place) = match planned.iter().any(|agent| agent.has_store) {
        true => open_store(options.store.as_deref())?,
        false => (Store::memory()?, "with the clients, since no agent has a store".to_owned()),
    };
    let agents =
        planned.into_iter().map(|agent| agent.build(&store)).collect::<Result<Vec<_>>>()?;
    let api = options.allowed_origins.iter().cloned().fold(Api::default(), Api::allow_origin);
    let nest = |router: Router, agent: &Agent| {
        router.nest(&format!("/api/{}", agent.name()), api.router(agent.clone()))
    };
    let shown = app_agent::choose(&agents);
    let router = agents.iter().fold(api.guard(app_agent::point(app::router(), shown)), nest);

    let mut greeting = format!("forkline is running at http://{}\n", listener.local_addr()?);
    for agent in &agents {
        greeting +=
            &format!("  agent  /api/{}, on {}\n", agent.name(), agent.model_names().join(", "));
    }
    if agents.len() > 1 {
        greeting += &format!("  app    talks to /api/{shown}\n");
    }
    println!("{greeting}  chats  {place}");

    // Without this, a small frame can wait for the acknowledgement of the one before.
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let (close, closed) = oneshot::channel::<()>();
    let server = axum::serve(listener, router).with_graceful_shutdown(async { drop(closed.await) });
    let server = tokio::spawn(server.into_future());
    signal.await;
    join_all(agents.iter().map(|agent| agent.shutdown(DRAIN))).await;
    drop(close);
    let tools_closed = join_all(mcp_servers.into_iter().map(McpServer::close));
    let (_slow_readers, _) = tokio::join!(tokio::time::timeout(FAREWELL, server), tools_closed);
    Ok(())
}

async fn listen(options: &ServeOptions) -> Result<TcpListener> {
    let address = &options.listen;
    let addresses = tokio::net::lookup_host(address).await;
    let addresses: Vec<_> =
        addresses.with_context(|| format!("'{address}' is not a HOST:PORT"))?.collect();
    let Auth::Local = options.auth;
    if !addresses.iter().all(|address| address.ip().is_loopback()) {
        bail!("--auth local serves this machine only, and {address} is not a loopback address");
    }
    let listener = TcpListener::bind(&*addresses).await;
    listener.with_context(|| {
        format!("cannot listen on {address}; choose another address with --listen")
    })
}

/// The store, and where to tell the user that it is.
fn open_store(choice: Option<&str>) -> Result<(Store, String)> {
    let path = match choice {
        Some("memory") => {
            return Ok((Store::memory()?, "in memory, until the server stops".into()));
        }
        // It may hold a password, so it is not repeated.
        Some(url) if url.contains("://") => {
            bail!("--store takes 'memory' or the path of a SQLite file")
        }
        Some(path) => PathBuf::from(path),
        None => {
            let folder = dirs::data_local_dir()
                .context("you have no data folder; name a file with --store")?;
            folder.join("forkline").join("forkline.db")
        }
    };
    Ok((Store::open(&path)?, std::path::absolute(path)?.display().to_string()))
}

/// Listens from now on, so that a signal right after start-up still drains.
#[cfg(unix)]
fn shutdown_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn shutdown_signal() -> Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
