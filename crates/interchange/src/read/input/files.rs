//! The files of an input, wherever they are: in a folder, in a zip, or in a zip within either.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use zip::{CompressionMethod, ZipArchive};

use super::inflated::Inflated;
use super::window::Window;
use crate::read::{ReadError, ReadLimits};

/// What ChatGPT and Claude export about the account, beside its chats.
const PERSONAL: &[&str] = &[
    "user.json",
    "users.json",
    "user_settings.json",
    "login_history.json",
    "memories.json",
    "message_feedback.json",
];
const MAX_ZIP_DEPTH: usize = 2;
/// Each open zip holds a file handle, or a few buffers.
const MAX_ZIPS: usize = 200;
/// A zip's list of files is held in memory, and may take this much for each file that is allowed.
const LIST_BYTES_PER_FILE: u64 = 256;
/// A zip ends with a record of 22 bytes and a comment.
const ZIP_END_BYTES: u64 = 22 + u16::MAX as u64;

/// What a file is taken for, by its name.
#[derive(Debug, PartialEq)]
pub enum Kind {
    /// It may hold conversations.
    Json,
    /// It is about the account, and is never opened.
    Personal,
    /// Genkit left it behind in the middle of a write.
    Leftover,
    /// It is read only if a conversation refers to it.
    Other,
    /// It could not be opened, for this reason.
    Unreadable(String),
}

enum Location<'a> {
    Nowhere,
    Disk(PathBuf),
    Whole(Window<'a>),
    Zip { archive: usize, entry: usize },
}

/// One file.
pub struct Entry<'a> {
    /// Its path, with forward slashes. Empty for an upload.
    pub name: String,
    pub size: u64,
    pub kind: Kind,
    /// Whether anything has read it.
    pub was_read: Cell<bool>,
    location: Location<'a>,
}

/// The files of one input.
pub struct Files<'a> {
    pub entries: Vec<Entry<'a>>,
    archives: Vec<ZipArchive<Window<'a>>>,
    assets: HashMap<String, usize>,
    limits: ReadLimits,
    unpacked: Cell<u64>,
    list_bytes_left: u64,
}

impl<'a> Files<'a> {
    /// A file by itself, which is a zip or JSON whatever its name.
    pub fn of_file(
        name: &str,
        file: impl Read + Seek + 'a,
        limits: ReadLimits,
    ) -> Result<Self, ReadError> {
        let (mut files, window) = (Self::new(limits), Window::new(file)?);
        if io::read_to_string(window.part(0, 4)).is_ok_and(|start| is_zip_start(&start)) {
            files.add_zip("", window, 1)?;
        } else {
            files.push(name.to_owned(), window.length(), Kind::Json, Location::Whole(window))?;
        }
        Ok(files)
    }

