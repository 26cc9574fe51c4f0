//! Finding who read a path, a URL or a digest, however it was spelled. The rows that are found are not
//! checked yet against their runs' manifests.

use std::collections::{BTreeSet, HashMap};

use peaklog_prover::Code;
use reqwest::Url;

use super::edited;
use crate::{
    Result,
    recorder::{
        event_index::commit_key,
        manifest::{path_key, split_digest},
        url::without_secrets,
    },
    store::{
        Db,
        runs::{ReadKey, StoredRead},
    },
};

/// The spelling by which two paths or URLs are compared.
pub(super) fn location(path: &str) -> String {
    let stripped = without_secrets(path);
    let url = Url::parse(&stripped).ok().filter(Url::has_host);
    url.as_ref().map_or(path_key(&stripped), Url::as_str).trim_end_matches('/').into()
}

/// What follows the scheme of a web address, or all of a text that starts like a host's name.
fn web_address(typed: &str) -> Option<&str> {
    if let Some((scheme, address)) = typed.split_once("://") {
        return ["http", "https"].contains(&scheme.to_ascii_lowercase().as_str()).then_some(address);
    }
    let host = typed.split('/').next()?;
    (host.contains('.') && !host.starts_with('.')).then_some(typed)
}

/// The algorithm that a digest names.
pub(super) fn algorithm(digest: Option<&str>) -> Option<String> {
    split_digest(digest?)?.0
}

pub(super) struct Readers<'a> {
    db: &'a Db,
    /// For each host asked about: the stored spellings of its URLs, by their [`location`].
    hosts: HashMap<String, HashMap<String, Vec<String>>>,
}

impl<'a> Readers<'a> {
    pub fn new(db: &'a Db) -> Self {
        Self { db, hosts: HashMap::new() }
    }

    /// The reads of what a person has typed. Missing one would be a false all-clear, so a web address is
    /// taken widely: under `http` and `https`, with its scheme left out, and as all of a site if it has no path.
    pub fn of_question(&mut self, typed: &str) -> Result<Vec<StoredRead>> {
        let mut reads = self.of_path(typed)?;
        let Some(address) = web_address(typed) else { return Ok(reads) };
        let mut pages = BTreeSet::new();
        for scheme in ["https", "http"] {
            let page = location(&format!("{scheme}://{address}"));
            let Ok(url) = Url::parse(&page) else { continue };
            if let Some(host) = url.host_str().filter(|_| url.path() == "/") {
                let under_it = format!("{page}/");
                let stored = self.db.read_urls(scheme, host)?;
                pages.extend(stored.iter().map(|url| location(url)).filter(|url| url.starts_with(&under_it)));
            }
            pages.insert(page);
        }
        pages.remove(&location(typed));
        for page in pages {
            reads.extend(self.of_path(&page)?);
        }
        Ok(reads)
    }

    /// The reads of a path or a URL. Release 0.1.0 stored URLs with their passwords, queries and fragments.
    pub fn of_path(&mut self, path: &str) -> Result<Vec<StoredRead>> {
        let wanted = location(path);
        let mut spellings = vec![path_key(path).to_owned(), format!("{wanted}/"), wanted.clone()];
        // That release also kept a token in a host's name.
        for url in [Url::parse(&wanted), Url::parse(path.trim())].into_iter().flatten() {
            let Some(host) = url.host_str() else { continue };
            let site = format!("{}://{host}", url.scheme());
            if !self.hosts.contains_key(&site) {
                let mut stored = HashMap::<_, Vec<_>>::new();
                for spelling in self.db.read_urls(url.scheme(), host)? {
                    stored.entry(location(&spelling)).or_default().push(spelling);
                }
                self.hosts.insert(site.clone(), stored);
            }
            spellings.extend(self.hosts[&site].get(&wanted).into_iter().flatten().cloned());
        }
        spellings.sort();
        spellings.dedup();
        let mut reads = Vec::new();
        for spelling in &spellings {
            reads.extend(self.under(ReadKey::Path(spelling))?);
        }
        Ok(reads)
    }

    /// The reads of a digest, with or without its algorithm.
    pub fn of_digest(&self, typed: &str) -> Result<Vec<StoredRead>> {
        let Some((named, hex)) = split_digest(typed) else { return Ok(Vec::new()) };
        let mut reads = self.under(ReadKey::Digest(&hex))?;
        reads.retain(|stored| named.is_none() || named == algorithm(stored.read.digest.as_deref()));
        Ok(reads)
    }

    /// The rows under `key`, each checked to belong there.
    pub fn under(&self, key: ReadKey) -> Result<Vec<StoredRead>> {
        let rows = self.db.reads_of(key)?;
        for StoredRead { run, read, .. } in &rows {
            let belongs = match key {
                ReadKey::Path(path) => path_key(&read.path) == path,
                ReadKey::Commit(name) => read.commit.as_deref().is_some_and(|own| commit_key(own) == name),
                ReadKey::Digest(hex) => {
                    read.digest.as_deref().and_then(split_digest).is_some_and(|(_, own)| own == hex)
                }
            };
            if !belongs {
                let name = self.db.run_by_id(*run)?.name;
                return Err(edited(
                    Code::ChainBroken,
                    &name,
                    "a read is indexed as something that it is not",
                ));
            }
        }
        Ok(rows)
    }
}
