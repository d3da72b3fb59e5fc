//! The pinned conda-forge environments.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::shell::{Run, Shell, say};

/// Written last, so that an environment whose set-up was interrupted is never used.
const MARKER: &str = "forkline-complete";

pub const RUST: Environment = Environment {
    folder: "rust-1.96.0",
    packages: "rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0 wasm-pack=0.14.0 trunk=0.21.14 \
               binaryen=121",
};

pub const LINTERS: Environment =
    Environment { folder: "linters", packages: "cargo-deny=0.19.0 cargo-machete=0.9.1" };

pub const FIREFOX: Environment =
    Environment { folder: "firefox", packages: "firefox=157.0 geckodriver=0.37.1" };

pub const POSTGRES: Environment = Environment { folder: "postgres", packages: "postgresql=18.6" };

pub const NGINX: Environment = Environment { folder: "nginx", packages: "nginx=1.31.1" };

/// A set of packages and its folder in the cache.
#[derive(Clone, Copy)]
pub struct Environment {
    folder: &'static str,
    packages: &'static str,
}

/// The program that can create environments, if there is one.
pub fn installer(shell: &Shell) -> Option<PathBuf> {
    shell.find("micromamba").or_else(|| shell.find("conda"))
}

impl Environment {
    fn is_complete(self, cache: &Path) -> bool {
        let marker = fs::read_to_string(cache.join(self.folder).join(MARKER));
        marker.is_ok_and(|packages| packages == self.packages)
    }

    /// Its folder, once it is complete.
    pub fn complete_prefix(self, cache: &Path) -> Option<PathBuf> {
        self.is_complete(cache).then(|| cache.join(self.folder))
    }

    /// Where its programs are on Unix and on Windows; nowhere until it is complete.
    pub fn program_folders(self, cache: &Path) -> Vec<PathBuf> {
        let Some(prefix) = self.complete_prefix(cache) else { return Vec::new() };
        vec![prefix.join("bin"), prefix.join("Library").join("bin")]
    }

    /// Creates it, in place of whatever an interrupted run or other versions have left.
    pub fn create(self, shell: &Shell, installer: &Path) -> Result<()> {
        let _lock = super::lock(&shell.cache)?;
        if self.is_complete(&shell.cache) {
            return Ok(());
        }
        let prefix = shell.cache.join(self.folder);
        say(format!("creating a conda-forge environment in {}", prefix.display()));
        if prefix.exists() {
            fs::remove_dir_all(&prefix)?;
        }
        shell
            .command(installer)?
            .args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"])
            .arg("--prefix")
            .arg(&prefix)
            .args(self.packages.split(' '))
            .run()?;
        Ok(fs::write(prefix.join(MARKER), self.packages)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_finished_environment_of_the_pinned_versions_is_used() {
        let cache = tempfile::tempdir().unwrap();
        let prefix = cache.path().join(FIREFOX.folder);
        fs::create_dir_all(prefix.join("bin")).unwrap();
        assert!(FIREFOX.program_folders(cache.path()).is_empty());

        fs::write(prefix.join(MARKER), "firefox=1.0").unwrap();
        assert!(FIREFOX.program_folders(cache.path()).is_empty());

        fs::write(prefix.join(MARKER), FIREFOX.packages).unwrap();
        assert!(FIREFOX.program_folders(cache.path()).contains(&prefix.join("bin")));
    }
}
