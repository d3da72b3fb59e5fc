//! Runs a Genkit agent spec. Fails unless it has cases, and all of them pass.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use forkline_tests::conformance::{read_cases, run_case};

#[derive(Parser)]
struct Options {
    /// The spec, in YAML
    file: PathBuf,
}

#[tokio::main]
async fn main() -> ExitCode {
    let cases = read_cases(&Options::parse().file).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        Vec::new()
    });
    let (mut passed, mut failed) = (0, 0);
    for case in cases {
        let name = case["name"].as_str().unwrap_or("(no name)");
        match run_case(&case).await {
            Ok(()) => {
                passed += 1;
                println!("ok      {name}");
            }
            Err(error) => {
                failed += 1;
                println!("FAILED  {name}\n        {error:#}");
            }
        }
    }
    println!("{passed} passed, {failed} failed");
    if passed > 0 && failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
