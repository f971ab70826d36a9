//! Resources that follow a tool's result or a prompt's message.

use super::content;
use super::view::View;
use naftiko_engine::Call;
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock};
use std::sync::Arc;

impl View {
    /// None if the caller may not read it, and so is not to hear of it.
    pub async fn attachment(self: &Arc<Self>, uri: &str, call: &Call) -> Result<Option<ContentBlock>, ErrorData> {
        if let Some(resource) = self.withholding(uri, call.access())
            && self.check_resource(resource, call).await.is_err()
        {
            return Ok(None);
        }
        let journal = call.journal.as_ref().map(|journal| journal.within(uri));
        self.read(uri, Call { journal, ..call.clone() }).await.map(content::block).map(Some)
    }

    /// The call has had its effect by now, so a missing attachment is a remark and not a failure.
    pub async fn attach_to(self: &Arc<Self>, result: &mut CallToolResult, uris: &[String], call: &Call) {
        for uri in uris {
            let remark =
                |error: ErrorData| ContentBlock::text(format!("`{uri}` could not be attached: {}", error.message));
            result.content.extend(self.attachment(uri, call).await.unwrap_or_else(|error| Some(remark(error))));
        }
    }
}
