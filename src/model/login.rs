//! The login in a URL, which no message and no quoted line may show.

/// The login at the start of what follows `://`, with its `@`.
fn login(rest: &str) -> &str {
    let end = rest.find(|c: char| c == '/' || c.is_whitespace());
    let authority = &rest[..end.unwrap_or(rest.len())];
    authority.rfind('@').map_or("", |at| &authority[..=at])
}

/// A URL as a message shows it: with no password or token.
pub fn without_credentials(url: &str) -> String {
    match url.split_once("://") {
        Some((scheme, rest)) => format!("{scheme}://{}", &rest[login(rest).len()..]),
        None => url.into(),
    }
}

/// Whether some URL in a text has a password or a token. The user of `ssh://git@` is neither.
pub fn has_credentials(text: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), "://").any(|at| {
        let login = login(&text[at + "://".len()..]);
        login.contains(':') || !login.is_empty() && !text[..at].ends_with("ssh")
    })
}
