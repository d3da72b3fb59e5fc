//! Tools from servers that speak the Model Context Protocol.

mod connection;
mod names;
mod output;
mod process;
mod server;

use std::path::PathBuf;
use std::time::Duration;

pub use server::McpServer;

/// How to reach an MCP server.
///
/// ```no_run
/// # async fn story(agent: forkline::AgentBuilder) -> Result<(), forkline::McpError> {
/// let notes = forkline::Mcp::command("notes", "node", ["notes-server.js"]).connect().await?;
/// let agent = agent.tools(notes.tools());
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Mcp {
    name: String,
    address: Address,
    env: Vec<(String, String)>,
    folder: Option<PathBuf>,
    headers: Vec<(String, String)>,
    only: Option<Vec<String>>,
    start_timeout: Duration,
    call_timeout: Duration,
}

#[derive(Clone)]
enum Address {
    Command { program: PathBuf, args: Vec<String> },
    Url(String),
}

/// Why an MCP server cannot be used. No message holds its arguments, variables, URL or headers.
#[derive(Debug, thiserror::Error)]
pub enum McpError {
    /// It could not be started or reached, or did not list its tools in time.
    #[error("MCP server '{server}' {problem}")]
    Unavailable {
        /// The server's name.
        server: String,
        /// What happened.
        problem: String,
    },
    /// A header cannot be sent.
    #[error("the header '{0}' has a character that HTTP does not allow")]
    BadHeader(String),
    /// [`Mcp::only`] names a tool that the server lacks.
    #[error("there is no tool '{tool}'; the server has: {}", offered.join(", "))]
    UnknownTool {
        /// The name that was asked for.
        tool: String,
        /// The names that the server lists.
        offered: Vec<String>,
    },
}

impl Mcp {
    /// A server that runs as a child process and speaks over stdio.
    ///
    /// Of this process's environment it gets only basics such as `PATH` and `HOME`, and so no keys.
    pub fn command(
        name: &str,
        program: impl Into<PathBuf>,
        args: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let args = args.into_iter().map(Into::into).collect();
        Self::new(name, Address::Command { program: program.into(), args })
    }

    /// A server that speaks streamable HTTP.
    pub fn http(name: &str, url: impl Into<String>) -> Self {
        Self::new(name, Address::Url(url.into()))
    }

    fn new(name: &str, address: Address) -> Self {
        Self {
            name: name.to_owned(),
            address,
            env: Vec::new(),
            folder: None,
            headers: Vec::new(),
            only: None,
            start_timeout: Duration::from_secs(30),
            call_timeout: Duration::from_secs(60),
        }
    }

    /// Sets a variable for a [command](Self::command).
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// The folder that a [command](Self::command) runs in.
    pub fn current_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = Some(folder.into());
        self
    }

    /// Adds a header to every request over [HTTP](Self::http).
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Takes only these tools, by the server's names for them.
    pub fn only(mut self, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.only = Some(tools.into_iter().map(Into::into).collect());
        self
    }

    /// How long the server may take to start, and then to list its tools. 30 seconds by default.
    pub fn start_timeout(mut self, timeout: Duration) -> Self {
        self.start_timeout = timeout;
        self
    }

    /// How long a call may take before it is cancelled and fails its turn. 60 seconds by default.
    pub fn call_timeout(mut self, timeout: Duration) -> Self {
        self.call_timeout = timeout;
        self
    }

    /// Starts or reaches the server, and reads its list of tools.
    pub async fn connect(self) -> Result<McpServer, McpError> {
        McpServer::start(self).await
    }

    fn unavailable(&self, problem: impl Into<String>) -> McpError {
        McpError::Unavailable { server: self.name.clone(), problem: problem.into() }
    }

    /// `words` of the server or a library, less whatever they repeat of what the server was given.
    fn without_secrets(&self, words: &str) -> String {
        let address = match &self.address {
            Address::Command { args, .. } => args.as_slice(),
            Address::Url(url) => std::slice::from_ref(url),
        };
        let values = self.env.iter().chain(&self.headers).map(|(_, value)| value);
        // Word by word too, since a short token may be repeated without its `Bearer`.
        let secrets = values.flat_map(|value| value.split(' ').chain([value.as_str()]));
        forkline_model::redact(words, secrets.chain(address.iter().map(String::as_str)))
    }
}
