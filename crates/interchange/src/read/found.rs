//! What reading an export gives, and what bounds it.

use std::io;

use forkline_protocol::SessionRecord;

const MB: u64 = 1_000_000;

/// One thing that was found in an export.
///
/// A `place` names a conversation or a file, for a person. Notes, messages and reasons hold no ids
/// or numbers, so equal ones can be counted.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "nearly every value is the large one")]
pub enum Found {
    /// A conversation.
    Session {
        /// The product whose format it was in.
        format: &'static str,
        /// Its title or id, and its file.
        place: String,
        /// The conversation.
        record: SessionRecord,
        /// What was repaired, replaced or left out, once for each time that it was.
        notes: Vec<String>,
    },
    /// A conversation that holds no message.
    Empty {
        /// Its title or id, and its file.
        place: String,
    },
    /// A conversation or a file that could not be read.
    Failed {
        /// Which one.
        place: String,
        /// Why.
        reason: String,
    },
    /// A remark about a file, such as one that was passed over.
    Note {
        /// The file.
        place: String,
        /// The remark.
        message: String,
    },
}

/// Bounds on the time and the memory that reading takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReadLimits {
    /// The bytes of all files, once unpacked.
    pub total_bytes: u64,
    /// The bytes of one conversation. A larger one fails by itself.
    pub conversation_bytes: u64,
    /// The files in a zip or a folder.
    pub files: usize,
}

impl Default for ReadLimits {
    fn default() -> Self {
        Self { total_bytes: 16_000 * MB, conversation_bytes: 128 * MB, files: 500_000 }
    }
}

impl ReadLimits {
    /// The JSON values of one conversation, each of which takes memory however short it is.
    pub(super) fn conversation_values(&self) -> usize {
        usize::try_from(self.conversation_bytes / 32).unwrap_or(usize::MAX)
    }
}

/// Why an input as a whole was not read, or not to its end.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// It could not be opened or read.
    #[error("the input could not be read: {0}")]
    Io(#[from] io::Error),
    /// Nothing in it is a conversation.
    #[error(
        "the input holds no conversations from ChatGPT, Claude, Open WebUI, LibreChat, Genkit or \
         forkline, and no lines of OpenAI messages"
    )]
    NoConversations,
    /// It passes this limit on its bytes.
    #[error("the input is larger than the limit of {} MB, once unpacked", *.0 as f64 / MB as f64)]
    TooLarge(u64),
    /// It passes this limit on its files.
    #[error("the input holds more than the limit of {0} files")]
    TooManyFiles(usize),
    /// It is a forkline export of this version.
    #[error("the export is of version {0}, which needs a newer forkline")]
    NewerVersion(u32),
    /// It has Genkit snapshots in these two folders, and maybe in more.
    #[error(
        "the Genkit store has several tenants, such as '{0}' and '{1}'; name one tenant's folder, \
         so that each goes to its own owner"
    )]
    SeveralTenants(String, String),
}

/// Why one conversation cannot be read, or a note about it.
pub(super) type Reason = &'static str;
