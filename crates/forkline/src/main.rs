//! The `forkline` command.

mod access;
mod agents;
mod app;
mod app_agent;
mod cli;
mod config;
mod export;
mod import;
mod logs;
mod serve;
mod store;

use std::process::ExitCode;

use clap::Parser;

use crate::cli::{Cli, Command};

// A long history is one large buffer a request, which the system's allocator maps afresh each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    let Cli { command, logs } = Cli::parse();
    logs.start();
    let result = match command {
        Command::Serve(options) => serve::serve(*options).await,
        Command::Import(options) => import::import(options).await,
        Command::Export(options) => export::export(options).await,
        Command::Check { store } => store::check(store.as_deref()).await,
        Command::Backup { store, out } => store::backup(store.as_deref(), &out),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
