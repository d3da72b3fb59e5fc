//! The bodies of `import` and `export`.

use serde::{Deserialize, Serialize};

use crate::{ApiError, SessionId, SnapshotId, write_ascii_json};

/// What an export is written as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub enum ExportFormat {
    /// Everything, as lines of JSON that forkline imports.
    #[default]
    Forkline,
    /// A file store for Genkit; a zip of it, where one file is needed.
    Genkit,
    /// The open branch of each session, or one snapshot's branch, for people to read.
    Markdown,
    /// Picks as preference pairs, for Hugging Face TRL.
    DpoTrl,
    /// Picks as preference pairs, for OpenAI's fine-tuning.
    DpoOpenai,
}

/// Asks for an export of all of the caller's sessions, or of one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct ExportRequest {
    /// The format.
    pub format: ExportFormat,
    /// Only this session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<SessionId>,
    /// Only the branch that ends at this snapshot, with the picks along it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_id: Option<SnapshotId>,
}

/// How far an import has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ImportProgress {
    /// The part of the input that has been read, from 0 to 1.
    pub fraction: f32,
    /// How many conversations have been read.
    pub conversations: u32,
}

/// One frame of a streamed import. The last is a result or an error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ImportFrame {
    /// It goes on.
    Message(ImportProgress),
    /// It has ended.
    Result(ImportReport),
    /// It has failed. The details are its report.
    Error(ApiError),
}

impl ImportFrame {
    /// The frame as it is sent.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut frame = b"data: ".to_vec();
        write_ascii_json(&mut frame, self);
        frame.extend_from_slice(b"\n\n");
        frame
    }
}

/// What an import brought in, and what it did not.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "ts", derive(ts_rs::TS), ts(optional_fields))]
pub struct ImportReport {
    /// The products whose formats were recognised.
    pub formats: Vec<String>,
    /// Conversations that are new.
    pub added: u32,
    /// Conversations that were there, and gained snapshots or picks.
    pub updated: u32,
    /// Conversations that were there already.
    pub unchanged: u32,
    /// Conversations that hold no message, and so were left out.
    pub empty: u32,
    /// Conversations or files that could not be read.
    pub failed: u32,
    /// Snapshots that are new.
    pub snapshots: u32,
    /// The head of the most recently active conversation that was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest: Option<SnapshotId>,
    /// What could not be read, and why.
    pub failures: Vec<ImportRemark>,
    /// What was repaired, replaced or left out within the conversations that came in.
    pub notes: Vec<ImportRemark>,
}

/// One thing that an import has to say, about one or more conversations.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ts", derive(ts_rs::TS))]
pub struct ImportRemark {
    /// What happened.
    pub message: String,
    /// How often.
    pub count: u32,
    /// The conversations or files that it happened in. A long list is cut short.
    pub places: Vec<String>,
}
