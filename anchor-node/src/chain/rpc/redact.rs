//! Keeps an RPC's URL out of error messages. Providers quote the request's path or key in their errors,
//! and TLS errors quote the host.

use reqwest::Url;

/// Shorter pieces of a URL are words like `v2` or `eth`, and no secret.
const SHORTEST: usize = 6;
const LONGEST_TEXT: usize = 300;

/// Takes the pieces of one URL out of text.
pub(super) struct Redactor {
    /// In lower case, the longest first.
    pieces: Vec<String>,
}

impl Redactor {
    pub fn new(url: &Url) -> Self {
        let decoded = url.query_pairs().map(|(_, value)| value.into_owned());
        let words = url.as_str().split(|c: char| !c.is_ascii_alphanumeric());
        let parts = url.as_str().split(['/', '?', '&', '=', ':', '@', '#']);
        let all = decoded.chain(words.chain(parts).map(String::from)).filter(|piece| piece.len() >= SHORTEST);
        let mut pieces: Vec<String> = all.chain(url.password().map(String::from)).collect();
        pieces.iter_mut().for_each(|piece| piece.make_ascii_lowercase());
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.len()));
        Self { pieces }
    }

    /// One short line with no piece of the URL in it.
    pub fn clean(&self, text: &str) -> String {
        let mut hidden = vec![false; text.len()];
        let lower = text.to_ascii_lowercase();
        for (at, piece) in self.pieces.iter().flat_map(|piece| lower.match_indices(piece)) {
            hidden[at..at + piece.len()].fill(true);
        }
        let shown = text.char_indices().filter_map(|(at, c)| match hidden[at] {
            true => (at == 0 || !hidden[at - 1]).then_some('…'),
            false => Some(if c.is_control() { ' ' } else { c }),
        });
        shown.take(LONGEST_TEXT).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_piece_of_the_url_survives() {
        let url = "https://me:pw1@HostKey77.example/v2/Path-Key_123456?apikey=query%2Bkey#x".parse().unwrap();
        let clean = |text| Redactor::new(&url).clean(text);
        assert_eq!(clean("no route /v2/Path-Key_123456"), "no route /v2/…");
        assert_eq!(clean("key QUERY+KEY or query%2Bkey is bad"), "key … or … is bad");
        assert_eq!(clean("not valid for hostkey77.example\n\u{1b}é pw1"), "not valid for …  é …");
        assert_eq!(clean("nonce too low"), "nonce too low");
    }
}
