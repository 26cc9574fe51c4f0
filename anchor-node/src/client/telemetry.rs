//! Calls that import traces and export events.

use super::{Client, with_query};
use crate::{
    ErrorKind, Result,
    api::telemetry::ImportQuery,
    telemetry::{Capture, Imported, Page, Selection},
};

#[doc(hidden)]
impl Client {
    /// Records the spans of the next request in `capture`, as the node's OTLP receiver would. Returns `None`
    /// after the last request. A span that was stored before is not stored again.
    pub async fn import_next(&self, capture: &mut Capture) -> Result<Option<Imported>> {
        let Some(request) = capture.next_request()? else { return Ok(None) };
        let location = request.location;
        let path = with_query("/v1/import", &ImportQuery { encoding: request.encoding })?;
        let reply = self.post_bytes(&path, request.bytes).await;
        // Only these kinds of error are the fault of the request.
        let mut imported: Imported = reply.map_err(|error| match error.kind {
            ErrorKind::Usage | ErrorKind::TooLarge => error.within(&location),
            _ => error,
        })?;
        imported.rejected.reason = imported.rejected.reason.map(|reason| format!("{location}: {reason}"));
        Ok(Some(imported))
    }

    /// The next page of events for another system.
    pub async fn export_page(&self, selection: &Selection) -> Result<Page> {
        self.get(&with_query("/v1/export", selection)?).await
    }
}
