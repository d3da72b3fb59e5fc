//! Verifies bearer tokens.

use std::sync::Arc;

use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use forkline_protocol::ApiError;
use jsonwebtoken::errors::{Error, ErrorKind};
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::Deserialize;

use super::jwks::{Key, KeySet};
use super::{AuthError, strong, unauthenticated};

/// How far the issuer's clock may differ from ours.
const LEEWAY_SECONDS: u64 = 5;

/// Which JSON Web Tokens are accepted. Each must have `sub` and `exp`.
#[derive(Clone)]
#[must_use]
pub struct Jwt {
    keys: Keys,
    issuer: Option<String>,
    audience: Option<String>,
}

#[derive(Clone)]
enum Keys {
    Secret(Arc<Key>),
    Published(Arc<KeySet>),
}

#[derive(Deserialize)]
struct Claims {
    sub: String,
}

impl Jwt {
    /// Tokens that are signed with `secret`, by HS256, HS384 or HS512.
    pub fn secret(secret: &[u8]) -> Result<Self, AuthError> {
        let key = DecodingKey::from_secret(strong(secret)?).map_err(|_| AuthError::ShortSecret)?;
        Ok(Self::with(Keys::Secret(Arc::new(Key::new(None, key, None)))))
    }

    /// Tokens that are signed with one of the public keys that `url` lists.
    pub fn jwks(url: &str) -> Result<Self, AuthError> {
        Ok(Self::with(Keys::Published(Arc::new(KeySet::new(url)?))))
    }

    /// Requires this `iss`.
    pub fn issuer(self, issuer: impl Into<String>) -> Self {
        Self { issuer: Some(issuer.into()), ..self }
    }

    /// Requires this among the `aud`.
    pub fn audience(self, audience: impl Into<String>) -> Self {
        Self { audience: Some(audience.into()), ..self }
    }

    fn with(keys: Keys) -> Self {
        Self { keys, issuer: None, audience: None }
    }

    pub(super) async fn subject(&self, head: &Parts) -> Result<String, ApiError> {
        let token = bearer(head)
            .ok_or_else(|| unauthenticated("sign in: send 'Authorization: Bearer' and a token"))?;
        let header = jsonwebtoken::decode_header(token).map_err(refusal)?;
        let keys = match &self.keys {
            Keys::Secret(key) => vec![key.clone()],
            Keys::Published(set) => set.named(header.kid.as_deref()).await?,
        };
        let validation = self.validation(header.alg);
        // The key says which algorithms it is for. The token only chooses among those.
        for key in keys.iter().filter(|key| key.algorithms.contains(&header.alg)) {
            match jsonwebtoken::decode::<Claims>(token, &key.key, &validation) {
                Err(error) if *error.kind() == ErrorKind::InvalidSignature => {}
                decoded => return decoded.map(|token| token.claims.sub).map_err(refusal),
            }
        }
        Err(unauthenticated("the token is not signed by a key that this server trusts"))
    }

    fn validation(&self, algorithm: Algorithm) -> Validation {
        let mut validation = Validation::new(algorithm);
        validation.leeway = LEEWAY_SECONDS;
        validation.validate_nbf = true;
        validation.validate_aud = self.audience.is_some();
        if let Some(issuer) = &self.issuer {
            validation.set_issuer(&[issuer]);
            validation.required_spec_claims.insert("iss".into());
        }
        if let Some(audience) = &self.audience {
            validation.set_audience(&[audience]);
            validation.required_spec_claims.insert("aud".into());
        }
        validation
    }
}

fn bearer(head: &Parts) -> Option<&str> {
    let (scheme, token) = head.headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

/// In our own words, since the library's may quote the token.
fn refusal(error: Error) -> ApiError {
    let problem = match error.kind() {
        ErrorKind::ExpiredSignature => "has expired",
        ErrorKind::ImmatureSignature => "is not valid yet",
        ErrorKind::InvalidIssuer => "is from another issuer",
        ErrorKind::InvalidAudience => "is for another audience",
        ErrorKind::MissingRequiredClaim(claim) => &format!("has no '{claim}'"),
        _ => "is not a signed JSON Web Token with a 'sub'",
    };
    unauthenticated(format!("the token {problem}"))
}
