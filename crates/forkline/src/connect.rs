//! Finds a model by its name.

use std::sync::Arc;

use forkline_model::{Model, ProviderError, ProviderOptions};

/// Why a model could not be set up.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    /// The provider is unknown, or lacks a key or an address.
    #[error(transparent)]
    Provider(#[from] ProviderError),
    /// The local model's name or folder is unusable.
    #[cfg(feature = "local-model")]
    #[error(transparent)]
    Local(#[from] forkline_local_model::LoadError),
    /// The local model was left out of this build.
    #[error("this build has no local model; name another model, such as openai/gpt-5-mini")]
    NoLocalModel,
}

/// The model named `provider/name`, with its key and address from the environment.
///
/// `local` is a small model in process. It is downloaded once, in the background.
pub fn connect(name: &str) -> Result<Arc<dyn Model>, ConnectError> {
    connect_with(name, ProviderOptions::default())
}

/// Like [`connect`], with settings for the provider. The local model has none.
pub fn connect_with(name: &str, options: ProviderOptions) -> Result<Arc<dyn Model>, ConnectError> {
    if is_local_model(name) {
        return local(name);
    }
    Ok(forkline_model::connect(name, options)?)
}

/// Whether `name` is `local` or `local/…`, and so a model that runs in process.
pub fn is_local_model(name: &str) -> bool {
    name.split('/').next() == Some("local")
}

#[cfg(feature = "local-model")]
fn local(name: &str) -> Result<Arc<dyn Model>, ConnectError> {
    use forkline_local_model::{LocalModel, Source};
    Ok(Arc::new(LocalModel::start(Source::parse(name)?)?))
}

#[cfg(not(feature = "local-model"))]
fn local(_: &str) -> Result<Arc<dyn Model>, ConnectError> {
    Err(ConnectError::NoLocalModel)
}
