//! An agent's models, and the choice of one for a turn.

use std::sync::Arc;

use forkline_model::{Model, ModelConfig, Prices};
use forkline_protocol::{ApiError, JsonObject, ModelInfo, Provenance};
use serde_json::Value;

#[derive(Clone)]
pub(crate) struct PricedModel {
    pub(crate) model: Arc<dyn Model>,
    pub(crate) prices: Option<Prices>,
}

#[derive(Default)]
pub(crate) struct Models {
    /// The first is the default.
    pub(crate) list: Vec<PricedModel>,
    pub(crate) defaults: ModelConfig,
    /// Whether the agent has tools, beside which a model may take fewer settings.
    pub(crate) has_tools: bool,
}

/// The model of one turn, and the settings that it takes.
#[derive(Clone)]
pub(crate) struct Chosen {
    pub(crate) priced: PricedModel,
    pub(crate) config: ModelConfig,
}

impl Chosen {
    pub(crate) fn record_in(&self, provenance: &mut Provenance) {
        provenance.model = Some(self.priced.model.name().to_owned());
        provenance.config = Some(as_object(&self.config)).filter(|config| !config.is_empty());
    }
}

impl Models {
    /// What a request asks for. What it leaves out is as `source` had it, if that model is still
    /// configured, and else the default. An agent without models has no choice.
    pub(crate) fn choose(
        &self,
        name: Option<&str>,
        config: Option<&JsonObject>,
        source: Option<&Provenance>,
    ) -> Result<Option<Chosen>, ApiError> {
        let find = |name: &str| self.list.iter().find(|priced| priced.model.name() == name);
        let priced = match name {
            Some(name) => Some(find(name).ok_or_else(|| self.not_allowed(name))?),
            None => source.and_then(|it| find(it.model.as_deref()?)).or(self.list.first()),
        };
        let Some(priced) = priced else { return Ok(None) };
        let source = source.filter(|it| it.model.as_deref() == Some(priced.model.name()));
        let config = match config.or(source.and_then(|it| it.config.as_ref())) {
            Some(config) => self.over_defaults(config)?,
            None => self.defaults.clone(),
        };
        let config = priced.model.accepted_config(&config, self.has_tools);
        Ok(Some(Chosen { config, priced: priced.clone() }))
    }

    fn over_defaults(&self, config: &JsonObject) -> Result<ModelConfig, ApiError> {
        let mut merged = as_object(&self.defaults);
        merged.extend(config.clone());
        let config: ModelConfig = serde_path_to_error::deserialize(Value::Object(merged))
            .map_err(|cause| ApiError::invalid(format!("invalid model settings: {cause}")))?;
        config.check().map(|()| config)
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.list.iter().map(|priced| priced.model.name()).collect()
    }

    fn not_allowed(&self, name: &str) -> ApiError {
        let allowed = self.names().join(", ");
        ApiError::invalid(format!("model '{name}' is not allowed; this agent has: {allowed}"))
    }

    pub(crate) fn info(&self) -> Vec<ModelInfo> {
        let info = |PricedModel { model, .. }: &PricedModel| ModelInfo {
            name: model.name().to_owned(),
            images: model.capabilities().images,
            loading: model.loading(),
        };
        self.list.iter().map(info).collect()
    }
}

fn as_object(config: &ModelConfig) -> JsonObject {
    match serde_json::to_value(config) {
        Ok(Value::Object(object)) => object,
        _ => JsonObject::new(),
    }
}
