//! A connected server: its tools, their calls, and its restart.

use std::sync::Arc;
use std::time::Duration;

use forkline_agent::{Tool, ToolError, ToolOutput};
use forkline_model::ToolDefinition;
use forkline_protocol::{ApiError, JsonObject, Status};
use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, ErrorCode, Tool as Listed};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::connection::{Connection, in_time, reason};
use super::{Address, Mcp, McpError, names, output};

/// How long a server gets to end its session.
const FAREWELL: Duration = Duration::from_secs(2);

/// A connected MCP server. It runs until it and all of its tools have been dropped.
///
/// If it dies, the calls in flight fail their turns, and the next call starts it again.
pub struct McpServer {
    link: Arc<Link>,
    tools: Vec<Tool>,
}

struct Link {
    mcp: Mcp,
    connection: Mutex<Option<Arc<Connection>>>,
}

impl McpServer {
    pub(super) async fn start(mcp: Mcp) -> Result<Self, McpError> {
        let link = Arc::new(Link { mcp, connection: Mutex::default() });
        let listed = link.list().await?;
        let own_names: Vec<&str> = listed.iter().map(|tool| &*tool.name).collect();
        let names = names::for_models(&link.mcp.name, &own_names);
        let tools = listed.into_iter().zip(names).map(|(it, name)| link.tool(it, name)).collect();
        Ok(Self { link, tools })
    }

    /// Its tools, each named `SERVER__TOOL`. One without a read-only hint has side effects.
    pub fn tools(&self) -> Vec<Tool> {
        self.tools.clone()
    }

    /// Ends the session, and lets a child process exit by itself, which dropping does not.
    pub async fn close(self) {
        let closing = async {
            if let Some(connection) = self.link.connection.lock().await.take() {
                connection.close().await;
            }
        };
        let _too_slow = timeout(FAREWELL, closing).await;
    }
}

impl Link {
    async fn connection(&self) -> Result<Arc<Connection>, McpError> {
        let mut current = self.connection.lock().await;
        current.take_if(|connection| connection.peer.is_transport_closed());
        if let Some(connection) = &*current {
            return Ok(connection.clone());
        }
        Ok(current.insert(Arc::new(Connection::open(&self.mcp).await?)).clone())
    }

    async fn list(&self) -> Result<Vec<Listed>, McpError> {
        let (mcp, connection) = (&self.mcp, self.connection().await?);
        let mut listed =
            in_time(mcp, connection.peer.list_all_tools()).await?.map_err(|cause| {
                let cause = mcp.without_secrets(&reason(&cause));
                mcp.unavailable(format!("did not list its tools: {cause}"))
            })?;
        if let Some(only) = &mcp.only {
            let offered: Vec<String> = listed.iter().map(|tool| tool.name.to_string()).collect();
            if let Some(tool) = only.iter().find(|tool| !offered.contains(tool)) {
                return Err(McpError::UnknownTool { tool: tool.clone(), offered });
            }
            listed.retain(|tool| only.iter().any(|name| *name == tool.name));
        }
        Ok(listed)
    }

    fn tool(self: &Arc<Self>, listed: Listed, name: String) -> Tool {
        let definition = ToolDefinition {
            name,
            description: listed.description.unwrap_or_default().into_owned(),
            input_schema: Value::Object(Arc::unwrap_or_clone(listed.input_schema)),
        };
        let (link, own_name) = (self.clone(), listed.name);
        let tool = Tool::with_schema(definition, move |input: JsonObject, _| {
            let call = CallToolRequestParams::new(own_name.clone()).with_arguments(input);
            let link = link.clone();
            async move { link.call(call).await }
        });
        let is_read_only = listed.annotations.and_then(|hints| hints.read_only_hint) == Some(true);
        if is_read_only { tool.read_only() } else { tool }
    }

    /// Dropping the future, as a stop or the timeout does, has rmcp tell the server to cancel.
    async fn call(&self, call: CallToolRequestParams) -> Result<ToolOutput, ToolError> {
        let (mcp, tool) = (&self.mcp, call.name.clone());
        let failed = |status, error: McpError| ApiError::new(status, error.to_string());
        let connection = self.connection().await.map_err(|it| failed(Status::Unavailable, it))?;
        let answer = timeout(mcp.call_timeout, connection.peer.call_tool(call)).await;
        let error = match answer {
            Ok(Ok(result)) => return Ok(output::of_result(result)),
            Ok(Err(error)) => error,
            Err(_) => {
                let problem = format!("did not finish '{tool}' within {:?}", mcp.call_timeout);
                return Err(failed(Status::DeadlineExceeded, mcp.unavailable(problem)).into());
            }
        };
        let is_lost = match &error {
            // Older servers report a wrong input this way, and the model can correct it.
            ServiceError::McpError(refusal) if refusal.code == ErrorCode::INVALID_PARAMS => {
                return Ok(output::of_error(mcp.without_secrets(&refusal.message)));
            }
            ServiceError::TransportClosed | ServiceError::TransportSend(_) => true,
            // A restarted HTTP server may refuse the old session with any error.
            _ => matches!(mcp.address, Address::Url(_)),
        };
        if is_lost {
            self.connection.lock().await.take_if(|current| Arc::ptr_eq(current, &connection));
        }
        let problem = match error {
            ServiceError::TransportClosed => format!("went away during '{tool}'"),
            other => format!("failed on '{tool}': {}", mcp.without_secrets(&reason(&other))),
        };
        Err(failed(Status::Unavailable, mcp.unavailable(problem)).into())
    }
}
