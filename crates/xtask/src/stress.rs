//! The checks that take minutes: kills, the soak and fuzzing.

use std::fs;

use anyhow::{Context, Result};

use crate::shell::{Run, Shell};
use crate::{build, setup};

/// Runs a script of `tests/durability` against the release binary.
pub fn durability(shell: &Shell, script: &str, args: &[&str]) -> Result<()> {
    setup::node_packages(shell)?;
    let binary = build::binary(shell, build::RELEASE)?;
    let binaries = binary.parent().context("the binary has no folder")?;
    let mut node = shell.line(&format!("node tests/durability/{script}.js"))?;
    node.args(args).env("FORKLINE_BIN_DIR", binaries).run()
}

/// Runs each fuzz target in turn. `args` go to libFuzzer, and override what is set here.
pub fn fuzz(shell: &Shell, args: &[&str]) -> Result<()> {
    let (package, output) = (shell.root.join("fuzz"), shell.target_dir()?.join("fuzz"));
    for seeds in fs::read_dir(package.join("seeds"))? {
        let seeds = seeds?;
        let corpus = output.join("corpus").join(seeds.file_name());
        fs::create_dir_all(&corpus)?;
        let mut cargo = shell.line("cargo run --bin")?;
        cargo.arg(seeds.file_name()).current_dir(&package).env("CARGO_TARGET_DIR", &output);
        cargo.args([
            "--",
            "-max_total_time=15",
            "-timeout=5",
            "-verbosity=0",
            "-print_final_stats=1",
        ]);
        cargo.arg(format!("-artifact_prefix={}-", corpus.display()));
        cargo.args(args).args([corpus, seeds.path()]).run()?;
    }
    Ok(())
}
