//! The endpoints under an agent's URL, and the envelopes that they share.

use serde::{Deserialize, Serialize};

use crate::SnapshotId;

/// The response header by which a forkline agent with a store says that it has every endpoint.
pub const SERVER_HEADER: &str = "x-forkline";

/// The query parameter that names the snapshot which a turn will write.
pub const NAME_PARAMETER: &str = "newSnapshotId";

/// The query parameter that makes `abort` also stop a named turn that has not arrived yet.
pub const EARLY_PARAMETER: &str = "early";

/// The query parameter that tells an agent without a store that a turn's input may have run before.
pub const REPEAT_PARAMETER: &str = "repeat";

macro_rules! endpoints {
    ($($(#[$meta:meta])* $variant:ident = $path:literal,)+) => {
        /// One endpoint of an agent. All take a `POST`, and all but `import` one of JSON.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Endpoint {
            $($(#[$meta])* $variant,)+
        }

        impl Endpoint {
            /// Every endpoint.
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            /// What follows the agent's URL.
            pub fn path(self) -> &'static str {
                match self {
                    $(Self::$variant => $path,)+
                }
            }
        }
    };
}

endpoints! {
    /// Genkit's turn.
    Turn = "",
    /// Genkit's read of a whole snapshot.
    GetSnapshot = "/getSnapshot",
    /// Genkit's stop.
    Abort = "/abort",
    /// What the agent offers.
    Info = "/info",
    /// Runs one input as several turns.
    Fan = "/fan",
    /// Follows turns that have started.
    Attach = "/attach",
    /// Asks a branch's questions again.
    Replay = "/replay",
    /// Chooses a variant.
    Pick = "/pick",
    /// Reads a branch, snapshot by snapshot.
    History = "/history",
    /// Reads the shape of a session.
    Tree = "/tree",
    /// Reads the variants and edits of snapshots.
    Siblings = "/siblings",
    /// Compares two snapshots.
    Compare = "/compare",
    /// Lists sessions.
    Sessions = "/sessions",
    /// Finds questions and replies by their words.
    Search = "/search",
    /// Gives a session a title.
    RenameSession = "/renameSession",
    /// Deletes a snapshot and all that follows it.
    DeleteBranch = "/deleteBranch",
    /// Deletes a session.
    DeleteSession = "/deleteSession",
    /// Makes a read-only token for a snapshot's history.
    Share = "/share",
    /// Lists the caller's shares.
    Shares = "/shares",
    /// Revokes a share.
    Unshare = "/unshare",
    /// Reads a shared history.
    GetShared = "/getShared",
    /// Copies a shared history into a new session of the caller's.
    CopyShared = "/copyShared",
    /// Adds the conversations in the file that is its body.
    Import = "/import",
    /// Answers with conversations as a file.
    Export = "/export",
}

impl Endpoint {
    /// Whether anyone may call it without signing in. Its answer does not depend on the owner.
    pub fn is_public(self) -> bool {
        self == Self::GetShared
    }

    /// Whether Genkit's servers have it too.
    pub fn is_genkit(self) -> bool {
        matches!(self, Self::Turn | Self::GetSnapshot | Self::Abort)
    }
}

/// A call of an endpoint, whatever carries it.
#[derive(Clone, Debug)]
pub struct Call {
    /// The endpoint.
    pub endpoint: Endpoint,
    /// Whether a turn's result is wanted as frames. `fan`, `attach` and `replay` always are.
    pub stream: bool,
    /// The value of [`NAME_PARAMETER`].
    pub name: Option<SnapshotId>,
    /// Whether [`EARLY_PARAMETER`] is set.
    pub early: bool,
    /// Whether [`REPEAT_PARAMETER`] is set.
    pub repeat: bool,
}

impl From<Endpoint> for Call {
    fn from(endpoint: Endpoint) -> Self {
        let stream = matches!(endpoint, Endpoint::Fan | Endpoint::Attach | Endpoint::Replay);
        Self { endpoint, stream, name: None, early: false, repeat: false }
    }
}

/// The body of every request but a turn.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequestBody<T> {
    /// The endpoint's input.
    pub data: T,
}

/// The body of every unary success.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResponseBody<T> {
    /// The endpoint's output.
    pub result: T,
}
