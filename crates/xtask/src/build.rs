//! Builds the app, the binary and the npm package.

use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::setup::{self, Tool};
use crate::shell::{Run, Shell, say};

/// Tells the binary's build script which app to embed, so that it builds none itself.
pub const APP_VARIABLE: &str = "FORKLINE_APP";

/// The cargo profile of what is shipped and measured.
pub const RELEASE: &str = "release";

/// Builds everything that a release ships.
pub fn dist(shell: &Shell) -> Result<()> {
    release_app(shell)?;
    let built = binary(shell, RELEASE)?;
    let folder = shell.root.join("target").join("release");
    let shipped = folder.join(program_file("forkline"));
    fs::create_dir_all(&folder)?;
    // Copying a file onto itself would empty it.
    if shipped.canonicalize().ok() != Some(built.canonicalize()?) {
        fs::copy(built, &shipped)?;
    }
    say(format!("built {}", shipped.display()));
    pack(shell)
}

/// Builds the npm package's tarball.
pub fn pack(shell: &Shell) -> Result<()> {
    npm_package(shell)?;
    let folder = shell.root.join("target").join("npm");
    shell.line("npm pack --silent ./remote-agent")?.current_dir(&folder).run()?;
    let tarball = folder.join(format!("remote-agent-{}.tgz", env!("CARGO_PKG_VERSION")));
    say(format!("now, in your project: npm install {}", tarball.display()));
    Ok(())
}

/// A trunk command, with the tools that a debug build of the app needs.
pub fn trunk(shell: &Shell, args: &str) -> Result<Command> {
    setup::node(shell)?;
    setup::tools(shell, &[Tool::WasmTarget, Tool::WasmBindgen, Tool::Trunk])?;
    let mut command = shell.line(&format!("trunk --skip-version-check {args}"))?;
    // Trunk refuses every value but `true` and `false`, and the convention is `1`.
    if std::env::var_os("NO_COLOR").is_some() {
        command.env("NO_COLOR", "true");
    }
    Ok(command)
}

/// Builds the optimised app into `dist/`, with compressed copies of its files.
pub fn release_app(shell: &Shell) -> Result<()> {
    setup::tools(shell, &[Tool::WasmTarget, Tool::WasmOpt])?;
    trunk(shell, "build --release --dist target/app")?.run()?;
    let (built, dist) = (shell.root.join("target").join("app"), shell.root.join("dist"));
    fs::create_dir_all(&dist)?;
    // The binary embeds `dist/`, so writing the same app again would have it compiled again.
    let app = files_under(&built)?;
    if files_under(&dist)? != app {
        fs::remove_dir_all(&dist)?;
        for (name, bytes) in app {
            let file = dist.join(name);
            fs::create_dir_all(file.parent().unwrap_or(&dist))?;
            fs::write(file, bytes)?;
        }
    }
    Ok(())
}

/// The contents of each file under `folder`, by its path from there.
fn files_under(folder: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let (mut files, mut folders) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(next) = folders.pop() {
        for entry in fs::read_dir(next)? {
            let path = entry?.path();
            if path.is_dir() {
                folders.push(path);
            } else {
                files.insert(path.strip_prefix(folder)?.to_owned(), fs::read(&path)?);
            }
        }
    }
    Ok(files)
}

/// Builds a binary that embeds `dist/`, and gives its path.
pub fn binary(shell: &Shell, profile: &str) -> Result<PathBuf> {
    optimised(shell, profile, "--package forkline")?;
    Ok(shell.target_dir()?.join(profile).join(program_file("forkline")))
}

/// Runs a build in which the binary takes `dist/` as it is.
pub fn optimised(shell: &Shell, profile: &str, args: &str) -> Result<()> {
    let mut cargo = shell.line(&format!("cargo build --profile {profile} {args}"))?;
    cargo.env(APP_VARIABLE, shell.root.join("dist")).run()
}

/// Builds `target/npm/remote-agent`.
pub fn npm_package(shell: &Shell) -> Result<()> {
    setup::tools(shell, &[Tool::WasmTarget, Tool::WasmBindgen, Tool::WasmOpt])?;
    setup::node_packages(shell)?;
    shell.line("node build.js")?.current_dir(shell.root.join("crates/remote-agent-js")).run()
}

/// The name of a program's file on this system.
pub fn program_file(name: &str) -> String {
    format!("{name}{EXE_SUFFIX}")
}
