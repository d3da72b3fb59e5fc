//! Tools that a model may call.

use std::ops::Deref;
use std::sync::Arc;

use forkline_model::ToolDefinition;
use forkline_protocol::{ApiError, Part, Status};
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::TurnContext;

/// A call whose input has been checked. Nothing runs until it is polled.
pub(crate) type PreparedCall = BoxFuture<'static, Result<ToolOutput, ToolError>>;

type Prepare = dyn Fn(Value, ToolContext) -> Result<PreparedCall, String> + Send + Sync;

/// A function that the model may call.
///
/// It counts as having side effects unless it is declared [read-only](Tool::read_only). Where a
/// call of it could be a repeat, such as in a regenerated turn, it pauses for approval instead.
#[derive(Clone)]
pub struct Tool {
    pub(crate) definition: ToolDefinition,
    pub(crate) is_read_only: bool,
    pub(crate) prepare: Arc<Prepare>,
}

impl Tool {
    /// A tool whose input schema is derived from `I`.
    pub fn new<I, O, F>(
        name: &str,
        description: &str,
        run: impl Fn(I, ToolContext) -> F + Send + Sync + 'static,
    ) -> Self
    where
        I: DeserializeOwned + JsonSchema + Send + 'static,
        O: Serialize,
        F: Future<Output = Result<O, ToolError>> + Send + 'static,
    {
        let run = move |input, context| {
            let output = run(input, context);
            async { Ok(ToolOutput { value: serde_json::to_value(output.await?)?, content: None }) }
        };
        let (name, description) = (name.to_owned(), description.to_owned());
        Self::with_schema(ToolDefinition { name, description, input_schema: schema_of::<I>() }, run)
    }

    /// A tool with a schema of your own, which may also return parts such as images.
    pub fn with_schema<I, F>(
        definition: ToolDefinition,
        run: impl Fn(I, ToolContext) -> F + Send + Sync + 'static,
    ) -> Self
    where
        I: DeserializeOwned + Send + 'static,
        F: Future<Output = Result<ToolOutput, ToolError>> + Send + 'static,
    {
        let run = Arc::new(run);
        let prepare = move |input: Value, context: ToolContext| {
            let input = serde_path_to_error::deserialize(input).map_err(|it| it.to_string())?;
            let run = run.clone();
            Ok(Box::pin(async move { run(input, context).await }) as PreparedCall)
        };
        Self { definition, is_read_only: false, prepare: Arc::new(prepare) }
    }

    /// A tool that always pauses, so that the client supplies its result.
    pub fn interrupt<I>(name: &str, description: &str) -> Self
    where
        I: DeserializeOwned + JsonSchema + Send + 'static,
    {
        let pause = |_: I, _| async { Err::<(), _>(ToolError::interrupt(true)) };
        Self::new(name, description, pause).read_only()
    }

    /// Declares that calling it twice does no harm, so it also runs in variants and replays.
    #[must_use]
    pub fn read_only(mut self) -> Self {
        self.is_read_only = true;
        self
    }
}

fn schema_of<I: JsonSchema>() -> Value {
    // Inline, since not every provider follows references.
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<I>();
    schema.remove("title");
    if schema.get("type").is_none_or(|kind| kind == "object") {
        schema.insert("type".into(), "object".into());
        schema.ensure_object().entry("properties").or_insert(json!({}));
    }
    schema.to_value()
}

/// What a tool returned.
#[derive(Clone, Debug, Default)]
pub struct ToolOutput {
    /// Its result.
    pub value: Value,
    /// Further parts, such as images.
    pub content: Option<Vec<Part>>,
}

/// What a tool is given beside its input. It dereferences to the turn, for state and artifacts.
#[derive(Clone)]
pub struct ToolContext {
    pub(crate) turn: TurnContext,
    pub(crate) resumed: Option<Value>,
}

impl ToolContext {
    /// What the client passed when it restarted this call after a pause.
    pub fn resumed(&self) -> Option<&Value> {
        self.resumed.as_ref()
    }
}

impl Deref for ToolContext {
    type Target = TurnContext;

    fn deref(&self) -> &TurnContext {
        &self.turn
    }
}

/// Why a tool has no result. Any error converts into it, so `?` works in a tool.
#[derive(Debug)]
pub enum ToolError {
    /// The turn pauses, and the client is shown this: `true` or an object.
    Interrupt(Value),
    /// The turn fails, and the client is shown this.
    Failed(ApiError),
}

impl ToolError {
    /// Pauses the turn until the client responds to the call, or restarts it.
    pub fn interrupt(reason: impl Into<Value>) -> Self {
        Self::Interrupt(match reason.into() {
            object @ Value::Object(_) => object,
            Value::Null | Value::Bool(_) => Value::Bool(true),
            other => json!({ "reason": other }),
        })
    }

    /// Fails the turn.
    pub fn failed(message: impl Into<String>) -> Self {
        Self::Failed(ApiError::new(Status::Internal, message))
    }
}

impl<E: std::error::Error + 'static> From<E> for ToolError {
    fn from(error: E) -> Self {
        let with_status = (&error as &dyn std::error::Error).downcast_ref::<ApiError>();
        with_status.cloned().map_or_else(|| Self::failed(error.to_string()), Self::Failed)
    }
}
