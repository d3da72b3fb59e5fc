//! Decides which media a model is sent.

use forkline_protocol::Media;

use super::File;

/// The media that an API takes.
#[derive(Clone, Copy)]
pub struct MediaSupport {
    pub reads: fn(content_type: &str) -> bool,
    /// Whether the provider may be given a link to fetch.
    pub links: bool,
    /// Whether the model's own messages may hold media.
    pub in_replies: bool,
    pub in_results: bool,
}

/// `media` as a file that the model reads, or else a note to put in its place.
pub fn file_or_note(media: &Media, support: Option<MediaSupport>) -> Result<File<'_>, String> {
    let url = media.url.as_str();
    let (header, data) = url.strip_prefix("data:").and_then(|rest| rest.split_once(',')).unzip();
    let base64 = data.filter(|data| !data.is_empty() && header.is_some_and(is_base64));
    let in_url = header.and_then(|header| header.split(';').next());
    let content_type = in_url.filter(|kind| !kind.is_empty()).or(media.content_type.as_deref());
    let content_type =
        content_type.map(|kind| if kind == "image/jpg" { "image/jpeg" } else { kind });
    let is_link = url.starts_with("https://") || url.starts_with("http://");
    let is_readable = support.is_some_and(|support| match base64 {
        Some(_) => content_type.is_some_and(support.reads),
        None => is_link && support.links && content_type.is_none_or(support.reads),
    });
    if is_readable {
        return Ok(File { content_type, url, base64 });
    }
    let kind = content_type.unwrap_or("unknown");
    Err(format!("[A file of type {kind:.100} was here. You cannot read it.]"))
}

fn is_base64(header: &str) -> bool {
    header.ends_with(";base64")
}
