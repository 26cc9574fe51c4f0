//! Questions to the log, with what the working tree knows added.

use std::path::Path;

use super::files;
use crate::{Client, Result, recorder::Influence};

/// [`Client::influenced`] by `read` as it is typed and, if that is a file, by its content under any name.
pub async fn influenced(client: &Client, read: &str, transitive: bool) -> Result<Influence> {
    let mut influence = client.influenced(read, transitive).await?;
    if let Some(digest) = files::digest_of_file(Path::new(read)) {
        merge(&mut influence, client.influenced(&digest, transitive).await?);
    }
    Ok(influence)
}

/// Each run and commit stays once, at its least depth.
fn merge(all: &mut Influence, more: Influence) {
    all.runs.extend(more.runs);
    all.commits.extend(more.commits);
    all.runs.sort_by_key(|run| (run.depth, run.from_seq));
    all.commits.sort_by_key(|commit| commit.depth);
    let mut seen = std::collections::HashSet::new();
    all.runs.retain(|run| seen.insert((run.run.clone(), None)));
    all.commits.retain(|commit| seen.insert((commit.run.clone(), Some(commit.seq))));
}
