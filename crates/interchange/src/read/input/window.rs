//! Several readers of one file, so that an image is fetched from a zip while its chats are read.

use std::cell::{Cell, RefCell};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::rc::Rc;

trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

struct Shared<'a> {
    reader: BufReader<Box<dyn Source + 'a>>,
    position: u64,
}

/// A range of a source. Each clone has a position of its own.
#[derive(Clone)]
pub struct Window<'a> {
    shared: Rc<RefCell<Shared<'a>>>,
    start: u64,
    length: u64,
    position: u64,
    /// How many more bytes this window and its clones may read.
    pub allowance: Rc<Cell<u64>>,
}

impl<'a> Window<'a> {
    /// All of `source`.
    pub fn new(mut source: impl Read + Seek + 'a) -> io::Result<Self> {
        let length = source.seek(SeekFrom::End(0))?;
        let shared = Shared { reader: BufReader::new(Box::new(source)), position: length };
        let (shared, allowance) = (Rc::new(shared.into()), Rc::new(u64::MAX.into()));
        Ok(Self { shared, start: 0, length, position: 0, allowance })
    }

    /// As much of a range of this window as exists.
    pub fn part(&self, start: u64, length: u64) -> Self {
        let start = start.min(self.length);
        Self {
            shared: self.shared.clone(),
            start: self.start + start,
            length: length.min(self.length - start),
            position: 0,
            allowance: Rc::new(u64::MAX.into()),
        }
    }

    pub fn length(&self) -> u64 {
        self.length
    }
}

impl Read for Window<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.length.saturating_sub(self.position).min(self.allowance.get());
        if left == 0 {
            return Ok(0);
        }
        let shared = &mut *self.shared.borrow_mut();
        let target = self.start + self.position;
        shared.reader.seek_relative(target.wrapping_sub(shared.position) as i64)?;
        shared.position = target;
        let count = shared.reader.by_ref().take(left).read(buffer)?;
        shared.position += count as u64;
        self.position += count as u64;
        self.allowance.update(|bytes| bytes - count as u64);
        Ok(count)
    }
}

impl Seek for Window<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = seek_target(to, self.position, self.length)?;
        Ok(self.position)
    }
}

/// Where a seek from `position` leads, in `length` bytes.
pub fn seek_target(to: SeekFrom, position: u64, length: u64) -> io::Result<u64> {
    let target = match to {
        SeekFrom::Start(target) => Some(target),
        SeekFrom::Current(offset) => position.checked_add_signed(offset),
        SeekFrom::End(offset) => length.checked_add_signed(offset),
    };
    target.ok_or_else(|| io::ErrorKind::InvalidInput.into())
}
