//! Every test that needs only Rust, Node and a browser, and those on PostgreSQL and nginx.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::build;
use crate::setup::{self, NGINX, POSTGRES, Server, Tool};
use crate::shell::{Run, Shell, say};

/// All but the first three are folders of Node tests under `tests/`.
const SUITES: [&str; 9] =
    ["rust", "examples", "postgres", "wasm", "cli", "npm", "interop", "browser", "nodes"];

/// The servers that some suites need, with those suites.
const SERVERS: [(Server, &[&str]); 2] = [(POSTGRES, &["postgres", "nodes"]), (NGINX, &["nodes"])];

/// `tests/rust` again, with the tests that need PostgreSQL, and less those of SQLite's own files.
const ON_POSTGRES: &str = "node tests/nodes/with-postgres.js \
    cargo test --workspace --test rust -- --include-ignored --skip sqlite";

/// An example that is a benchmark, and so belongs to `cargo xtask bench`.
const BENCHMARK_EXAMPLE: &str = "speed";

/// Runs the `chosen` suites, or all of them.
pub fn test(shell: &Shell, args: &[&str]) -> Result<()> {
    let chosen: &[&str] = &Vec::from_iter(args.iter().copied().filter(|arg| *arg != "--no-skip"));
    if let Some(unknown) = chosen.iter().find(|suite| !SUITES.contains(suite)) {
        bail!("there is no suite `{unknown}`; choose from {}", SUITES.join(", "));
    }
    let suites = if chosen.is_empty() { &SUITES } else { chosen };
    let runs = |any_of: &[&str]| any_of.iter().any(|suite| suites.contains(suite));

    // Set-up comes first, since it may change the compiler.
    if runs(&["wasm"]) {
        setup::tools(shell, &[Tool::WasmTarget, Tool::WasmBindgen, Tool::WasmPack])?;
    }
    let browsers = if runs(&["wasm", "npm", "browser"]) { setup::browsers(shell)? } else { vec![] };
    let (mut servers, mut missing, mut skipped) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (server, needing) in SERVERS.into_iter().filter(|(_, needing)| runs(needing)) {
        if let Some(program) = server.find_or_set_up(shell)? {
            servers.push((server.variable, program));
            continue;
        }
        // Only a run that asked for nothing in particular may leave suites out.
        ensure!(args.is_empty(), "install {}, or conda to get it", server.name);
        missing.push(server.name);
        skipped.extend(needing.iter().copied());
    }
    let suites: Vec<&str> = suites.iter().copied().filter(|it| !skipped.contains(it)).collect();
    if ["npm", "interop", "nodes"].iter().any(|suite| suites.contains(suite)) {
        build::npm_package(shell)?;
    }
    if runs(&["cli", "browser"]) {
        build::trunk(shell, "build")?.run()?;
    }
    let binaries = build_programs(shell)?;

    for &suite in &suites {
        match suite {
            "rust" => shell.line("cargo test --workspace --no-fail-fast")?.run()?,
            "examples" => examples(shell, &binaries.join("examples"))?,
            "postgres" => shell.line(ON_POSTGRES)?.envs(servers.clone()).run()?,
            folder => {
                setup::node_packages(shell)?;
                let mut node = shell.line("node --test --test-reporter=spec")?;
                node.args(node_tests(shell, folder)?).envs(browsers.iter().cloned());
                node.envs(servers.clone()).env("FORKLINE_BIN_DIR", &binaries).run()?;
            }
        }
    }
    let mut summary = format!("passed: {}", suites.join(", "));
    if !missing.is_empty() {
        let (skipped, missing) = (Vec::from_iter(skipped).join(", "), missing.join(" and "));
        summary += &format!("; NOT RUN: {skipped} (install {missing}, or conda)");
    }
    say(summary);
    Ok(())
}

/// Builds the tests and the programs that they run, and gives the programs' folder.
pub fn build_programs(shell: &Shell) -> Result<PathBuf> {
    // The same packages and features as `cargo test --workspace`, so nothing is compiled twice.
    let programs = "--bin forkline --bin fixture-server";
    shell.line(&format!("cargo build --workspace --tests --examples {programs}"))?.run()?;
    Ok(shell.target_dir()?.join("debug"))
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
