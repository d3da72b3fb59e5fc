//! Makes a model from its name, its options and the environment.

use std::sync::Arc;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderValue};

use crate::anthropic::Anthropic;
use crate::dialect::Dialect;
use crate::gemini::Gemini;
use crate::http::{Client, Endpoint};
use crate::openai::OpenAi;
use crate::remote::RemoteModel;
use crate::service::Service;
use crate::stagger::Stagger;
use crate::{ApiKey, Capabilities, Model, ProviderError, ProviderOptions, family};

/// The model that `spec` names as `provider/name`. No request is made.
///
/// The provider is `googleai`, `openai`, `anthropic`, `ollama`, `openrouter`, `azure`, `llamacpp`
/// or `vllm`, and the name may hold slashes. All calls of the model share one connection pool.
pub fn connect(spec: &str, options: ProviderOptions) -> Result<Arc<dyn Model>, ProviderError> {
    Ok(Arc::new(build(spec, options, &|variable| std::env::var(variable).ok())?))
}

type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

fn build(
    spec: &str,
    options: ProviderOptions,
    environment: Environment<'_>,
) -> Result<RemoteModel, ProviderError> {
    let (service, name) = spec
        .split_once('/')
        .and_then(|(provider, name)| Some((Service::named(provider)?, name)))
        .filter(|(_, name)| !name.trim().is_empty())
        .ok_or_else(|| ProviderError::UnknownModel(spec.to_owned()))?;
    let setup = Setup { spec, service, name, options, environment };
    let (url, url_setting) = setup.url()?;
    let is_openai = service == Service::OpenAi && url.host_str() == Some("api.openai.com");
    let needs_key = is_openai || !(service == Service::OpenAi || service.is_self_hosted());
    let (key, key_setting) = setup.key(needs_key)?;
    let window = setup.window()?;
    let dialect: Box<dyn Dialect> = match service {
        Service::GoogleAi => Box::new(Gemini::new(name)),
        Service::Anthropic => Box::new(Anthropic::new(name, window)),
        _ => Box::new(OpenAi::new(service, name, is_openai)),
    };
    let options = &setup.options;
    Ok(RemoteModel {
        name: spec.to_owned(),
        capabilities: Capabilities {
            window,
            images: options.images.unwrap_or_else(|| family::reads_images(name)),
            tools: options.tools.unwrap_or(true),
        },
        endpoint: Endpoint {
            headers: setup.headers(&*dialect, key.as_ref(), &key_setting)?,
            start_timeout: setup.timeout("start_timeout_ms", options.start_timeout_ms, 180)?,
            silence_timeout: setup.timeout("silence_timeout_ms", options.silence_timeout_ms, 90)?,
            client: Client::new(&url).map_err(|cause| ProviderError::Client(cause.to_string()))?,
        },
        dialect,
        retries: options.retries.unwrap_or(2),
        reports_overflow: service != Service::Ollama,
        stagger: (service == Service::Anthropic).then(Stagger::default),
        key,
        key_setting,
        url_setting,
    })
}

/// Reads each setting from the options, else the environment, else its default.
struct Setup<'a> {
    spec: &'a str,
    service: Service,
    name: &'a str,
    options: ProviderOptions,
    environment: Environment<'a>,
}

