//! The project's chores. Each command sets up the tools that it needs and finds missing.

mod build;
mod installs;
mod lint;
mod run;
mod setup;
mod shell;
mod stress;
mod test;

use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::shell::Shell;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  demo [ARG]...       build and serve the app; the arguments go to `forkline serve`
  dev [ARG]...        the same with debug builds, and `trunk serve` for live reload
  test [SUITE]...     run every test, or only: rust, examples, wasm, cli, npm, interop, browser,
                      postgres, nodes; with --no-skip, a missing PostgreSQL or nginx is an error
  lint                run rustfmt, clippy, rustdoc, cargo-deny, cargo-machete, oxlint and tsc
  pack                build the npm package's tarball in target/npm
  dist                build that, and target/release/forkline
  installs [NAME]...  install the packages in new projects, or only: manifest, node, script, vite,
                      worker, webpack, next, client, crates, command, library
  bench [SECTION]...  run the benchmarks; `bench --help` lists the sections
  crash [ARG]...      kill the server 200 times under load; takes --kills N and --seed S
  soak [ARG]...       hold 2,000 streams for ten minutes; takes --streams N and --minutes N
  fuzz [ARG]...       fuzz the parsers and file readers; the arguments go to libFuzzer
  conformance FILE    run a Genkit agent spec
  setup               set up every tool, and Firefox
  exec COMMAND...     run any command, with the tools that were set up on its PATH";

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    dispatch(&args.iter().map(String::as_str).collect::<Vec<_>>()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn dispatch(args: &[&str]) -> Result<ExitCode> {
    let shell = &Shell::new()?;
    match args {
        ["demo", args @ ..] => return run::demo(shell, args),
        ["conformance", file] => return run::conformance(shell, file),
        ["exec", program, args @ ..] => return run::exec(shell, program, args),
        ["dev", args @ ..] => run::dev(shell, args)?,
        ["bench", args @ ..] => run::bench(shell, args)?,
        [script @ ("crash" | "soak"), args @ ..] => stress::durability(shell, script, args)?,
        ["fuzz", args @ ..] => stress::fuzz(shell, args)?,
        ["test", suites @ ..] => test::test(shell, suites)?,
        ["installs", names @ ..] => installs::installs(shell, names)?,
        ["lint"] => lint::lint(shell)?,
        ["pack"] => build::pack(shell)?,
        ["dist"] => build::dist(shell)?,
        ["setup"] => setup::everything(shell)?,
        [] | ["help" | "--help" | "-h"] => println!("{USAGE}"),
        _ => bail!("`cargo xtask {}` is not a command\n\n{USAGE}", args.join(" ")),
    }
    Ok(ExitCode::SUCCESS)
}
