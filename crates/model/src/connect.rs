//! Makes a model from its name.

use std::sync::Arc;

use crate::{Model, ProviderError, ProviderOptions};

/// The model that `spec` names as `provider/name`. No request is made.
pub fn connect(spec: &str, _options: ProviderOptions) -> Result<Arc<dyn Model>, ProviderError> {
    Err(ProviderError::UnknownModel(spec.to_owned()))
}

/// [`connect`] with everything taken from the environment.
pub fn from_env(spec: &str) -> Result<Arc<dyn Model>, ProviderError> {
    connect(spec, ProviderOptions::default())
}
