//! The commands that build something and then run it.

use std::process::{Child, ExitCode};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Result, ensure};

use crate::build::RELEASE;
use crate::setup::POSTGRES;
use crate::shell::{Run, Shell};
use crate::{build, setup};

/// Where `trunk serve` shows the app.
const DEV_ORIGINS: [&str; 2] = ["http://127.0.0.1:8080", "http://localhost:8080"];

/// Serves the app from a build that is quick to make and quick enough to use.
pub fn demo(shell: &Shell, args: &[&str]) -> Result<ExitCode> {
    build::release_app(shell)?;
    let mut server = shell.command(build::binary(shell, "demo")?)?;
    server.arg("serve").args(args).current_dir(env::current_dir()?).hand_over()
}

/// Runs a debug server and `trunk serve` until either ends.
pub fn dev(shell: &Shell, args: &[&str]) -> Result<()> {
    let mut trunk = build::trunk(shell, "serve")?;
    shell.line("cargo build --package forkline")?.run()?;
    let binary = shell.target_dir()?.join("debug").join(build::program_file("forkline"));
    let mut server = shell.command(binary)?;
    server.arg("serve").args(DEV_ORIGINS.map(|origin| format!("--allow-origin={origin}")));
    server.args(args).current_dir(env::current_dir()?);

    let mut children = [("the server", Guard(server.spawn()?)), ("trunk", Guard(trunk.spawn()?))];
    loop {
        for (name, Guard(child)) in &mut children {
            if let Some(status) = child.try_wait()? {
                ensure!(status.success(), "{name} ended with {status}");
                return Ok(());
            }
        }
        thread::sleep(Duration::from_millis(200));
    }
}

/// Ends a process when it is dropped.
struct Guard(Child);

impl Drop for Guard {
    fn drop(&mut self) {
        let _already_ended = self.0.kill();
    }
}

/// Builds what the chosen benchmarks measure, and runs them.
pub fn bench(shell: &Shell, args: &[&str]) -> Result<()> {
    setup::node_packages(shell)?;
    let mut plan = shell.line("node bench/main.js --list-builds")?;
    let plan = plan.args(args).stderr(std::process::Stdio::inherit()).output()?;
    ensure!(plan.status.success(), "the benchmarks were not started");
    let builds = String::from_utf8(plan.stdout)?;
    let needs = |build| builds.lines().any(|line| line == build);
    if needs("npm") {
        build::npm_package(shell)?;
    }
    if needs("app") {
        build::release_app(shell)?;
    }
    if needs("binary") {
        build::binary(shell, RELEASE)?;
    }
    if needs("speed") {
        // With the binary's features, so that the model's dependencies are compiled once.
        let packages = "--package forkline --package forkline-local-model";
        build::optimised(shell, RELEASE, &format!("{packages} --example speed"))?;
    }
    if needs("programs") {
        let programs = "--bin fixture-server --bin timed-client";
        build::optimised(
            shell,
            RELEASE,
            &format!("--package forkline --package forkline-tests {programs}"),
        )?;
    }
    let initdb = if needs("postgres") { POSTGRES.find_or_set_up(shell)? } else { None };
    let binaries = shell.target_dir()?.join(RELEASE);
    let mut node = shell.line("node bench/main.js")?;
    node.envs(initdb.map(|program| (POSTGRES.variable, program)));
    node.args(args).env("FORKLINE_BIN_DIR", binaries).run()
}

/// Runs a Genkit agent spec. The runner's count of passes and failures is the last line.
pub fn conformance(shell: &Shell, file: &str) -> Result<ExitCode> {
    let mut runner = shell.line("cargo run --package forkline-tests --bin conformance --")?;
    runner.arg(std::path::absolute(file)?).hand_over()
}

/// Runs any program with the tools that have been set up.
pub fn exec(shell: &Shell, program: &str, args: &[&str]) -> Result<ExitCode> {
    shell.command(program)?.args(args).current_dir(env::current_dir()?).hand_over()
}
