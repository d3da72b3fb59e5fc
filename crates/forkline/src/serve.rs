//! `forkline serve`: listen, say what is being served, and drain on a signal.

use std::future::pending;
use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use forkline::{Agent, McpServer, Store};
use futures_util::future::join_all;
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use crate::cli::ServeOptions;
use crate::{agents, app, app_agent};

/// How long connections get to take their last frames, once the turns have ended.
const FAREWELL: Duration = Duration::from_secs(1);

pub async fn serve(options: ServeOptions) -> Result<()> {
    // A stream takes two sockets, and the usual soft limit is 1,024 files.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "could not raise the limit on open files");
    }
    let listener = listen(&options).await?;
    let metrics_listener = listen_for_metrics(&options).await?;
    let mut signal = pin!(shutdown_signal()?);
    let (planned, mcp_servers) = tokio::select! {
        planned = agents::plan(&options) => planned?,
        () = &mut signal => return Ok(()),
    };
    let api = options.access.api(options.store.as_deref())?;
    let (store, place) = match planned.iter().any(|agent| agent.has_store) {
        true => crate::store::open(options.store.as_deref())?,
        false => (Store::memory()?, "with the clients, since no agent has a store".to_owned()),
    };
    let agents =
        planned.into_iter().map(|agent| agent.build(&store)).collect::<Result<Vec<_>>>()?;
    let nest = |router: Router, agent: &Agent| {
        router.nest(&format!("/api/{}", agent.name()), api.router(agent.clone()))
    };
    let shown = app_agent::choose(&agents);
    let router = agents.iter().fold(api.guard(app_agent::point(app::router(), shown)), nest);
    let router = router.merge(forkline::probes(agents.clone()));

    let mut greeting = format!("forkline is running at http://{}\n", listener.local_addr()?);
    for agent in &agents {
        greeting +=
            &format!("  agent  /api/{}, on {}\n", agent.name(), agent.model_names().join(", "));
    }
    if agents.len() > 1 {
        greeting += &format!("  app    talks to /api/{shown}\n");
    }
    greeting += &format!("  chats  {place}\n");
    if let Some(listener) = metrics_listener {
        greeting += &format!("  stats  http://{}/metrics\n", listener.local_addr()?);
        tokio::spawn(api.clone().serve(listener, api.metrics(agents.clone()), pending::<()>()));
    }
    if let Some(advice) = app::missing() {
        greeting += &format!("\n{advice}");
    }
    // In one write, so that a reader who leaves after the first line causes no broken pipe.
    print!("{greeting}");

    let (close, closed) = oneshot::channel::<()>();
    let server = tokio::spawn(api.serve(listener, router, closed));
    signal.await;
    let drain = Duration::from_secs(options.drain.into());
    join_all(agents.iter().map(|agent| agent.shutdown(drain))).await;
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
    options.access.auth.check_addresses(&addresses)?;
    let listener = TcpListener::bind(&*addresses).await;
    listener.with_context(|| {
        format!("cannot listen on {address}; choose another address with --listen")
    })
}

async fn listen_for_metrics(options: &ServeOptions) -> Result<Option<TcpListener>> {
    let Some(address) = &options.metrics_listen else { return Ok(None) };
    let listener = TcpListener::bind(address).await;
    listener.map(Some).with_context(|| format!("cannot listen on {address} for --metrics-listen"))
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
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
    let (mut interrupt, mut stop) = (ctrl_c()?, ctrl_break()?);
    let (mut close, mut shutdown) = (ctrl_close()?, ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = stop.recv() => {}
            _ = close.recv() => {}
            _ = shutdown.recv() => {}
        }
    })
}
