//! Taking the secrets out of a URL before it is stored, since a stored URL stays readable for good.

use std::borrow::Cow;

use reqwest::Url;

/// What the stand-in for a secret starts with. The hex of its digest follows.
const DIGEST_PREFIX: &str = "blake3:";
/// The same in a host's name, which cannot hold a colon.
const HOST_DIGEST_PREFIX: &str = "blake3-";
/// A path segment with fewer letters and digits than this is not taken for a token.
const MIN_TOKEN_LENGTH: usize = 16;
/// How often the kind of character must change within a segment for it to look random.
const MIN_CHANGES: usize = 3;

/// `text` as it may be stored. Anything that is no URL is returned as it is, and so is a result of this
/// function.
///
/// A URL loses its user, password, parameters, query and fragment. A path segment or a part of the host's
/// name that looks like a token is replaced by its digest, so the same URL still gives the same text.
/// A `data:` URL, and a malformed URL that may hold a credential, are replaced by their digest as a whole.
pub(crate) fn without_secrets(text: &str) -> Cow<'_, str> {
    if !text.contains(':') {
        return text.into();
    }
    if has_settings_after_host(text) {
        return digest(text).into();
    }
    let has_slashes = text.contains("://");
    match Url::parse(text.trim()) {
        Ok(url) if url.has_host() || (has_slashes && url.path().starts_with('/')) => {
            without_credentials(&url).into()
        }
        Ok(url) if url.scheme() == "data" && text.contains(',') => digest(text).into(),
        _ if !has_slashes => text.into(),
        _ if text.contains(['@', '?', ';', '#']) => digest(text).into(),
        _ => without_tokens(text).into(),
    }
}

/// Whether `text` is like `sqlserver://db;password=pw`. A URL parser takes such settings for part of the host.
fn has_settings_after_host(text: &str) -> bool {
    let Some((_, rest)) = text.split_once("://") else { return false };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    authority.contains(';') && authority.contains('=')
}

fn without_credentials(url: &Url) -> String {
    let scheme = url.scheme();
    let host = host_without_tokens(url.host_str().unwrap_or_default());
    let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
    let path = url.path().split_once(';').map_or(url.path(), |(path, _parameters)| path);
    // The name of a local file grants no access.
    let path = if scheme == "file" { path.to_owned() } else { without_tokens(path) };
    format!("{scheme}://{host}{port}{path}")
}

/// Some services give out a random name as the only key to a webhook, a tunnel or a function.
fn host_without_tokens(host: &str) -> String {
    if host.starts_with('[') {
        return host.to_owned();
    }
    let stored = |label: &str| {
        // Hosts have no capitals to mark words, so only a digit tells a token from `githubusercontent`.
        let is_token = label.contains(|c: char| c.is_ascii_digit()) && may_be_secret(label);
        if is_token && !is_digest(label, HOST_DIGEST_PREFIX) {
            format!("{HOST_DIGEST_PREFIX}{}", blake3::hash(label.to_ascii_lowercase().as_bytes()))
        } else {
            label.to_owned()
        }
    };
    host.split('.').map(stored).collect::<Vec<_>>().join(".")
}

fn without_tokens(path: &str) -> String {
    let stored = |segment: &str| {
        if may_be_secret(segment) && !is_digest(segment, DIGEST_PREFIX) {
            digest(segment)
        } else {
            segment.to_owned()
        }
    };
    path.split('/').map(stored).collect::<Vec<_>>().join("/")
}

fn digest(text: &str) -> String {
    format!("{DIGEST_PREFIX}{}", blake3::hash(text.as_bytes()))
}

fn is_digest(text: &str, prefix: &str) -> bool {
    text.strip_prefix(prefix).is_some_and(|hex| blake3::Hash::from_hex(hex).is_ok())
}

/// This errs towards yes: a harmless segment that is replaced is harder to read, but is still found.
fn may_be_secret(segment: &str) -> bool {
    let lower_case = segment.to_ascii_lowercase();
    let has = |plain: char, escaped: &str| segment.contains(plain) || lower_case.contains(escaped);
    // A setting, or the user and password of another URL that is nested in this one.
    if has('=', "%3d") || (has(':', "%3a") && has('@', "%40")) {
        return true;
    }
    let mut length = 0;
    let mut changes = 0;
    for piece in pieces(segment) {
        length += piece.len();
        if is_words(piece) {
            continue;
        }
        if piece.len() >= MIN_TOKEN_LENGTH {
            return true;
        }
        changes += piece.as_bytes().windows(2).filter(|pair| changes_kind(pair[0], pair[1])).count();
    }
    length >= MIN_TOKEN_LENGTH && changes >= MIN_CHANGES
}