    /// Everything under `folder`.
    pub fn of_folder(folder: &Path, limits: ReadLimits) -> Result<Self, ReadError> {
        let mut files = Self::new(limits);
        let name_of = |path: &Path| {
            path.strip_prefix(folder).unwrap_or(path).to_string_lossy().replace('\\', "/")
        };
        for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path()))) {
                Ok((about, path)) if about.is_file() => {
                    files.add(name_of(&path), about.len(), Location::Disk(path), 0)?;
                }
                Ok(_) => {}
                Err(error) => {
                    let name = error.path().map(name_of).unwrap_or_default();
                    let cause = error.into_io_error();
                    files.add_unreadable(name, cause.unwrap_or(io::Error::other("links loop")))?;
                }
            }
        }
        Ok(files)
    }

    fn new(limits: ReadLimits) -> Self {
        Self {
            entries: Vec::new(),
            archives: Vec::new(),
            assets: HashMap::new(),
            limits,
            unpacked: Cell::new(0),
            list_bytes_left: (limits.files as u64).saturating_mul(LIST_BYTES_PER_FILE).max(1 << 20),
        }
    }

    /// Calls `read` with the bytes of a file. It may read other files meanwhile.
    pub fn read<T>(&self, file: usize, read: impl FnOnce(&mut dyn Read) -> T) -> io::Result<T> {
        let Entry { size, location, was_read, .. } = &self.entries[file];
        was_read.set(true);
        // The limits were checked against `size`. One more byte lets a zip check its checksum.
        let most = size.saturating_add(1);
        Ok(match location {
            Location::Nowhere => return Err(io::ErrorKind::NotFound.into()),
            Location::Disk(path) => read(&mut File::open(path)?.take(most)),
            Location::Whole(window) => read(&mut window.clone()),
            Location::Zip { archive, entry } => {
                read(&mut self.archives[*archive].clone().by_index(*entry)?.take(most))
            }
        })
    }

    /// The file that has one of ChatGPT's ids.
    pub fn asset(&self, id: &str) -> Option<usize> {
        self.assets.get(asset_id(id)?).copied()
    }

    /// Counts `bytes` as unpacked, and checks that all so far are within the limit.
    pub fn charge(&self, bytes: u64) -> Result<(), ReadError> {
        self.unpacked.update(|so_far| so_far.saturating_add(bytes));
        let limit = self.limits.total_bytes;
        if self.unpacked.get() > limit { Err(ReadError::TooLarge(limit)) } else { Ok(()) }
    }

    fn add(
        &mut self,
        name: String,
        size: u64,
        location: Location<'a>,
        depth: usize,
    ) -> Result<(), ReadError> {
        let base = name.rsplit('/').next().unwrap_or_default();
        if name.contains("__MACOSX/") || base.starts_with("._") || base == ".DS_Store" {
            return Ok(());
        }
        let id = asset_id(base);
        self.assets.extend(id.map(|id| (id.to_owned(), self.entries.len())));
        let base = base.to_lowercase();
        let kind = match base.rsplit('.').next().unwrap_or_default() {
            _ if PERSONAL.contains(&base.as_str()) => Kind::Personal,
            // What was uploaded to a chat is no chat. Real ids are long, unlike `file-2.json`.
            _ if id.is_some_and(|id| id.len() > 20) => Kind::Other,
            "json" | "jsonl" | "ndjson" => Kind::Json,
            "tmp" => Kind::Leftover,
            "zip" => {
                let opened = self.open_inner_zip(&location, size, depth);
                return match opened
                    .and_then(|zip| self.add_zip(&format!("{name}/"), zip, depth + 1))
                {
                    Err(ReadError::Io(cause)) => self.add_unreadable(name, cause),
                    other => other,
                };
            }
            _ => Kind::Other,
        };
        self.push(name, size, kind, location)
    }

    fn add_unreadable(&mut self, name: String, cause: io::Error) -> Result<(), ReadError> {
        self.push(name, 0, Kind::Unreadable(cause.to_string()), Location::Nowhere)
    }

    fn push(
        &mut self,
        name: String,
        size: u64,
        kind: Kind,
        location: Location<'a>,
    ) -> Result<(), ReadError> {
        if self.entries.len() >= self.limits.files {
            return Err(ReadError::TooManyFiles(self.limits.files));
        }
        self.charge(if kind == Kind::Json { size } else { 0 })?;
        self.entries.push(Entry { name, size, kind, was_read: Cell::new(false), location });
        Ok(())
    }

    fn add_zip(&mut self, prefix: &str, zip: Window<'a>, depth: usize) -> Result<(), ReadError> {
        // Without its end, a zip would be searched backwards to its start.
        let mut end = Vec::new();
        zip.part(zip.length().saturating_sub(ZIP_END_BYTES), ZIP_END_BYTES)
            .read_to_end(&mut end)?;
        if memchr::memmem::find(&end, b"PK\x05\x06").is_none() {
            return Err(io::Error::other("the zip is cut short; download it again").into());
        }
        let allowance = zip.allowance.clone();
        allowance.set(self.list_bytes_left);
        let opened = ZipArchive::new(zip);
        self.list_bytes_left = allowance.replace(u64::MAX);
        if self.list_bytes_left == 0 {
            return Err(ReadError::TooManyFiles(self.limits.files));
        }
        let (zip, archive) = (opened.map_err(io::Error::from)?, self.archives.len());
        self.archives.push(zip.clone());
        for entry in 0..zip.len() {
            let about = zip.by_index_data(entry).map_err(io::Error::from)?;
            let name = String::from_utf8_lossy(about.name_raw()).replace('\\', "/");
            if !name.ends_with('/') {
                let location = Location::Zip { archive, entry };
                self.add(format!("{prefix}{name}"), about.size(), location, depth)?;
            }
        }
        Ok(())
    }

    fn open_inner_zip(
        &self,
        location: &Location<'a>,
        size: u64,
        depth: usize,
    ) -> Result<Window<'a>, ReadError> {
        if depth >= MAX_ZIP_DEPTH || self.archives.len() >= MAX_ZIPS {
            return Err(io::Error::other("there are too many zips, or zips within zips").into());
        }
        let (mut outer, entry) = match location {
            Location::Zip { archive, entry } => (self.archives[*archive].clone(), *entry),
            Location::Disk(path) => return Ok(Window::new(File::open(path)?)?),
            Location::Whole(_) | Location::Nowhere => unreachable!("only listed files are added"),
        };
        let whole = outer.clone().into_inner();
        // Opening it refuses a password, and any method but the two below.
        let file = outer.by_index(entry).map_err(io::Error::from)?;
        let packed = whole.part(file.data_start().unwrap_or_default(), file.compressed_size());
        if file.compression() == CompressionMethod::Stored {
            return Ok(packed);
        }
        self.charge(size)?;
        // A few hundred checkpoints over all of the parts take some 10 MB.
        let spacing = (whole.length().max(size) / 256).max(1 << 20);
        Ok(Window::new(Inflated::new(packed, size, spacing))?)
    }
}

fn is_zip_start(start: &str) -> bool {
    matches!(start, "PK\x03\x04" | "PK\x05\x06")
}

/// The id that starts the name of one of ChatGPT's files, as in `file-Ab3-cat.png`.
fn asset_id(name: &str) -> Option<&str> {
    let rest = name.strip_prefix("file")?.strip_prefix(['-', '_'])?;
    let after = rest.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric());
    Some(&name[..name.len() - after.len()])
}
