//! Copies a store's file while it is in use.

use std::path::Path;

use super::open;
use crate::backend::Result;
use crate::error::BoxError;
use crate::{Store, StoreError};

impl Store {
    /// Copies the SQLite store at `path`, as it is at one moment, to the new file `copy`. The copy
    /// appears whole or not at all, and only its user can read it.
    pub fn backup(path: impl AsRef<Path>, copy: impl AsRef<Path>) -> Result<()> {
        let (path, copy) = (path.as_ref(), copy.as_ref());
        let source = open::existing(path)?;
        let write = || -> std::result::Result<(), BoxError> {
            let copy = std::path::absolute(copy)?;
            if copy.exists() {
                return Err("it exists".into());
            }
            let unfinished =
                tempfile::NamedTempFile::new_in(copy.parent().ok_or("it has no folder")?)?;
            source.execute(
                "VACUUM INTO ?",
                [unfinished.path().to_str().ok_or("its path is not UTF-8")?],
            )?;
            unfinished.as_file().sync_all()?;
            unfinished.persist_noclobber(&copy).map(drop).map_err(|failed| failed.error.into())
        };
        write().map_err(|cause| {
            StoreError::Invalid(format!("cannot write {}: {cause}", copy.display()))
        })
    }
}
