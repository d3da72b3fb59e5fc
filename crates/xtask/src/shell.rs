//! Runs programs in the repository, with the tools that were set up in front of the user's.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::setup;

/// Where commands run and where their tools are.
pub struct Shell {
    /// The root of the repository.
    pub root: PathBuf,
    /// The folder that holds everything that xtask installs.
    pub cache: PathBuf,
}

impl Shell {
    pub fn new() -> Result<Self> {
        // Read at run time: a shared build cache may hold an xtask that another clone compiled.
        let package = env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?;
        let root = Path::new(&package).ancestors().nth(2).context("xtask is not in crates/")?;
        let cache = dirs::cache_dir().context("this user has no cache folder")?;
        Ok(Self { root: root.to_owned(), cache: cache.join("forkline") })
    }

    fn search_path(&self) -> Result<OsString> {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let folders = setup::program_folders(&self.cache).chain(env::split_paths(&inherited));
        Ok(env::join_paths(folders)?)
    }

    /// The path of a program, given its name or a path.
    pub fn find(&self, program: impl AsRef<OsStr>) -> Option<PathBuf> {
        which::which_in(program, self.search_path().ok(), env::current_dir().ok()?).ok()
    }

    /// A command that runs in the root of the repository.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let path = self.find(&program);
        let path = path.with_context(|| format!("{} is not installed", program.as_ref().display()));
        let mut command = Command::new(path?);
        command.current_dir(&self.root).env("PATH", self.search_path()?);
        for (name, _) in env::vars_os().filter(|(name, _)| describes_xtask(name)) {
            command.env_remove(name);
        }
        Ok(command)
    }

    /// A command from a line of words, none of which has a space in it.
    pub fn line(&self, line: &str) -> Result<Command> {
        let mut words = line.split_whitespace();
        let mut command = self.command(words.next().unwrap_or_default())?;
        command.args(words);
        Ok(command)
    }

    /// What a command prints, if it is installed and succeeds.
    pub fn probe(&self, line: &str) -> Option<String> {
        let output = self.line(line).ok()?.output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    /// Cargo's description of the workspace.
    pub fn metadata(&self) -> Result<Value> {
        let mut command = self.line("cargo metadata --format-version 1 --no-deps")?;
        let output = command.stderr(Stdio::inherit()).output()?;
        serde_json::from_slice(&output.stdout).context("cargo could not read the workspace")
    }

    /// The folder that cargo builds into, wherever the user has put it.
    pub fn target_dir(&self) -> Result<PathBuf> {
        let metadata = self.metadata()?;
        Ok(metadata["target_directory"].as_str().context("cargo named no target folder")?.into())
    }
}

/// Whether `cargo run` set this variable for xtask. Passed on, `CARGO` would make trunk use the
/// wrong cargo, and the others would rerun the build scripts that watch them.
fn describes_xtask(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name == "CARGO" || name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
}

/// Tells the user what is happening.
pub fn say(message: impl Display) {
    eprintln!("xtask: {message}");
}

/// Ways to run a command to its end, each of which announces it first.
pub trait Run {
    /// Fails unless the command succeeds.
    fn run(&mut self) -> Result<()>;

    /// Lets the command take xtask's place: it gets the signals, the last word and the exit code.
    fn hand_over(&mut self) -> Result<ExitCode>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let line = describe(self);
        say(&line);
        let status = self.status().with_context(|| format!("`{line}` could not be started"))?;
        ensure!(status.success(), "`{line}` failed");
        Ok(())
    }

    fn hand_over(&mut self) -> Result<ExitCode> {
        let line = describe(self);
        say(&line);
        #[cfg(unix)]
        let result = Err(std::os::unix::process::CommandExt::exec(self));
        #[cfg(not(unix))]
        let result = self.status().map(|status| ExitCode::from(u8::from(!status.success())));
        result.with_context(|| format!("`{line}` could not be started"))
    }
}

fn describe(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_stem().unwrap_or_default();
    let words = [program].into_iter().chain(command.get_args());
    // A store's URL may hold a password.
    let words = words.map(OsStr::to_string_lossy).map(|word| match word.split_once("://") {
        Some((scheme, rest)) if rest.contains(['@', '?']) => format!("{scheme}://…"),
        _ => word.into_owned(),
    });
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_announced_command_leaves_out_passwords() {
        let mut command = Command::new("bin/forkline");
        command.args(["--store", "postgres://me:secret@db/chats", "http://localhost:8080"]);
        assert_eq!(describe(&command), "forkline --store postgres://… http://localhost:8080");
    }
}
