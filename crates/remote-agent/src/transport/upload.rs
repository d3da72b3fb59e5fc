//! A file on its way to an agent.

use bytes::Bytes;

/// The content of a file to import.
#[derive(Clone, Debug)]
pub enum Upload {
    /// Text in memory.
    Text(String),
    /// Bytes in memory.
    Bytes(Bytes),
    /// On disk, from where it is streamed. In process, it may also be a folder.
    #[cfg(not(target_arch = "wasm32"))]
    Path(std::path::PathBuf),
    /// A `Blob` or `File`, which the browser streams.
    #[cfg(target_arch = "wasm32")]
    Blob(send_wrapper::SendWrapper<web_sys::Blob>),
}

impl From<Vec<u8>> for Upload {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes.into())
    }
}

#[cfg(not(target_arch = "wasm32"))]
impl From<&std::path::Path> for Upload {
    fn from(path: &std::path::Path) -> Self {
        Self::Path(path.into())
    }
}

#[cfg(target_arch = "wasm32")]
impl From<web_sys::Blob> for Upload {
    fn from(blob: web_sys::Blob) -> Self {
        Self::Blob(send_wrapper::SendWrapper::new(blob))
    }
}