/// The stretches of letters and digits between punctuation and escapes such as `%20`.
fn pieces(segment: &str) -> impl Iterator<Item = &str> {
    let between_escapes = segment.split('%').enumerate().map(|(index, part)| match index {
        0 => part,
        _ => part.get(2..).unwrap_or_default(),
    });
    between_escapes.flat_map(|part| part.split(|c: char| !c.is_ascii_alphanumeric()))
}

/// Whether a piece reads like `release` or `ReleaseNotes`: letters alone, in words of a usual length.
fn is_words(piece: &str) -> bool {
    let is_word = |rest: &str| {
        (2..MIN_TOKEN_LENGTH).contains(&rest.len()) && rest.bytes().all(|byte| byte.is_ascii_lowercase())
    };
    let is_capital = |c: char| c.is_ascii_uppercase();
    piece.strip_prefix(is_capital).unwrap_or(piece).split(is_capital).all(is_word)
}

fn changes_kind(first: u8, second: u8) -> bool {
    first.is_ascii_digit() != second.is_ascii_digit()
        || (first.is_ascii_lowercase() && second.is_ascii_uppercase())
}

#[cfg(test)]
mod tests {
    use super::{digest, without_secrets};

    #[test]
    fn ordinary_names_stay_as_they_are() {
        for text in [
            "src/a?b#c@d.rs",
            "C:/Users/me/notes.md",
            "git@example.com:team/repo.git",
            "data:",
            "https://raw.githubusercontent.com/team/repo",
            "https://ec2-203-0-113-25.compute-1.amazonaws.com/",
            "http://[2001:db8:85a3:1a2b:3c4d:8a2e:370:7334]/",
            "file:///srv/0a1b2c3d4e5f6a7b8c9d/notes.md",
            "https://example.com/blog/2026/how-to-write-a-good-commit-message/",
            "https://example.com/docs/AbstractSingletonProxyFactory.html",
            "https://example.com/v1.2.3/peaklog-0.1.0-x86_64-unknown-linux-gnu.tar.gz",
            "https://example.com/@scope/package@1.2.3/Annual%20Report%202026%20Final.pdf",
            "https://example.com/wiki/%E6%9D%B1%E4%BA%AC%E9%83%BD%E5%BA%81%E8%88%8E",
        ] {
            assert_eq!(without_secrets(text), text);
        }
    }

    #[test]
    fn credentials_go_and_a_second_pass_changes_nothing() {
        let in_path = |secret: &str| {
            (format!("https://example.com/{secret}/x"), format!("https://example.com/{}/x", digest(secret)))
        };
        let whole = |text: &str| (text.to_owned(), digest(text));
        for (text, expected) in [
            (" https://me:pw@Example.com:8443/p;s=1?k=2#3".into(), "https://example.com:8443/p".into()),
            ("postgres://me:pw@db/main?password=pw".into(), "postgres://db/main".into()),
            ("sqlite:///main.db?key=pw".into(), "sqlite:///main.db".into()),
            (
                "https://k3v9x0q7m2z8w4p1.hooks.example/".into(),
                format!("https://blake3-{}.hooks.example/", blake3::hash(b"k3v9x0q7m2z8w4p1")),
            ),
            in_path("XXXXXXXXXXXXXXXXXXXXXXXX"),
            in_path("bot123456:ABC-DEF1234ghIkl-zyx57W2v1u123ew11"),
            in_path("3f2b8c1e-9d4a-4e7b-a1c5-0b6d2f8e4a97"),
            in_path("token=pw"),
            in_path("me:pw@inner.example"),
            in_path("https%3A%2F%2Fme%3Apw%40inner.example"),
            whole("https://me:p/w@example.com/"),
            whole("jdbc:postgresql://db/main?password=pw"),
            whole("sqlserver://db;database=main;password=pw"),
            whole("sqlserver://db;password=p@w"),
            whole("data:text/plain,pw"),
        ] {
            assert_eq!(without_secrets(&text), expected);
            assert_eq!(without_secrets(&expected), expected);
        }
    }

    #[test]
    fn nearly_every_random_token_is_recognised() {
        let base64 = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
        for (letters, length) in [(16, 32), (36, 20), (62, 24), (64, 32)] {
            let is_missed = |seed: &u32| {
                let random = blake3::hash(&seed.to_be_bytes());
                let letter = |byte: &u8| char::from(base64[usize::from(*byte) % letters]);
                let token: String = random.as_bytes()[..length].iter().map(letter).collect();
                without_secrets(&format!("https://example.com/{token}")).contains(&token)
            };
            let missed = (0..5000).filter(is_missed).count();
            assert!(missed <= 5, "{missed} of 5,000 tokens of {length} from {letters} characters");
        }
    }
}
