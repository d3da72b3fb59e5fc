//! Tells browsers apart by a signed cookie.
//!
//! A browser's first requests may be in flight together, and each is then given another id. So a
//! new id goes in a provisional cookie, and moves to the lasting one, which takes precedence, once
//! it starts a chat. A late answer to a read thus never costs a visitor that chat.

use axum::http::HeaderValue;
use axum::http::header::{COOKIE, ORIGIN};
use axum::http::request::Parts;
use forkline_protocol::Endpoint;
use forkline_store::Owner;

const LASTING: &str = "forkline";
const PROVISIONAL: &str = "forkline-new";

/// 400 days, the most that browsers allow. Each load of the page starts it again.
const MAX_AGE_SECONDS: u32 = 400 * 24 * 60 * 60;

#[derive(Clone)]
pub(super) struct Visitors {
    key: [u8; 32],
}

impl Visitors {
    pub(super) fn new(secret: &[u8]) -> Self {
        Self { key: blake3::derive_key("forkline visitor cookie", secret) }
    }

    pub(super) fn caller(&self, head: &Parts, endpoint: Endpoint) -> (Owner, Option<HeaderValue>) {
        use Endpoint::{CopyShared, Fan, Import, Turn};
        let starts_chat = matches!(endpoint, Turn | Fan | CopyShared | Import);
        let found = self.find(head);
        let name = match found {
            None | Some((PROVISIONAL, _)) if starts_chat => Some(LASTING),
            None => Some(PROVISIONAL),
            Some(_) => None,
        };
        let id = found.map_or_else(new_id, |(_, id)| id.to_owned());
        (Owner::new(&format!("visitor:{id}")), name.map(|name| self.cookie(head, name, &id)))
    }

    pub(super) fn page_cookie(&self, head: &Parts) -> HeaderValue {
        match self.find(head) {
            Some((name, id)) => self.cookie(head, name, id),
            None => self.cookie(head, PROVISIONAL, &new_id()),
        }
    }

    /// The name and the id of the best cookie that has our signature.
    fn find<'a>(&self, head: &'a Parts) -> Option<(&'static str, &'a str)> {
        let prefix = if is_https(head) { "__Host-" } else { "" };
        [LASTING, PROVISIONAL].into_iter().find_map(|name| {
            let headers = head.headers.get_all(COOKIE).into_iter();
            // By bytes, since another cookie in the header need not be ASCII.
            let mut cookies = headers.flat_map(|it| it.as_bytes().split(|byte| *byte == b';'));
            cookies.find_map(|cookie| {
                let cookie = str::from_utf8(cookie).ok()?.trim().strip_prefix(prefix)?;
                let (id, signature) =
                    cookie.strip_prefix(name)?.strip_prefix('=')?.split_once('.')?;
                // Hashes are compared in constant time.
                (blake3::Hash::from_hex(signature).ok()? == self.sign(id)).then_some((name, id))
            })
        })
    }

    fn sign(&self, id: &str) -> blake3::Hash {
        blake3::keyed_hash(&self.key, id.as_bytes())
    }

    /// Lax, since with Strict a link from another site would arrive as a new visitor. The prefix
    /// keeps a neighbouring subdomain from planting its own cookie.
    fn cookie(&self, head: &Parts, name: &str, id: &str) -> HeaderValue {
        let (prefix, secure) = if is_https(head) { ("__Host-", "; Secure") } else { ("", "") };
        let cookie = format!(
            "{prefix}{name}={id}.{}; Path=/; Max-Age={MAX_AGE_SECONDS}; HttpOnly; SameSite=Lax{secure}",
            self.sign(id)
        );
        cookie.try_into().expect("a signed id is hexadecimal")
    }
}

fn new_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

/// A client that lies here only spoils its own cookie.
fn is_https(head: &Parts) -> bool {
    let values = [head.headers.get("x-forwarded-proto"), head.headers.get(ORIGIN)];
    values.into_iter().flatten().any(|value| value.as_bytes().starts_with(b"https"))
}