impl Setup<'_> {
    /// The URL to post to, and the setting that changes it.
    fn url(&self) -> Result<(Url, &'static str), ProviderError> {
        let (variable, default) = self.service.address();
        let setting = if self.options.base_url.is_some() { "base_url" } else { variable };
        let base = self.options.base_url.clone().or_else(|| self.variable(variable));
        let base =
            base.as_deref().or(default).ok_or_else(|| self.missing("an address", variable))?;
        let version =
            self.options.api_version.clone().or_else(|| self.variable("OPENAI_API_VERSION"));
        let url = self.service.url(base, self.name, version.as_deref());
        Ok((
            url.ok_or_else(|| self.invalid(setting, "is not an http:// or https:// URL"))?,
            setting,
        ))
    }

    /// The key, and the setting that holds it or would.
    fn key(&self, is_needed: bool) -> Result<(Option<ApiKey>, String), ProviderError> {
        if let Some(key) = &self.options.api_key {
            return Ok((Some(key.0.trim().into()), "api_key".to_owned()));
        }
        let chosen = self.options.api_key_env.as_deref();
        // A key that was put here by mistake must not be repeated in an error.
        let is_name = |name: &str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        if chosen.is_some_and(|name| name.is_empty() || !is_name(name)) {
            return Err(self.invalid("api_key_env", "is not the name of a variable"));
        }
        let variables = chosen.as_ref().map_or(self.service.key_variables(), std::slice::from_ref);
        match variables.iter().find_map(|name| Some((self.variable(name)?, name))) {
            Some((key, name)) => Ok((Some(key.into()), name.to_string())),
            None if is_needed || chosen.is_some() => Err(self.missing("a key", variables[0])),
            None => Ok((None, variables[0].to_owned())),
        }
    }

    fn headers(
        &self,
        dialect: &dyn Dialect,
        key: Option<&ApiKey>,
        key_setting: &str,
    ) -> Result<HeaderMap, ProviderError> {
        let mut headers = HeaderMap::new();
        for (name, value) in dialect.headers() {
            headers.insert(name, HeaderValue::from_static(value));
        }
        if let Some(ApiKey(key)) = key {
            let (name, scheme) = self.service.key_header();
            let mut value = self.header_value(key_setting, format!("{scheme}{key}"))?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        // A key that is not bound to one workspace is refused without this.
        const WORKSPACE: &str = "ANTHROPIC_WORKSPACE_ID";
        if let Some(id) = self.variable(WORKSPACE).filter(|_| self.service == Service::Anthropic) {
            headers.insert("anthropic-workspace-id", self.header_value(WORKSPACE, id)?);
        }
        Ok(headers)
    }

    fn header_value(&self, setting: &str, text: String) -> Result<HeaderValue, ProviderError> {
        HeaderValue::try_from(text).map_err(|_| self.invalid(setting, "holds a control character"))
    }

    fn window(&self) -> Result<u32, ProviderError> {
        const OLLAMA_WINDOW: &str = "OLLAMA_CONTEXT_LENGTH";
        let (setting, window) = match (self.options.window, self.service) {
            (Some(window), _) => ("window", window),
            // Ollama's window is its server's setting, whatever the model could hold.
            (None, Service::Ollama) => {
                let window = self.variable(OLLAMA_WINDOW);
                (OLLAMA_WINDOW, window.map_or(4096, |window| window.parse().unwrap_or(0)))
            }
            (None, _) => return Ok(family::window(self.name)),
        };
        self.positive(setting, window)
    }

    fn timeout(
        &self,
        setting: &str,
        milliseconds: Option<u32>,
        default_seconds: u32,
    ) -> Result<Duration, ProviderError> {
        let milliseconds =
            self.positive(setting, milliseconds.unwrap_or(default_seconds * 1000))?;
        Ok(Duration::from_millis(milliseconds.into()))
    }

    fn positive(&self, setting: &str, number: u32) -> Result<u32, ProviderError> {
        if number == 0 {
            Err(self.invalid(setting, "must be a number above 0"))
        } else {
            Ok(number)
        }
    }

    /// A variable that is blank counts as unset.
    fn variable(&self, name: &str) -> Option<String> {
        (self.environment)(name).map(|value| value.trim().to_owned()).filter(|v| !v.is_empty())
    }

    fn missing(&self, what: &'static str, variable: &str) -> ProviderError {
        ProviderError::Missing { model: self.spec.to_owned(), what, variable: variable.to_owned() }
    }

    fn invalid(&self, setting: &str, problem: &'static str) -> ProviderError {
        ProviderError::Invalid { model: self.spec.to_owned(), setting: setting.to_owned(), problem }
    }
}

#[cfg(test)]
mod tests;
