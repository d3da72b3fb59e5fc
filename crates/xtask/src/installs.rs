//! Installs the packages as their users do, in new projects outside the repository.

use anyhow::{Result, bail};

use crate::shell::{Run, Shell, say};
use crate::{build, setup, test};

/// Each check's name and its test file. Those of the npm package come first, being the quickest.
const CHECKS: [(&str, &str); 11] = [
    ("manifest", "tests/npm/manifest.test.js"),
    ("node", "tests/npm/package.test.js"),
    ("script", "tests/npm/examples.test.js"),
    ("vite", "tests/install/vite.test.js"),
    ("worker", "tests/install/worker.test.js"),
    ("webpack", "tests/install/webpack.test.js"),
    ("next", "tests/install/next.test.js"),
    ("client", "tests/install/client.test.js"),
    ("crates", "tests/install/crates.test.js"),
    ("command", "tests/install/command.test.js"),
    ("library", "tests/install/library.test.js"),
];

/// Runs the `chosen` checks, or all of them.
pub fn installs(shell: &Shell, chosen: &[&str]) -> Result<()> {
    let all = CHECKS.map(|(name, _)| name);
    if let Some(unknown) = chosen.iter().find(|name| !all.contains(name)) {
        bail!("there is no check `{unknown}`; choose from {}", all.join(", "));
    }
    let chosen = if chosen.is_empty() { &all } else { chosen };
    let browsers = setup::browsers(shell)?;
    build::npm_package(shell)?;
    let binaries = test::build_programs(shell)?;
    // The new projects share one build folder, so that a dependency is compiled once.
    let builds = shell.target_dir()?.join("installs");
    // One at a time, since Node would run the files side by side and in another order.
    for (_, file) in CHECKS.iter().filter(|(name, _)| chosen.contains(name)) {
        let mut node = shell.line("node --test --test-reporter=spec")?;
        node.arg(file).envs(browsers.iter().cloned()).env_remove(build::APP_VARIABLE);
        node.env("CARGO_TARGET_DIR", &builds).env("CARGO_PROFILE_DEV_DEBUG", "0");
        node.env("FORKLINE_BIN_DIR", &binaries).run()?;
    }
    say(format!("passed: {}", chosen.join(", ")));
    Ok(())
}
