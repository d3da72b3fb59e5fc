//! Which addresses from a model or a user may be followed or shown.

/// Whether a link leads to a web page or a mail address, and so cannot run code.
pub fn is_safe_link(url: &str) -> bool {
    starts_with_any(url, &["https://", "http://", "mailto:"])
}

/// Whether an image holds its own pixels, so that showing it tells nobody.
pub fn is_inline_image(url: &str) -> bool {
    let kinds = ["data:image/png", "data:image/jpeg", "data:image/gif", "data:image/webp"];
    starts_with_any(url, &kinds)
}

fn starts_with_any(url: &str, prefixes: &[&str]) -> bool {
    let starts_with =
        |prefix: &&str| url.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix));
    prefixes.iter().any(starts_with)
}
