//! Sets up missing tools: from conda-forge if micromamba or conda is there, else with rustup,
//! `cargo install` and npm. All but rustup's part goes into forkline's cache folder.

mod browser;
mod conda;
mod servers;
mod tool;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub use self::browser::browsers;
pub use self::servers::{NGINX, POSTGRES, Server};
pub use self::tool::{Tool, WASM_TARGET};
use crate::shell::{Run, Shell, say};

const CARGO_TOOLS: &str = "cargo-tools";
const NPM_TOOLS: &str = "npm-tools";

/// The folders of the programs that have been set up in `cache`.
pub fn program_folders(cache: &Path) -> impl Iterator<Item = PathBuf> {
    let environments = [conda::RUST, conda::LINTERS, conda::FIREFOX].into_iter();
    let conda_folders = environments.flat_map(|environment| environment.program_folders(cache));
    let npm_folder = cache.join(NPM_TOOLS).join("node_modules").join(".bin");
    conda_folders.chain([cache.join(CARGO_TOOLS).join("bin"), npm_folder])
}

/// Sets up every tool, and Firefox even if another browser is installed.
pub fn everything(shell: &Shell) -> Result<()> {
    tools(shell, Tool::ALL)?;
    node_packages(shell)?;
    browser::add_firefox(shell)?;
    browsers(shell).map(drop)
}

/// Sets up those of `needed` that are missing.
pub fn tools(shell: &Shell, needed: &[Tool]) -> Result<()> {
    for &tool in needed {
        if tool.is_ready(shell) {
            continue;
        }
        say(format!("{tool} is missing"));
        match conda::installer(shell).zip(tool.environment()) {
            Some((installer, environment)) => environment.create(shell, &installer)?,
            None => tool.install(shell)?,
        }
        let cache = shell.cache.display();
        ensure!(tool.is_ready(shell), "{tool} still does not work; delete {cache} and try again");
    }
    Ok(())
}

/// Fails at once, and not after a long build, if Node is missing.
pub fn node(shell: &Shell) -> Result<()> {
    shell.find("node").map(drop).context("Node is not installed; get it from https://nodejs.org")
}

/// Installs the packages of the root `package-lock.json`, unless that has been done.
pub fn node_packages(shell: &Shell) -> Result<()> {
    node(shell)?;
    let modified = |path| fs::metadata(shell.root.join(path)).and_then(|it| it.modified()).ok();
    // npm writes this file last, so an interrupted install does not count.
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        shell.line("npm install --no-save --ignore-scripts --no-audit --no-fund")?.run()?;
    }
    Ok(())
}

/// Keeps other runs of xtask from changing `cache` until the result is dropped.
fn lock(cache: &Path) -> Result<File> {
    let lock = fs::create_dir_all(cache).and_then(|()| File::create(cache.join("setup.lock")));
    let lock = lock.with_context(|| format!("cannot write to {}", cache.display()))?;
    lock.lock()?;
    Ok(lock)
}
