//! Refusing what a caller may not use. The engine refuses operations, and files and prompts are refused here.

use std::sync::Arc;

use axum::response::Response;
use http::request::Parts;
use naftiko_engine::{Access, Arguments, Call, CallError, Caller, Entrance};
use naftiko_plan::{Prompt, Resource, ResourceSource};
use serde::Deserialize;

use super::resources::folder_uri;
use super::view::View;
use crate::denial::Lack;

#[derive(Deserialize)]
struct Request {
    params: Wanted,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Wanted {
    name: String,
    uri: String,
}

impl View {
    /// The resource that keeps a caller from a URI. No file is looked for, so a refusal does not say which there are.
    pub fn withholding(&self, uri: &str, access: Access<'_>) -> Option<&Arc<Resource>> {
        if !self.has_rules {
            return None;
        }
        let covers = |it: &&Arc<Resource>| {
            matches!(it.source, ResourceSource::Location(_)) && (it.uri == uri || uri.starts_with(&folder_uri(it)))
        };
        let computed = self.computed.find(uri, |_| true).map(|found| found.value);
        let mut candidates = computed.into_iter().chain(self.offer.resources.iter().filter(covers)).peekable();
        let first = candidates.peek().copied();
        first.filter(|_| candidates.all(|it| !access.allows(&it.authorization)))
    }

    pub async fn check_resource(&self, resource: &Resource, call: &Call) -> Result<(), CallError> {
        match &resource.source {
            ResourceSource::Operation(operation) if !call.access().allows(&operation.authorization) => {
                self.runner.invoke(operation, Arguments::new(), call).await.map(drop)
            }
            _ => self.check_rule("this resource", &resource.name, &resource.authorization, call).await,
        }
    }

    pub async fn check_prompt(&self, prompt: &Prompt, call: &Call) -> Result<(), CallError> {
        self.check_rule("this prompt", &prompt.name, &prompt.authorization, call).await
    }

    /// For what has no operation, so that the engine would not hear of a refusal.
    async fn check_rule(
        &self,
        what: &str,
        name: &str,
        rule: &Option<Arc<naftiko_plan::Authorization>>,
        call: &Call,
    ) -> Result<(), CallError> {
        let Err(error) = call.access().check(&what, rule) else { return Ok(()) };
        let refusal = naftiko_engine::Refusal::of_call(call, name, naftiko_engine::RefusedBy::Guard, error.status());
        Box::pin(
            self.runner.engine.record_refusal(naftiko_engine::Refusal { cause: error.reason.as_deref(), ..refusal }),
        )
        .await;
        Err(error)
    }

    /// Under OAuth a refusal is an HTTP 403, on which a client can get a better token and try again. What this lets
    /// pass is still checked where it is used.
    pub async fn deny_over_http(&self, method: &str, head: &Parts, text: &[u8]) -> Option<Response> {
        let caller = head.extensions.get::<Arc<Caller>>().filter(|caller| caller.token.is_some())?;
        let Wanted { name, uri } = serde_json::from_slice::<Request>(text).ok()?.params;
        let (access, call) = (Access::of(&head.extensions), || Call {
            agent: head.extensions.get().cloned(),
            ..Call::new(Entrance::Mcp, head.headers.clone(), Some(caller.clone()))
        });
        let (rule, checked) = match method {
            "tools/call" => {
                let tool = self.tool_named(&name).filter(|tool| !access.allows(&tool.authorization))?;
                (&tool.authorization, self.runner.invoke(tool, Arguments::new(), &call()).await.map(drop))
            }
            "resources/read" => {
                let resource = self.withholding(&uri, access)?;
                (&resource.authorization, self.check_resource(resource, &call()).await)
            }
            "prompts/get" => {
                let prompt = self.offer.prompts.iter().find(|prompt| *prompt.name == *name)?;
                (&prompt.authorization, self.check_prompt(prompt, &call()).await)
            }
            _ => return None,
        };
        Some(Lack { keeping: Some(caller.clone()), ..Lack::of(rule, Some(caller)) }.reply(&checked.err()?))
    }
}
