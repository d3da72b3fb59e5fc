//! The command line.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use forkline::Owner;
use forkline::protocol::ExportFormat;
use forkline::transfer::ReadLimits;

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
    /// Bring in chats from ChatGPT, Claude, Open WebUI, LibreChat, OpenAI JSONL, Genkit or forkline
    Import(ImportOptions),
    /// Write chats, or picks as preference pairs, to a file
    Export(ExportOptions),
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

/// Whose chats a command works on.
#[derive(Args)]
pub struct Whose {
    /// The store [default: the one that `serve` uses]
    #[arg(long, value_name = "FILE.db|postgres://…")]
    pub store: Option<String>,

    /// `local`, a token's `sub`, or a whole id such as visitor:ID or user:ID [default: local]
    #[arg(long, value_name = "ID")]
    pub owner: Option<String>,

    /// The agent [default: to export, all; to import, the one that the file names, or assistant]
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
}

impl Whose {
    pub fn owner(&self) -> Option<Owner> {
        self.owner.as_deref().map(forkline_server::named_owner)
    }
}

#[derive(Args)]
pub struct ImportOptions {
    /// A file, a zip or a folder; its format is recognised from its content
    pub path: PathBuf,

    #[command(flatten)]
    pub whose: Whose,

    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,

    /// The size of all files, once unpacked
    #[arg(long, value_name = "N", default_value_t = ReadLimits::default().total_bytes)]
    pub max_unpacked_bytes: u64,

    /// The size of one conversation
    #[arg(long, value_name = "N", default_value_t = ReadLimits::default().conversation_bytes)]
    pub max_conversation_bytes: u64,
}

#[derive(Args)]
pub struct ExportOptions {
    /// What to write
    #[arg(long, default_value = "forkline", value_parser = export_formats())]
    pub format: ExportFormat,

    /// A file, or - for standard output; for genkit, a folder or a .zip
    #[arg(long, value_name = "PATH")]
    pub out: PathBuf,

    #[command(flatten)]
    pub whose: Whose,

    /// Every owner's chats, with their owners and share links, as a move to another store needs
    #[arg(long, conflicts_with = "owner")]
    pub all_owners: bool,

    /// Only this session
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,

    /// Only the branch that ends at this snapshot
    #[arg(long, value_name = "ID", conflicts_with = "session")]
    pub snapshot: Option<String>,
}

fn export_formats() -> impl TypedValueParser<Value = ExportFormat> {
    PossibleValuesParser::new(["forkline", "genkit", "markdown", "dpo-trl", "dpo-openai"])
        .try_map(|name| serde_json::from_value(name.into()))
}
