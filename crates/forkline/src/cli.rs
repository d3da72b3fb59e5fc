//! The command line.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::access::AccessOptions;
use crate::logs::LogOptions;

/// Version control for conversations with a model.
#[derive(Parser)]
#[command(name = "forkline", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,

    #[command(flatten)]
    pub logs: LogOptions,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve the agents and the app
    Serve(Box<ServeOptions>),
    /// Verify a store, also one that is in use
    Check {
        /// The store [default: the one that `serve` uses]
        #[arg(long, value_name = "FILE.db|postgres://…")]
        store: Option<String>,
    },
    /// Copy a SQLite store, also one that is in use
    Backup {
        /// The store [default: the one that `serve` uses]
        #[arg(long, value_name = "FILE.db")]
        store: Option<String>,
        /// The new file
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
}

#[derive(Args)]
pub struct ServeOptions {
    /// The address to listen on; port 0 takes any that is free
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8787")]
    pub listen: String,

    /// Where chats are kept [default: forkline/forkline.db in your data folder]
    #[arg(long, value_name = "memory|FILE.db|postgres://…")]
    pub store: Option<String>,

    /// A model that clients may choose; the first is the default [default: local]
    #[arg(long = "model", value_name = "PROVIDER/NAME")]
    pub models: Vec<String>,

    /// A TOML file of agents. --model and --max-chain-length apply to those that set none
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// Hide the ids of snapshots more than N back along a chain; histories stay whole
    #[arg(long, value_name = "N")]
    pub max_chain_length: Option<NonZeroU32>,

    /// How long running turns get to end after SIGTERM or Ctrl-C
    #[arg(long, value_name = "SECONDS", default_value_t = 3)]
    pub drain: u16,

    /// Serve Prometheus metrics at /metrics on this address, with no sign-in
    #[arg(long, value_name = "ADDR")]
    pub metrics_listen: Option<String>,

    #[command(flatten)]
    pub access: AccessOptions,
}
