//! What `--store` names, and the commands that work on a store alone.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use forkline::Store;

pub enum Place {
    Memory,
    File(PathBuf),
    Postgres { url: String, may_create: bool },
}

impl Place {
    pub fn of(choice: Option<&str>) -> Result<Self> {
        Ok(match choice {
            Some("memory") => Self::Memory,
            Some(url) if url.starts_with("postgres://") || url.starts_with("postgresql://") => {
                Self::Postgres { url: url.into(), may_create: true }
            }
            // It may hold a password, so it is not repeated.
            Some(url) if url.contains("://") => {
                bail!("--store takes 'memory', the path of a SQLite file, or a postgres:// URL")
            }
            Some(path) => Self::File(std::path::absolute(path)?),
            None => {
                let folder = dirs::data_local_dir()
                    .context("you have no data folder; name a file with --store")?;
                Self::File(folder.join("forkline").join("forkline.db"))
            }
        })
    }

    /// Opening a store creates it, which a mistyped name must not do here.
    fn existing(choice: Option<&str>) -> Result<Self> {
        let mut place = Self::of(choice)?;
        match &mut place {
            Self::Postgres { may_create, .. } => *may_create = false,
            Self::Memory => bail!("a store in memory can be reached only by its own server"),
            Self::File(path) => {
                let has_content = path.metadata().is_ok_and(|file| file.len() > 0);
                ensure!(has_content, "there is no store at {}", path.display());
            }
        }
        Ok(place)
    }

    fn open(self) -> Result<(Store, String)> {
        Ok(match self {
            Self::Memory => (Store::memory()?, "in memory, until the server stops".into()),
            Self::File(path) => (Store::open(&path)?, path.display().to_string()),
            Self::Postgres { url, may_create } => {
                let connect = if may_create { Store::connect } else { Store::connect_existing };
                (connect(&url)?, Store::describe_url(&url)?)
            }
        })
    }
}

/// The store, and where to tell the user that it is.
pub fn open(choice: Option<&str>) -> Result<(Store, String)> {
    Place::of(choice)?.open()
}

/// Like [`open`], but it creates none.
pub fn open_existing(choice: Option<&str>) -> Result<(Store, String)> {
    Place::existing(choice)?.open()
}

pub async fn check(choice: Option<&str>) -> Result<()> {
    let (store, place) = open_existing(choice)?;
    let report = store.check().await.with_context(|| format!("cannot check {place}"))?;
    report.problems.iter().for_each(|problem| println!("{problem}"));
    ensure!(report.problems.is_empty(), "{place} has problems: {}", report.problems.len());
    println!("{place} is sound: {} snapshots", report.snapshots);
    Ok(())
}

pub fn backup(choice: Option<&str>, copy: &Path) -> Result<()> {
    let Place::File(path) = Place::existing(choice)? else {
        bail!("backup copies a SQLite store; for PostgreSQL, use pg_dump");
    };
    Store::backup(&path, copy)?;
    println!("copied {} to {}", path.display(), copy.display());
    Ok(())
}
