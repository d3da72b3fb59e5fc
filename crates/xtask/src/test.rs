//! Every test that needs only Rust, Node and a browser.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::build;
use crate::setup::{self, Tool};
use crate::shell::{Run, Shell, say};

/// All but the first two are folders of Node tests under `tests/`.
const SUITES: [&str; 7] = ["rust", "examples", "wasm", "cli", "npm", "interop", "browser"];

/// An example that is a benchmark, and so belongs to `cargo xtask bench`.
const BENCHMARK_EXAMPLE: &str = "speed";

/// Runs the `chosen` suites, or all of them.
pub fn test(shell: &Shell, chosen: &[&str]) -> Result<()> {
    if let Some(unknown) = chosen.iter().find(|suite| !SUITES.contains(suite)) {
        bail!("there is no suite `{unknown}`; choose from {}", SUITES.join(", "));
    }
    let suites = if chosen.is_empty() { &SUITES } else { chosen };
    let runs = |any_of: &[&str]| any_of.iter().any(|suite| suites.contains(suite));

    // Set-up comes first, since it may change the compiler.
    if runs(&["wasm"]) {
        setup::tools(shell, &[Tool::WasmTarget, Tool::WasmBindgen, Tool::WasmPack])?;
    }
    let browsers = if runs(&["wasm", "browser"]) { setup::browsers(shell)? } else { vec![] };
    if runs(&["npm", "interop"]) {
        build::npm_package(shell)?;
    }
    if runs(&["cli", "browser"]) {
        build::trunk(shell, "build")?.run()?;
    }
    // The same packages and features as `cargo test --workspace`, so nothing is compiled twice.
    let programs = "--bin forkline --bin fixture-server";
    shell.line(&format!("cargo build --workspace --tests --examples {programs}"))?.run()?;
    let binaries = shell.target_dir()?.join("debug");

    for &suite in suites {
        match suite {
            "rust" => shell.line("cargo test --workspace --no-fail-fast")?.run()?,
            "examples" => examples(shell, &binaries.join("examples"))?,
            folder => {
                setup::node_packages(shell)?;
                let mut node = shell.line("node --test --test-reporter=spec")?;
                node.args(node_tests(shell, folder)?).envs(browsers.iter().cloned());
                node.env("FORKLINE_BIN_DIR", &binaries).run()?;
            }
        }
    }
    say(format!("passed: {}", suites.join(", ")));
    Ok(())
}

fn examples(shell: &Shell, folder: &Path) -> Result<()> {
    let metadata = shell.metadata()?;
    let packages = metadata["packages"].as_array().context("cargo listed no packages")?;
    let targets = packages.iter().filter_map(|package| package["targets"].as_array()).flatten();
    let examples = targets.filter(|target| target["kind"][0] == "example");
    let names = examples.filter_map(|example| example["name"].as_str());
    let names: Vec<_> = names.filter(|name| *name != BENCHMARK_EXAMPLE).collect();
    ensure!(!names.is_empty(), "the workspace has no examples");
    for name in names {
        shell.command(folder.join(build::program_file(name)))?.run()?;
    }
    Ok(())
}

/// The test files of a folder, listed here because Node's versions differ on folders and globs.
fn node_tests(shell: &Shell, folder: &str) -> Result<Vec<PathBuf>> {
    let folder = Path::new("tests").join(folder);
    let mut files = Vec::new();
    let entries = fs::read_dir(shell.root.join(&folder));
    for entry in entries.with_context(|| format!("cannot read {}", folder.display()))? {
        files.push(folder.join(entry?.file_name()));
    }
    files.retain(|file| file.to_string_lossy().ends_with(".test.js"));
    files.sort();
    ensure!(!files.is_empty(), "{} has no tests", folder.display());
    Ok(files)
}
