//! Seeks in deflated bytes, so that a zip within a zip is read without being unpacked.

use std::io::{self, Read, Seek, SeekFrom};

use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush};

use super::window::{Window, seek_target};

const CHUNK_BYTES: usize = 64 * 1024;

/// A place from which inflating can go on. It takes about 43 KB.
#[derive(Clone)]
struct Checkpoint {
    state: Box<InflateState>,
    packed: u64,
    unpacked: u64,
}

/// The unpacked bytes of a zip entry.
pub struct Inflated<'a> {
    packed: Window<'a>,
    length: u64,
    position: u64,
    /// The bytes that end at `current`.
    chunk: Vec<u8>,
    current: Checkpoint,
    checkpoints: Vec<Checkpoint>,
    spacing: u64,
}

impl<'a> Inflated<'a> {
    /// A seek inflates at most about `spacing` bytes again.
    pub fn new(packed: Window<'a>, length: u64, spacing: u64) -> Self {
        let state = InflateState::new_boxed(DataFormat::Raw);
        let current = Checkpoint { state, packed: 0, unpacked: 0 };
        let checkpoints = vec![current.clone()];
        Self { packed, length, position: 0, chunk: Vec::new(), current, checkpoints, spacing }
    }

    fn chunk_start(&self) -> u64 {
        self.current.unpacked - self.chunk.len() as u64
    }

    fn inflate_chunk(&mut self) -> io::Result<()> {
        let mut input = Vec::with_capacity(CHUNK_BYTES);
        self.packed.part(self.current.packed, CHUNK_BYTES as u64).read_to_end(&mut input)?;
        self.chunk.resize(CHUNK_BYTES, 0);
        let step = inflate(&mut self.current.state, &input, &mut self.chunk, MZFlush::None);
        self.chunk.truncate(step.bytes_written);
        self.current.packed += step.bytes_consumed as u64;
        self.current.unpacked += step.bytes_written as u64;
        if step.bytes_consumed + step.bytes_written == 0 {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "its packed data is damaged"));
        }
        if self.current.unpacked >= self.checkpoints.len() as u64 * self.spacing {
            self.checkpoints.push(self.current.clone());
        }
        Ok(())
    }
}

impl Read for Inflated<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.length {
            return Ok(0);
        }
        let passed = self.checkpoints.partition_point(|it| it.unpacked <= self.position);
        let nearest = &self.checkpoints[passed - 1];
        if self.position < self.chunk_start() || nearest.unpacked > self.current.unpacked {
            self.current = nearest.clone();
            self.chunk.clear();
        }
        while self.current.unpacked <= self.position {
            self.inflate_chunk()?;
        }
        let rest = &self.chunk[(self.position - self.chunk_start()) as usize..];
        let count = rest.take(self.length - self.position).read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Inflated<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = seek_target(to, self.position, self.length)?;
        Ok(self.position)
    }
}
