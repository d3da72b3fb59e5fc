//! The command line.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use forkline::Origin;

/// Version control for conversations with a model.
#[derive(Parser)]
#[command(name = "forkline", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve the agents and the app
    Serve(ServeOptions),
}

#[derive(Args)]
pub struct ServeOptions {
    /// The loopback address to listen on; port 0 takes any that is free
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8787")]
    pub listen: String,

    /// Where chats are kept [default: forkline/forkline.db in your data folder]
    #[arg(long, value_name = "memory|FILE.db")]
    pub store: Option<String>,

    /// A model that clients may choose; the first is the default [default: local]
    #[arg(long = "model", value_name = "PROVIDER/NAME")]
    pub models: Vec<String>,

    /// A TOML file of agents. --model and --max-chain-length apply to those that set none
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// Who may call
    #[arg(long, value_enum, default_value_t = Auth::Local)]
    pub auth: Auth,

    /// Let pages from this origin call the agents, such as a development server
    #[arg(long = "allow-origin", value_name = "URL")]
    pub allowed_origins: Vec<Origin>,

    /// Hide the ids of snapshots more than N back along a chain; histories stay whole
    #[arg(long, value_name = "N")]
    pub max_chain_length: Option<NonZeroU32>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Auth {
    /// One owner, on this machine only
    Local,
}
