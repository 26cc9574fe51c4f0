//! What an agent has read through an MCP server.

use std::path::Path;

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::{
    agents::{files, payload::Fields},
    recorder::Read,
};

/// What a manifest made by the proxy is complete for, and what not.
pub(super) const COVERAGE: [&str; 2] = [
    "MCP resources, tool descriptions, and URLs and files in a tool's arguments",
    "not what an MCP tool finds by itself",
];

/// The resources whose content is in a result: of `resources/read`, of a tool, or of a prompt. A mere link
/// to a resource is no read.
pub(super) fn in_result(result: &Fields) -> Vec<Read> {
    let in_prompt = result.objects("messages").into_iter().map(|message| message.object("content"));
    let embedded =
        result.objects("content").into_iter().chain(in_prompt).map(|block| block.object("resource"));
    result.objects("contents").into_iter().chain(embedded).filter_map(|resource| read_of(&resource)).collect()
}

/// The digest is of the content as the agent got it.
fn read_of(resource: &Fields) -> Option<Read> {
    let blob = || BASE64_STANDARD.decode(resource.text("blob")?).ok();
    let content = resource.text("text").map(String::into_bytes).or_else(blob)?;
    let uri = resource.text("uri")?;
    let named = files::url(&uri).unwrap_or_else(|| Read::new(files::name(Path::new("."), &uri).1));
    Some(Read { digest: files::digest(&content[..]).ok(), ..named })
}

/// The web pages that a tool's arguments name.
pub(in crate::agents) fn urls_in(arguments: &Fields) -> Vec<Read> {
    let urls = strings(arguments, &["url", "urls", "uri"]).into_iter().filter(|url| url.contains("://"));
    urls.filter_map(|url| files::url(&url)).collect()
}

/// The files on this machine that a tool's arguments name.
pub(super) fn files_in(arguments: &Fields) -> Vec<Read> {
    let paths = strings(arguments, &["path", "paths", "file_path"]).into_iter();
    paths.filter(|path| Path::new(path).is_file()).map(|path| files::file(Path::new("."), path)).collect()
}

/// The strings in these members, each of which may be a string or a list.
fn strings(object: &Fields, names: &[&str]) -> Vec<String> {
    names.iter().flat_map(|name| object.text(name).into_iter().chain(object.texts(name))).collect()
}
