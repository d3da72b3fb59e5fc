//! Keeps an issuer's public keys up to date.

use std::sync::Arc;
use std::time::{Duration, Instant};

use forkline_protocol::{ApiError, Status};
use http_body_util::{BodyExt, Limited};
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{Algorithm, AlgorithmFamily, DecodingKey};
use parking_lot::Mutex;
use reqwest::{Client, Url};
use serde::Deserialize;
use serde_json::Value;

use super::AuthError;
use crate::access::is_loopback;

/// How long keys are used before they are fetched again, which is how a withdrawn one goes.
const FRESH: Duration = Duration::from_secs(5 * 60);

/// How long keys are used while fetching fails.
const STALE: Duration = Duration::from_secs(24 * 60 * 60);

/// The least time between fetches, however many tokens name unknown keys.
const PAUSE: Duration = Duration::from_secs(5);

const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_SET_BYTES: usize = 1 << 20;

pub(super) struct Key {
    id: Option<String>,
    pub(super) key: DecodingKey,
    pub(super) algorithms: Vec<Algorithm>,
}

impl Key {
    /// A key for the algorithms of its kind, or for `only` that one of them.
    pub(super) fn new(id: Option<String>, key: DecodingKey, only: Option<Algorithm>) -> Self {
        let mut algorithms = key.family().algorithms().to_vec();
        algorithms.retain(|algorithm| only.is_none_or(|only| only == *algorithm));
        Self { id, key, algorithms }
    }

    /// `None` unless it is a public key for signatures. A published secret is no secret.
    fn published(json: Value) -> Option<Self> {
        let only = json.get("alg").map(Algorithm::deserialize).transpose().ok()?;
        let jwk: Jwk = serde_json::from_value(json).ok()?;
        let key = DecodingKey::from_jwk(&jwk).ok()?;
        let signs = jwk.common.public_key_use.is_none_or(|it| it == PublicKeyUse::Signature);
        (signs && key.family() != AlgorithmFamily::Hmac)
            .then(|| Self::new(jwk.common.key_id, key, only))
    }
}

pub(super) struct KeySet {
    url: Url,
    client: Client,
    known: Mutex<Known>,
    /// When the last fetch ended. It is locked while one runs.
    last_fetch: tokio::sync::Mutex<Option<Instant>>,
}

#[derive(Default)]
struct Known {
    keys: Vec<Arc<Key>>,
    since: Option<Instant>,
    last_fetch_failed: bool,
}

impl Known {
    fn named(&self, id: Option<&str>, max_age: Duration) -> Option<Vec<Arc<Key>>> {
        self.since.filter(|since| since.elapsed() < max_age)?;
        let keys = self.keys.iter().filter(|key| id.is_none() || key.id.as_deref() == id);
        Some(keys.cloned().collect::<Vec<_>>()).filter(|keys| !keys.is_empty())
    }
}

impl KeySet {
    pub(super) fn new(url: &str) -> Result<Self, AuthError> {
        let is_safe = |url: &Url| match url.scheme() {
            "http" => url.host_str().is_some_and(is_loopback),
            scheme => scheme == "https",
        };
        let url = Url::parse(url).ok().filter(is_safe).ok_or(AuthError::BadAddress)?;
        let client = forkline_model::client_builder(&url).timeout(FETCH_TIMEOUT).build();
        let client = client.map_err(AuthError::Client)?;
        Ok(Self { url, client, known: Mutex::default(), last_fetch: None.into() })
    }

    /// The keys with this id, or all for a token that names none.
    pub(super) async fn named(
        self: &Arc<Self>,
        id: Option<&str>,
    ) -> Result<Vec<Arc<Key>>, ApiError> {
        if let Some(keys) = self.known.lock().named(id, FRESH) {
            return Ok(keys);
        }
        // An issuer that is down must not hold up those whose keys we have.
        let can_wait = {
            let known = self.known.lock();
            !known.last_fetch_failed || known.named(id, STALE).is_none()
        };
        // In a task of its own, so that a caller who leaves does not cancel it for the others.
        let refreshing = tokio::spawn(self.clone().refresh());
        if can_wait {
            let _cannot_panic = refreshing.await;
        }
        let known = self.known.lock();
        match known.named(id, STALE) {
            None if known.last_fetch_failed => {
                Err(ApiError::new(Status::Unavailable, "the keys for tokens could not be fetched"))
            }
            keys => Ok(keys.unwrap_or_default()),
        }
    }

    async fn refresh(self: Arc<Self>) {
        let mut last_fetch = self.last_fetch.lock().await;
        if last_fetch.is_some_and(|time| time.elapsed() < PAUSE) {
            return;
        }
        let fetched = self.fetch().await;
        *last_fetch = Some(Instant::now());
        match fetched {
            Ok(keys) => {
                *self.known.lock() = Known { keys, since: *last_fetch, last_fetch_failed: false }
            }
            Err(error) => {
                tracing::warn!(%error, "could not fetch the keys for tokens");
                self.known.lock().last_fetch_failed = true;
            }
        }
    }

    async fn fetch(&self) -> Result<Vec<Arc<Key>>, axum::BoxError> {
        #[derive(Deserialize)]
        struct Set {
            keys: Vec<Value>,
        }
        let response = self.client.get(self.url.clone()).send().await;
        let response = response.and_then(reqwest::Response::error_for_status);
        // The address may hold a secret.
        let body = reqwest::Body::from(response.map_err(reqwest::Error::without_url)?);
        let json = Limited::new(body, MAX_SET_BYTES).collect().await?.to_bytes();
        let Set { keys } = serde_json::from_slice(&json).map_err(|_| "the answer is not a JWKS")?;
        Ok(keys.into_iter().filter_map(Key::published).map(Arc::new).collect())
    }
}
