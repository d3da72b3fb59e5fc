//! The `forkline` command.

mod agents;
mod app;
mod app_agent;
mod cli;
mod config;
mod serve;

use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::cli::{Cli, Command};

// A long history is one large buffer a request, which the system's allocator maps afresh each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    let Cli { command } = Cli::parse();
    // rmcp logs URLs and responses, which may hold secrets. Its failures reach us as errors anyway.
    let levels =
        Targets::new().with_default(LevelFilter::WARN).with_target("rmcp", LevelFilter::OFF);
    let log = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    tracing_subscriber::registry().with(levels).with(log).init();
    let result = match command {
        Command::Serve(options) => serve::serve(options).await,
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
