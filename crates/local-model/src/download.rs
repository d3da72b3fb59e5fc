//! Fetches a repository's files into the standard Hugging Face cache.

use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use hf_hub::HFClient;
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use tokio::time::timeout;

use crate::LoadError;
use crate::error::BoxError;

const BAR: &str = "Downloading {msg} {wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta}";

/// Returns the path of `file` in the cache. Only a file that is not there yet needs the network,
/// and moves `bar`.
pub(crate) fn fetch(
    owner: &str,
    repo: &str,
    file: &str,
    bar: &ProgressBar,
) -> Result<PathBuf, LoadError> {
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(cached_or_downloaded(owner, repo, file, bar))
    };
    let fetched = run();
    bar.finish_and_clear();
    fetched.map_err(|cause| LoadError::Download {
        repo: format!("{owner}/{repo}"),
        file: file.to_owned(),
        cause: with_root_cause(cause),
    })
}

/// "Error sending request" says little without the refused connection or bad certificate under it.
fn with_root_cause(error: BoxError) -> BoxError {
    match std::iter::successors(error.source(), |cause| cause.source()).last() {
        Some(root) => format!("{error}: {root}").into(),
        None => error,
    }
}

async fn cached_or_downloaded(
    owner: &str,
    repo: &str,
    file: &str,
    bar: &ProgressBar,
) -> Result<PathBuf, BoxError> {
    let repository = HFClient::new()?.model(owner, repo);
    let request = || repository.download_file().filename(file);
    if let Ok(path) = request().local_files_only(true).send().await {
        return Ok(path);
    }
    tracing::info!("downloading {file} of {owner}/{repo}");
    bar.set_style(ProgressStyle::with_template(BAR)?);
    bar.set_message(format!("{repo}/{file}"));
    bar.set_draw_target(ProgressDrawTarget::stderr());
    bar.reset();
    let download = request().progress(MovesBar(bar.clone())).send();
    Ok(unless_stalled(download, bar, patience()).await??)
}

/// How long a download may go without a byte. The variable is the one that Python's client reads.
fn patience() -> Duration {
    let seconds = std::env::var("HF_HUB_DOWNLOAD_TIMEOUT").ok().and_then(|text| text.parse().ok());
    Duration::from_secs(seconds.unwrap_or(60))
}

/// The client has no timeouts, so a silent connection would keep every turn waiting for ever.
async fn unless_stalled<T>(
    download: impl Future<Output = T>,
    bar: &ProgressBar,
    patience: Duration,
) -> Result<T, String> {
    let mut download = pin!(download);
    loop {
        let before = bar.position();
        match timeout(patience, &mut download).await {
            Ok(done) => return Ok(done),
            Err(_) if bar.position() == before => {
                return Err(format!("nothing arrived for {patience:?}"));
            }
            Err(_) => {}
        }
    }
}

struct MovesBar(ProgressBar);

impl ProgressHandler for MovesBar {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        let done = match event {
            DownloadEvent::Start { total_bytes, .. } => return self.0.set_length(*total_bytes),
            DownloadEvent::Progress { files } => files.iter().map(|f| f.bytes_completed).sum(),
            DownloadEvent::AggregateProgress { bytes_completed, .. } => *bytes_completed,
            DownloadEvent::Complete => return,
        };
        self.0.set_position(done.max(self.0.position()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_silent_download_is_given_up() {
        let (bar, patience) = (ProgressBar::hidden(), Duration::from_millis(1));
        let outcome = unless_stalled(std::future::pending::<()>(), &bar, patience).await;
        assert_eq!(outcome.unwrap_err(), "nothing arrived for 1ms");
    }
}
