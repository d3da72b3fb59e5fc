//! Why a call failed, and whether trying again can help.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

/// One failed attempt.
#[derive(Debug, PartialEq)]
pub struct Failure {
    pub cause: Cause,
    /// The provider's own words, which may repeat the key or the prompt.
    pub detail: String,
    pub is_transient: bool,
    /// How long the provider asked us to wait.
    pub wait: Option<Duration>,
}

/// The kinds of failure that are handled or worded differently.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Unreachable,
    /// Nothing came for this long.
    Silence(Duration),
    /// The stream ended without its marker.
    Cut,
    Malformed,
    TooLarge,
    /// A finished call has no name, or arguments that are not JSON.
    BadCall,
    BadKey,
    /// A quota that waiting a little does not restore.
    Quota,
    /// The prompt does not fit the window, whose size may be given.
    Overflow(Option<u32>),
    /// The history has an image, and the model reads none.
    NoImages,
    /// A content filter refused the prompt.
    Filtered,
    /// Any other error, by the HTTP code that it had or stands for.
    Rejected(u16),
}

const OVERFLOW_PHRASES: [&str; 6] = [
    "context length",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "exceeds the maximum number of tokens",
];

impl Failure {
    pub fn new(cause: Cause, detail: impl Into<String>) -> Self {
        let is_transient = matches!(
            cause,
            Cause::Unreachable | Cause::Cut | Cause::Rejected(408 | 409 | 429 | 500..)
        );
        Self { cause, detail: detail.into(), is_transient, wait: None }
    }

    /// Reads an error of any provider. One that came inside a stream has no `http_code`.
    pub fn from_body(http_code: Option<u16>, body: &str) -> Self {
        let json = serde_json::from_str(body).unwrap_or_else(|_| Value::from(body.trim()));
        Self::from_json(http_code, json.get(0).unwrap_or(&json))
    }

    pub fn from_json(http_code: Option<u16>, body: &Value) -> Self {
        let error = body.get("error").filter(|error| !error.is_null()).unwrap_or(body);
        let labels = ["code", "type", "status"].map(|key| error[key].as_str().unwrap_or_default());
        let is = |label| labels.contains(&label);
        let code = http_code
            .or_else(|| error["code"].as_u64()?.try_into().ok().filter(|code| *code >= 400))
            .or_else(|| labels.into_iter().find_map(code_of_label))
            .unwrap_or(500);
        let detail = describe(error);
        let lowercase = detail.to_lowercase();
        let details = error["details"].as_array().map_or(&[][..], Vec::as_slice);
        let cause = if code == 401 || details.iter().any(|it| it["reason"] == "API_KEY_INVALID") {
            Cause::BadKey
        } else if code == 402 || is("insufficient_quota") || details.iter().any(is_daily_quota) {
            Cause::Quota
        } else if is("content_filter") {
            Cause::Filtered
        } else if lowercase.starts_with("image input is not supported") {
            // llama.cpp says this with a 500.
            Cause::NoImages
        } else if code == 413
            || is("context_length_exceeded")
            || is("exceed_context_size_error")
            || (code == 400 && OVERFLOW_PHRASES.iter().any(|phrase| lowercase.contains(phrase)))
        {
            Cause::Overflow(error["n_ctx"].as_u64().and_then(|window| window.try_into().ok()))
        } else {
            Cause::Rejected(code)
        };
        let delay = details.iter().find_map(|it| it["retryDelay"].as_str()?.strip_suffix('s'));
        Self { wait: delay.and_then(seconds), ..Self::new(cause, detail) }
    }

    /// Takes what a response's headers say about trying again.
    pub fn with_headers(mut self, headers: &HeaderMap) -> Self {
        let header = |name| headers.get(name)?.to_str().ok();
        let until = |date| {
            let date = httpdate::parse_http_date(date).ok()?;
            Some(date.duration_since(SystemTime::now()).unwrap_or_default())
        };
        let precise = header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000);
        let rough = header("retry-after").and_then(|wait| seconds(wait).or_else(|| until(wait)));
        self.wait = precise.or(rough).or(self.wait);
        if let Some(should_retry) = header("x-should-retry").and_then(|flag| flag.parse().ok()) {
            self.is_transient = should_retry;
        }
        self
    }

    /// Whether the provider refused reasoning or a signature that it was sent back.
    pub fn is_about_reasoning(&self) -> bool {
        let detail = self.detail.to_lowercase();
        self.cause == Cause::Rejected(400)
            && ["signature", "thinking", "reasoning"].iter().any(|word| detail.contains(word))
    }
}

impl From<serde_json::Error> for Failure {
    // The error's own text would quote the event.
    fn from(_: serde_json::Error) -> Self {
        Self::new(Cause::Malformed, "an event is not the JSON that this API sends")
    }
}

fn describe(error: &Value) -> String {
    let message = [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str);
    let kind = error["type"].as_str().or(error["code"].as_str());
    let mut text = match (message, kind) {
        (Some(message), Some(kind)) => format!("{message} ({kind})"),
        (Some(text), None) | (None, Some(text)) => text.to_owned(),
        (None, None) => error.to_string(),
    };
    // OpenRouter's message is only "Provider returned error".
    if let Some(cause) = error["metadata"]["raw"].as_str() {
        text = format!("{text}: {cause}");
    }
    text
}

fn code_of_label(label: &str) -> Option<u16> {
    Some(match label {
        "invalid_request_error" => 400,
        "authentication_error" | "invalid_api_key" => 401,
        "billing_error" => 402,
        "permission_error" => 403,
        "not_found_error" => 404,
        "rate_limit_error" | "rate_limit_exceeded" => 429,
        "timeout_error" => 504,
        "overloaded_error" => 529,
        _ => return None,
    })
}

fn is_daily_quota(detail: &Value) -> bool {
    let mut violations = detail["violations"].as_array().into_iter().flatten();
    violations.any(|it| it["quotaId"].as_str().is_some_and(|id| id.contains("PerDay")))
}

fn seconds(number: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(number.trim().parse().ok()?).ok()
}
