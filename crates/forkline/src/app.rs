//! Serves the app's files.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

#[derive(rust_embed::Embed)]
#[folder = "../../dist"]
#[allow_missing = true]
struct Files;

/// The app at `/`.
pub fn router() -> Router {
    Router::new().route("/", get(file)).route("/{file}", get(file))
}

async fn file(uri: Uri) -> Response {
    let name = Some(&uri.path()[1..]).filter(|name| !name.is_empty()).unwrap_or("index.html");
    match Files::get(name) {
        Some(file) => {
            ([(CONTENT_TYPE, file.metadata.mimetype().to_owned())], file.data).into_response()
        }
        None => (StatusCode::NOT_FOUND, "No such file. `cargo xtask dist` builds the app.")
            .into_response(),
    }
}
