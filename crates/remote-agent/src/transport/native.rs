//! HTTP through reqwest.

use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use forkline_protocol::{ApiError, SERVER_HEADER};
use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::{CONTENT_LENGTH, HeaderMap, HeaderName};

use super::http::{Headers, invalid_header, invalid_request, unreachable};
use super::{Reply, Upload};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Built on first use, so that a failure is an error of that call.
#[derive(Clone, Default)]
pub(super) struct Client(Arc<OnceLock<Result<reqwest::Client, ApiError>>>);

impl Client {
    pub(super) async fn post(
        &self,
        url: &str,
        headers: &Headers,
        body: Upload,
    ) -> Result<Reply, ApiError> {
        let build = || reqwest::Client::builder().connect_timeout(CONNECT_TIMEOUT).build();
        let client = self.0.get_or_init(|| build().map_err(failure)).clone()?;
        let mut header_map = HeaderMap::new();
        for (name, value) in headers {
            let parsed = name.parse::<HeaderName>().ok().zip(value.parse().ok());
            let (name, value) = parsed.ok_or_else(|| invalid_header(name))?;
            header_map.insert(name, value);
        }
        let body: reqwest::Body = match body {
            Upload::Text(text) => text.into(),
            Upload::Bytes(bytes) => bytes.into(),
            Upload::Path(path) => {
                let unreadable =
                    |cause| ApiError::invalid(format!("cannot read {}: {cause}", path.display()));
                let file = tokio::fs::File::open(&path).await.map_err(unreadable)?;
                let metadata = file.metadata().await.map_err(unreadable)?;
                if metadata.is_dir() {
                    return Err(ApiError::invalid("a folder cannot be uploaded; zip it first"));
                }
                // So that a file that is too large is refused before it is sent.
                header_map.insert(CONTENT_LENGTH, metadata.len().into());
                file.into()
            }
        };
        let response =
            client.post(url).headers(header_map).body(body).send().await.map_err(failure)?;
        Ok(Reply {
            code: response.status().as_u16(),
            extended: response.headers().contains_key(SERVER_HEADER),
            body: response.bytes_stream().map_err(failure).boxed(),
        })
    }
}

fn failure(error: reqwest::Error) -> ApiError {
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    let root_cause = causes.last().map(ToString::to_string).unwrap_or_default();
    if error.is_builder() { invalid_request(&root_cause) } else { unreachable(&root_cause) }
}
