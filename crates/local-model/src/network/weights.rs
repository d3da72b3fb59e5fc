//! Reads a safetensors file one tensor at a time, so that loading holds no second copy of it.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;

use candle_core::{DType, Device, Tensor};
use safetensors::tensor::Metadata;

use super::Architecture;
use crate::LoadError;
use crate::error::{BoxError, reading};

pub(crate) struct Weights {
    pub path: PathBuf,
    file: File,
    index: Metadata,
    data_start: u64,
}

impl Weights {
    /// Checks that the file is whole and has every tensor of `architecture`.
    pub fn open(path: PathBuf, architecture: &Architecture) -> Result<Self, LoadError> {
        reading(&path, || {
            let mut file = File::open(&path)?;
            let mut length = [0; 8];
            file.read_exact(&mut length)?;
            let header = BufReader::new((&file).take(u64::from_le_bytes(length)));
            let index: Metadata = serde_json::from_reader(header)?;
            let data_start = file.stream_position()?;
            if file.metadata()?.len() - data_start < index.data_len() as u64 {
                return Err("it is cut short".into());
            }
            for (name, shape) in architecture.tensors() {
                let fits = index.info(&name).is_some_and(|info| {
                    info.shape == shape && DType::try_from(info.dtype).is_ok_and(|d| d.is_float())
                });
                if !fits {
                    return Err(format!("it has no float tensor {name} of shape {shape:?}").into());
                }
            }
            Ok(Self { path: path.clone(), file, index, data_start })
        })
    }

    /// The tensor `NAME.weight`.
    pub fn tensor(&self, name: &str) -> Result<Tensor, BoxError> {
        let info = self.index.info(&format!("{name}.weight")).ok_or("a tensor is missing")?;
        let (start, end) = info.data_offsets;
        let mut bytes = vec![0; end - start];
        let mut file = &self.file;
        file.seek(SeekFrom::Start(self.data_start + start as u64))?;
        file.read_exact(&mut bytes)?;
        Ok(Tensor::from_raw_buffer(&bytes, info.dtype.try_into()?, &info.shape, &Device::Cpu)?)
    }
}
