//! Where an export of many files goes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use zip::ZipWriter;
use zip::write::{SimpleFileOptions, StreamWriter};

pub(super) trait Folder: Send {
    /// `path` is relative, with `/` between its parts.
    fn put(&mut self, path: &str, content: &[u8]) -> io::Result<()>;

    fn finish(self) -> io::Result<()>;
}

pub(super) struct Directory(pub PathBuf);

impl Folder for Directory {
    fn put(&mut self, path: &str, content: &[u8]) -> io::Result<()> {
        let path = self.0.join(path);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::create_new(path)?.write_all(content)
    }

    fn finish(self) -> io::Result<()> {
        fs::create_dir_all(self.0)
    }
}

pub(super) struct Zip<W: Write>(ZipWriter<StreamWriter<W>>);

impl<W: Write> Zip<W> {
    pub(super) fn new(out: W) -> Self {
        Self(ZipWriter::new_stream(out))
    }
}

impl<W: Write + Send> Folder for Zip<W> {
    fn put(&mut self, path: &str, content: &[u8]) -> io::Result<()> {
        self.0.start_file(path, SimpleFileOptions::default().compression_level(Some(1)))?;
        self.0.write_all(content)
    }

    fn finish(self) -> io::Result<()> {
        self.0.finish()?.flush()
    }
}
