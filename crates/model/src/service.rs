//! The providers that can be named: where they are, and which variables configure them.

use reqwest::Url;

/// A provider.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Service {
    GoogleAi,
    OpenAi,
    Anthropic,
    Ollama,
    OpenRouter,
    Azure,
    LlamaCpp,
    Vllm,
}

impl Service {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "googleai" => Self::GoogleAi,
            "openai" => Self::OpenAi,
            "anthropic" => Self::Anthropic,
            "ollama" => Self::Ollama,
            "openrouter" => Self::OpenRouter,
            "azure" => Self::Azure,
            "llamacpp" => Self::LlamaCpp,
            "vllm" => Self::Vllm,
            _ => return None,
        })
    }

    /// The variables that may hold the key. The first that is set wins.
    pub fn key_variables(self) -> &'static [&'static str] {
        match self {
            Self::GoogleAi => &["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENAI_API_KEY"],
            Self::OpenAi => &["OPENAI_API_KEY"],
            Self::Anthropic => &["ANTHROPIC_API_KEY"],
            Self::Ollama => &["OLLAMA_API_KEY"],
            Self::OpenRouter => &["OPENROUTER_API_KEY"],
            Self::Azure => &["AZURE_OPENAI_API_KEY"],
            Self::LlamaCpp => &["LLAMA_API_KEY"],
            Self::Vllm => &["VLLM_API_KEY"],
        }
    }

    /// The variable that may hold the base URL, and the default.
    pub fn address(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::GoogleAi => {
                ("GOOGLE_GEMINI_BASE_URL", Some("https://generativelanguage.googleapis.com"))
            }
            Self::OpenAi => ("OPENAI_BASE_URL", Some("https://api.openai.com/v1")),
            Self::Anthropic => ("ANTHROPIC_BASE_URL", Some("https://api.anthropic.com")),
            Self::Ollama => ("OLLAMA_HOST", Some("http://127.0.0.1:11434")),
            Self::OpenRouter => ("OPENROUTER_BASE_URL", Some("https://openrouter.ai/api/v1")),
            Self::Azure => ("AZURE_OPENAI_ENDPOINT", None),
            Self::LlamaCpp => ("LLAMACPP_BASE_URL", Some("http://127.0.0.1:8080")),
            Self::Vllm => ("VLLM_BASE_URL", Some("http://127.0.0.1:8000")),
        }
    }

    /// The header that carries the key, and what comes before the key in it.
    pub fn key_header(self) -> (&'static str, &'static str) {
        match self {
            Self::GoogleAi => ("x-goog-api-key", ""),
            Self::Azure => ("api-key", ""),
            _ => ("authorization", "Bearer "),
        }
    }

    pub fn is_self_hosted(self) -> bool {
        matches!(self, Self::Ollama | Self::LlamaCpp | Self::Vllm)
    }

    /// The URL to post to, or `None` if `base` is no HTTP address.
    pub fn url(self, base: &str, model: &str, api_version: Option<&str>) -> Option<Url> {
        let mut url = match self {
            Self::Ollama if !base.contains("://") => bare_ollama_host(base)?,
            _ => Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?,
        };
        // A base is taken with or without the version that follows it.
        let path = url.path().trim_end_matches('/');
        let root = path.trim_end_matches("/v1");
        let path = match (self, api_version) {
            (Self::OpenAi | Self::OpenRouter, _) => format!("{path}/chat/completions"),
            (Self::Ollama | Self::LlamaCpp | Self::Vllm, _) => {
                format!("{root}/v1/chat/completions")
            }
            (Self::Azure, version) => {
                let api = version.map_or("v1".to_owned(), |_| format!("deployments/{model}"));
                format!("{}/openai/{api}/chat/completions", root.trim_end_matches("/openai"))
            }
            (Self::Anthropic, _) => format!("{root}/v1/messages"),
            (Self::GoogleAi, _) => {
                let (root, model) =
                    (path.trim_end_matches("/v1beta"), model.trim_start_matches("models/"));
                format!("{root}/v1beta/models/{model}:streamGenerateContent")
            }
        };
        url.set_path(&path);
        let query = match self {
            Self::GoogleAi => Some(("alt", "sse")),
            Self::Azure => api_version.map(|version| ("api-version", version)),
            _ => None,
        };
        if let Some((name, value)) = query {
            url.query_pairs_mut().append_pair(name, value);
        }
        Some(url)
    }
}

/// `OLLAMA_HOST` is also what Ollama listens on, so it may be `host`, `host:port` or `:port`.
fn bare_ollama_host(host: &str) -> Option<Url> {
    let default_host = if host.starts_with(':') { "127.0.0.1" } else { "" };
    let mut url = Url::parse(&format!("http://{default_host}{host}")).ok()?;
    if url.port().is_none() && !host.ends_with(":80") {
        url.set_port(Some(11434)).ok()?;
    }
    if url.host_str() == Some("0.0.0.0") {
        url.set_host(Some("127.0.0.1")).ok()?;
    }
    Some(url)
}
