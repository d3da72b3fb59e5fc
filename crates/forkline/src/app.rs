//! Serves the app's files: embedded in a release build, and read from `dist/` in a debug build.
//! The build script chooses the folder.

use axum::Router;
use axum::http::header::{
    ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY, CONTENT_TYPE,
    REFERRER_POLICY, VARY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

const PAGE: &str = "index.html";

/// The page's own policy, narrowed to this server, with what only a header can say.
const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
    img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'";

const NOT_BUILT: &str = "This forkline was built without its app; the agents under /api work.\n\
    To get it, run `rustup target add wasm32-unknown-unknown` and then your\n\
    `cargo install --git` again with `--force`. In a clone, run `cargo xtask demo`.\n";

/// Each compressed copy's encoding and the ending of its name, the smallest first.
const COPIES: [(&str, &str); 2] = [("br", ".br"), ("gzip", ".gz")];

#[derive(rust_embed::Embed)]
#[folder = "$FORKLINE_APP"]
#[allow_missing = true]
struct Files;

/// How to get the app, if this binary has none.
pub fn missing() -> Option<&'static str> {
    Files::get(PAGE).is_none().then_some(NOT_BUILT)
}

/// The app at `/`.
pub fn router() -> Router {
    Router::new().route("/", get(file)).route("/{file}", get(file))
}

async fn file(uri: Uri, request: HeaderMap) -> Response {
    let name = Some(&uri.path()[1..]).filter(|name| !name.is_empty()).unwrap_or(PAGE);
    let Some(plain) = Files::get(name) else {
        let reason = if name == PAGE { NOT_BUILT } else { "No such file.\n" };
        return (StatusCode::NOT_FOUND, reason).into_response();
    };
    let headers = [
        (CONTENT_TYPE, plain.metadata.mimetype().to_owned()),
        (CACHE_CONTROL, cache_control(name).to_owned()),
        (VARY, ACCEPT_ENCODING.to_string()),
        (CONTENT_SECURITY_POLICY, POLICY.to_owned()),
        (X_CONTENT_TYPE_OPTIONS, "nosniff".to_owned()),
        (REFERRER_POLICY, "no-referrer".to_owned()),
    ];
    let accepted = request.get(ACCEPT_ENCODING).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let mut copies = COPIES.into_iter().filter(|(encoding, _)| accepts(accepted, encoding));
    match copies.find_map(|(encoding, end)| Some((encoding, Files::get(&[name, end].concat())?))) {
        Some((encoding, copy)) => {
            (headers, [(CONTENT_ENCODING, encoding)], copy.data).into_response()
        }
        None => (headers, plain.data).into_response(),
    }
}

/// A hash of the content follows a dash in every name but the page's and its loader's.
fn cache_control(name: &str) -> &'static str {
    if name.contains('-') { "public, max-age=31536000, immutable" } else { "no-cache" }
}

fn accepts(accept_encoding: &str, encoding: &str) -> bool {
    accept_encoding.split(',').any(|entry| {
        let (name, weight) = entry.split_once(';').unwrap_or((entry, ""));
        let weight = weight.trim().strip_prefix("q=").and_then(|it| it.parse::<f32>().ok());
        name.trim().eq_ignore_ascii_case(encoding) && weight != Some(0.0)
    })
}

#[cfg(test)]
mod tests {
    use super::accepts;

    #[test]
    fn an_encoding_is_accepted_if_it_is_listed_and_not_refused() {
        assert!(accepts("gzip, deflate, br", "br"));
        assert!(accepts("BR;q=0.5", "br"));
        assert!(!accepts("gzip, br; q=0.0", "br"));
        assert!(!accepts("", "gzip"));
    }
}
