//! Files of secrets that the user names, which may lie in a project.

use std::path::Path;

use peaklog_node::agents::Repository;

use crate::output::Output;

/// Makes git pass over a file that is about to be written, or warns. One that exists is left alone unless it is
/// to be replaced, since the command will refuse it.
pub fn keep_out_of_git(out: Output, path: &Path, replace: bool) {
    if (replace || !path.exists())
        && let Err(error) = Repository::exclude(path)
    {
        out.warn(format_args!("{} holds secrets, and git may commit it: {}", path.display(), error.message));
    }
}
