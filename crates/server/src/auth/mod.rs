//! Finds the owner of a request.

mod jwks;
mod jwt;
mod visitor;

use std::fmt;
use std::sync::Arc;

use axum::http::HeaderValue;
use axum::http::request::Parts;
use forkline_protocol::{ApiError, Endpoint, Status};
use forkline_store::Owner;
use futures_util::future::BoxFuture;

pub use self::jwt::Jwt;
use self::visitor::Visitors;

/// A shorter secret could be found by trying, given one thing that it signed.
const MIN_SECRET_BYTES: usize = 32;

const MAX_USER_BYTES: usize = 512;

/// Why a way of signing in could not be set up.
#[derive(Debug, thiserror::Error)]
pub enum AuthError {
    /// The secret is too short to be safe.
    #[error("a secret needs at least {MIN_SECRET_BYTES} bytes; `openssl rand -hex 32` makes one")]
    ShortSecret,
    /// Keys from this address could be replaced on their way.
    #[error("a JWKS address must be an https:// URL, or an http:// one on this machine")]
    BadAddress,
    /// The client that fetches keys could not be made.
    #[error("cannot set up an HTTP client")]
    Client(#[source] reqwest::Error),
}

type Identify = dyn Fn(&Parts) -> BoxFuture<'static, Result<String, ApiError>> + Send + Sync;

/// How a request's owner is found. Owners of different ways never coincide.
///
/// The default is the single owner `local`, under a loopback name only.
#[derive(Clone, Default)]
pub struct Auth(Mode);

#[derive(Clone, Default)]
enum Mode {
    #[default]
    Local,
    Visitor(Visitors),
    Jwt(Jwt),
    Custom(Arc<Identify>),
}

impl Auth {
    /// Each browser is the owner `visitor:ID`, by a cookie that is signed with `secret`.
    pub fn visitor(secret: &[u8]) -> Result<Self, AuthError> {
        Ok(Self(Mode::Visitor(Visitors::new(strong(secret)?))))
    }

    /// Each request has a bearer token, and its owner is `jwt:SUB`.
    pub fn jwt(jwt: Jwt) -> Self {
        Self(Mode::Jwt(jwt))
    }

    /// `identify` gives a request's user, whose owner is `user:ID`, or the error to refuse it with.
    pub fn custom<F>(identify: impl Fn(&Parts) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, ApiError>> + Send + 'static,
    {
        Self(Mode::Custom(Arc::new(move |head| Box::pin(identify(head)))))
    }

    pub(crate) fn is_local(&self) -> bool {
        matches!(self.0, Mode::Local)
    }

    /// Whether anyone can become a new owner at will.
    pub(crate) fn is_anonymous(&self) -> bool {
        matches!(self.0, Mode::Visitor(_))
    }

    /// The owner, and the cookie that the response is to set.
    pub(crate) async fn owner(
        &self,
        head: &Parts,
        endpoint: Endpoint,
    ) -> Result<(Owner, Option<HeaderValue>), ApiError> {
        Ok(match &self.0 {
            Mode::Local => (Owner::default(), None),
            Mode::Visitor(visitors) => visitors.caller(head, endpoint),
            Mode::Jwt(jwt) => (owner("jwt", &jwt.subject(head).await?)?, None),
            Mode::Custom(identify) => (owner("user", &identify(head).await?)?, None),
        })
    }

    /// The cookie that a page is to set.
    pub(crate) fn page_cookie(&self, head: &Parts) -> Option<HeaderValue> {
        let Mode::Visitor(visitors) = &self.0 else { return None };
        Some(visitors.page_cookie(head))
    }
}

impl fmt::Debug for Auth {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Auth").finish_non_exhaustive()
    }
}

/// The owner that an operator means by `name`: one whose whole id that is, or else the one that a
/// token with this `sub` signs in as.
pub fn named_owner(name: &str) -> Owner {
    let is_whole = name == Owner::default().id()
        || matches!(name.split_once(':'), Some(("jwt" | "user" | "visitor", _)));
    if is_whole { Owner::new(name) } else { Owner::new(&format!("jwt:{name}")) }
}

fn owner(kind: &str, user: &str) -> Result<Owner, ApiError> {
    if user.is_empty() || user.len() > MAX_USER_BYTES || user.contains(char::is_control) {
        let rule = format!("a user's id has 1 to {MAX_USER_BYTES} bytes and no control characters");
        return Err(unauthenticated(rule));
    }
    Ok(Owner::new(&format!("{kind}:{user}")))
}

fn strong(secret: &[u8]) -> Result<&[u8], AuthError> {
    if secret.len() < MIN_SECRET_BYTES { Err(AuthError::ShortSecret) } else { Ok(secret) }
}

fn unauthenticated(message: impl Into<String>) -> ApiError {
    ApiError::new(Status::Unauthenticated, message)
}
