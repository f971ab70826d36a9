//! One call from sandboxed code, and the reply that goes back in.

use http::StatusCode;
use naftiko_engine::{Arguments, Call, CallError, Engine, ErrorReply, Payload, mask_json};
use naftiko_plan::portable::{MAX_NAME, ToolNames};
use serde_json::{Value, json};

use super::positional;
use crate::directory::{Directory, Tool};
use crate::result::json_value;

const MASKED: &str = "the result held the value of a bind, which code sees as `***`";

pub(super) struct Answerer<'a> {
    pub engine: &'a Engine,
    pub directory: &'a Directory,
    pub call: &'a Call,
}

impl Answerer<'_> {
    pub(super) async fn answer(&self, name: &Value, positional: Vec<Value>, keywords: Arguments) -> Value {
        self.result(name, positional, keywords).await.unwrap_or_else(|error| failure(&error))
    }

    /// `search-tools` shortens a long name, and code may use that too.
    fn tool(&self, name: &str) -> Result<Tool<'_>, CallError> {
        self.directory.function(name).or_else(|_| {
            let names = ToolNames::new(self.directory.tools().map(|(name, _)| name), MAX_NAME);
            self.directory.function(names.served(name))
        })
    }

    async fn result(&self, name: &Value, positional: Vec<Value>, keywords: Arguments) -> Result<Value, CallError> {
        let Some(name) = name.as_str() else {
            return Err(CallError::bad_arguments("a call takes a tool's name and an object of arguments".to_owned()));
        };
        self.directory.refuse_withheld(name, self.engine, self.call).await?;
        let (name, operation) = self.tool(name)?;
        if !self.directory.is_open_to_code(operation) {
            let message = format!("`{name}` works on sandboxes, so code cannot call it: use `call-tool`");
            let refusal = CallError::refused(StatusCode::FORBIDDEN, message).because("code may not call it");
            return Err(self.engine.refuse(operation, self.call, refusal).await);
        }
        let arguments = positional::arguments(name, operation, positional, keywords)?;
        let mut outcome = self.engine.invoke(operation, arguments, self.call).await?;
        outcome.build_tree().await?;
        let redactor = self.directory.redactor();
        let mut result = match outcome.payload {
            Payload::Binary(media) => {
                let text = String::from_utf8_lossy(&media.bytes);
                if redactor.mask(&text) != text {
                    let message = format!("the reply of `{name}` holds a credential, so it stays out of the sandbox");
                    return Err(CallError::refused(StatusCode::BAD_GATEWAY, message));
                }
                media.to_json()
            }
            payload => json_value(payload)?,
        };
        // Some upstreams echo the request's headers.
        let masked = mask_json(&mut result, redactor).then(|| MASKED.to_owned());
        let notices: Vec<_> = outcome.notice.into_iter().chain(masked).map(|text| format!("{name}: {text}")).collect();
        Ok(json!({ "result": result, "notice": (!notices.is_empty()).then(|| notices.join("\n")) }))
    }
}

pub(super) fn past_the_cap(max_calls: usize) -> Value {
    let message = format!("one run may make {max_calls} tool calls: carry on in another, with the same sandboxID");
    failure(&CallError::refused(StatusCode::TOO_MANY_REQUESTS, message))
}

fn failure(error: &CallError) -> Value {
    let body = error.upstream.as_ref().map(|ErrorReply { body, .. }| {
        serde_json::from_slice(body).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(body)))
    });
    json!({ "error": { "message": error.to_string(), "status": error.status().as_u16(), "body": body } })
}
