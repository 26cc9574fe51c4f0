//! Finding who read a path, a URL or a digest, however it was spelled. The rows that are found are not
//! checked yet against their runs' manifests.

use std::collections::HashMap;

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

    /// The reads of a path or a URL. Release 0.1.0 stored URLs with their passwords, queries and fragments.
    pub fn of_path(&mut self, path: &str) -> Result<Vec<StoredRead>> {
        let wanted = location(path);
        let mut spellings = vec![path_key(path).to_owned(), format!("{wanted}/"), wanted.clone()];
        if let Ok(url) = Url::parse(&wanted)
            && let Some(host) = url.host_str()
        {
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
