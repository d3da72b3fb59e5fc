//! Finds PostgreSQL and nginx for the tests, which start throwaway servers from them.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::conda::{self, Environment};
use crate::shell::Shell;

const SHARED_CACHE: &str = "/var/cache/forkline";

/// A server that the tests can run.
#[derive(Clone, Copy)]
pub struct Server {
    /// What people call it.
    pub name: &'static str,
    /// Tells the tests where its program is.
    pub variable: &'static str,
    program: &'static str,
    /// Where packages put it that leave it off PATH. A `*` stands for a folder of any name.
    usual_folders: &'static [&'static str],
    environment: Environment,
    /// The program's folder in that environment.
    environment_folder: &'static str,
}

pub const POSTGRES: Server = Server {
    name: "PostgreSQL",
    variable: "FORKLINE_INITDB",
    program: "initdb",
    usual_folders: &["/usr/lib/postgresql/*/bin", "/usr/*/bin", "/opt/homebrew/opt/*/bin"],
    environment: conda::POSTGRES,
    environment_folder: "bin",
};

pub const NGINX: Server = Server {
    name: "nginx",
    variable: "FORKLINE_NGINX",
    program: "nginx",
    usual_folders: &["/usr/sbin", "/usr/local/sbin"],
    environment: conda::NGINX,
    environment_folder: "sbin",
};

impl Server {
    /// Its program: one that is installed, else conda-forge's, else `None`.
    pub fn find_or_set_up(self, shell: &Shell) -> Result<Option<PathBuf>> {
        let usual = self.usual_folders.iter().flat_map(|pattern| folders(pattern));
        let mut places = std::iter::once(PathBuf::new()).chain(usual);
        if let Some(installed) = places.find_map(|folder| shell.find(folder.join(self.program))) {
            // The rest of its programs are beside the file, and not always beside a link to it.
            return Ok(Some(installed.canonicalize()?));
        }
        // Started by root, a server runs as another user, who cannot read root's own cache.
        let is_root = shell.probe("id -u").is_some_and(|id| id == "0");
        let cache = if is_root { SHARED_CACHE.into() } else { shell.cache.clone() };
        let shell = &Shell { root: shell.root.clone(), cache };
        if let Some(installer) = conda::installer(shell) {
            self.environment.create(shell, &installer)?;
        }
        let prefix = self.environment.complete_prefix(&shell.cache);
        Ok(prefix.and_then(|it| shell.find(it.join(self.environment_folder).join(self.program))))
    }
}

fn folders(pattern: &str) -> Vec<PathBuf> {
    let Some((parent, rest)) = pattern.split_once("/*/") else { return vec![pattern.into()] };
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    entries.map(|entry| entry.path().join(rest)).collect()
}
