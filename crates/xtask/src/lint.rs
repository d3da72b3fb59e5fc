//! The formatter and the linters, with warnings denied.

use anyhow::Result;

use crate::build;
use crate::setup::{self, Tool, WASM_TARGET};
use crate::shell::{Run, Shell};

const WASM_PACKAGES: [&str; 3] = ["remote-agent", "remote-agent-js", "forkline-web"];

/// Runs them all, the quickest first.
pub fn lint(shell: &Shell) -> Result<()> {
    setup::tools(shell, &[Tool::WasmTarget, Tool::Clippy, Tool::Rustfmt])?;
    setup::tools(shell, &[Tool::CargoDeny, Tool::CargoMachete])?;
    setup::node_packages(shell)?;
    shell.line("cargo fmt --all --check")?.run()?;
    shell.line("npm run --silent lint")?.run()?;
    shell.line("cargo-machete")?.run()?;
    shell.line("cargo-deny check licenses sources")?.run()?;

    let wasm_packages = WASM_PACKAGES.map(|name| format!("--package {name}")).join(" ");
    let host = "--workspace --features forkline-bundle/command";
    for scope in [host, &format!("--target {WASM_TARGET} {wasm_packages}")] {
        shell.line(&format!("cargo clippy {scope} --all-targets -- --deny warnings"))?.run()?;
    }
    let mut rustdoc = shell.line(&format!("cargo doc --no-deps {host}"))?;
    rustdoc.env("RUSTDOCFLAGS", "--deny warnings").run()?;
    let fuzz_clippy = "cargo clippy --no-default-features -- --deny warnings";
    for line in ["cargo fmt --check", fuzz_clippy] {
        shell.line(line)?.current_dir(shell.root.join("fuzz")).run()?;
    }
    // The TypeScript imports the wasm's generated bindings, so tsc runs as part of this build.
    build::npm_package(shell)
}
