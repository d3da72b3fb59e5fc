//! Chooses the browsers that the tests run in.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::conda;
use crate::shell::{Shell, say};

struct Browser {
    /// Tells the tests where it is.
    variable: &'static str,
    programs: &'static [&'static str],
    driver: &'static str,
}

const CHROMIUM: Browser = Browser {
    variable: "FORKLINE_CHROMIUM",
    programs: &[
        "chromium",
        "chromium-browser",
        "google-chrome",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    ],
    driver: "chromedriver",
};

const FIREFOX: Browser = Browser {
    variable: "FORKLINE_FIREFOX",
    programs: &[
        "firefox",
        "/Applications/Firefox.app/Contents/MacOS/firefox",
        r"C:\Program Files\Mozilla Firefox\firefox.exe",
    ],
    driver: "geckodriver",
};

impl Browser {
    fn find(&self, shell: &Shell) -> Option<PathBuf> {
        self.programs.iter().find_map(|program| shell.find(program))
    }

    fn is_ready(&self, shell: &Shell) -> bool {
        self.find(shell).is_some() && shell.find(self.driver).is_some()
    }
}

/// Gets Firefox and its driver from conda-forge, if they are missing and conda is not.
pub(super) fn add_firefox(shell: &Shell) -> Result<()> {
    match conda::installer(shell) {
        Some(installer) if !FIREFOX.is_ready(shell) => conda::FIREFOX.create(shell, &installer),
        _ => Ok(()),
    }
}

/// The environment variables that name the browsers to test in: those installed with their driver,
/// else conda-forge's Firefox, else those installed without, whose driver wasm-pack downloads.
pub fn browsers(shell: &Shell) -> Result<Vec<(&'static str, PathBuf)>> {
    if !CHROMIUM.is_ready(shell) {
        add_firefox(shell)?;
    }
    let any_is_ready = CHROMIUM.is_ready(shell) || FIREFOX.is_ready(shell);
    let mut chosen = Vec::new();
    for browser in [CHROMIUM, FIREFOX] {
        let Some(path) = browser.find(shell) else { continue };
        if any_is_ready && !browser.is_ready(shell) {
            say(format!("not testing in {}: {} is missing", path.display(), browser.driver));
        } else {
            say(format!("testing in {}", path.display()));
            chosen.push((browser.variable, path));
        }
    }
    ensure!(!chosen.is_empty(), "the tests need Chrome, Chromium or Firefox, or conda to get one");
    Ok(chosen)
}
