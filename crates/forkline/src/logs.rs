//! The log on standard error.

use clap::{Args, ValueEnum};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

#[derive(Args)]
#[command(next_help_heading = "Logs")]
pub struct LogOptions {
    /// off, error, warn, or info, which adds a line for each request and each turn
    #[arg(long, global = true, value_name = "LEVEL", default_value = "warn")]
    log_level: LevelFilter,

    /// How each line is written
    #[arg(long, global = true, value_enum, default_value_t = Format::Text)]
    log_format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl LogOptions {
    pub fn start(&self) {
        // Libraries log URLs and bodies below warnings, and rmcp even there. Its failures reach us
        // as errors anyway.
        let levels = Targets::new()
            .with_default(self.log_level.min(LevelFilter::WARN))
            .with_target("forkline", self.log_level)
            .with_target("rmcp", LevelFilter::OFF);
        let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_ansi(false);
        let lines = match self.log_format {
            Format::Text => lines.boxed(),
            Format::Json => lines.json().flatten_event(true).boxed(),
        };
        tracing_subscriber::registry().with(levels).with(lines).init();
    }
}
