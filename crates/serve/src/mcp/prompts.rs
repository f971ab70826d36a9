//! Prompts.

use super::view::{View, owned};
use naftiko_engine::{Access, Call, CallError, Frame};
use naftiko_plan::{Prompt, Role};
use naftiko_template::Escape;
use rmcp::ErrorData;
use rmcp::model::{self, GetPromptResult, JsonObject, PromptArgument, PromptMessage};
use std::borrow::Cow;
use std::sync::Arc;

impl View {
    pub fn list_prompts(&self, access: Access<'_>) -> Vec<model::Prompt> {
        self.offer.prompts.iter().filter(|it| access.allows(&it.authorization)).map(|it| describe(it)).collect()
    }

    pub async fn get_prompt(
        self: &Arc<Self>,
        name: &str,
        arguments: &JsonObject,
        call: &Call,
    ) -> Result<GetPromptResult, ErrorData> {
        let refuse = |message: String| ErrorData::invalid_params(message, None);
        let prompt = self.offer.prompts.iter().find(|prompt| *prompt.name == *name);
        let prompt = prompt.ok_or_else(|| refuse(format!("there is no prompt `{name}`")))?;
        self.check_prompt(prompt, call).await.map_err(|error| refuse(error.to_string()))?;
        let is_absent = |name: &str| arguments.get(name).is_none_or(|value| value.is_null());
        if let Some(missing) = prompt.arguments.iter().find(|argument| argument.required && is_absent(&argument.name)) {
            return Err(refuse(format!("the prompt `{name}` needs the argument `{}`", missing.name)));
        }
        let inputs = prompt.arguments.iter().map(|argument| arguments.get(&*argument.name).map(Cow::Borrowed));
        let frame = Frame::new(inputs.collect(), self.runner.engine.secrets());
        let unrendered = |error: CallError| refuse(error.to_string());
        let mut messages = Vec::new();
        for message in &prompt.messages {
            let role = || if message.role == Role::User { model::Role::User } else { model::Role::Assistant };
            messages
                .push(PromptMessage::new_text(role(), frame.render(&message.text, Escape::None).map_err(unrendered)?));
            for uri in frame.uris(&message.attach).map_err(unrendered)? {
                messages.extend(self.attachment(&uri, call).await?.map(|block| PromptMessage::new(role(), block)));
            }
        }
        let mut result = GetPromptResult::new(messages);
        result.description = owned(&prompt.description);
        Ok(result)
    }
}

fn describe(prompt: &Prompt) -> model::Prompt {
    let arguments = prompt.arguments.iter().map(|argument| {
        let mut described = PromptArgument::new(&*argument.name).with_required(argument.required);
        (described.title, described.description) = (owned(&argument.title), owned(&argument.description));
        described
    });
    let arguments = (!prompt.arguments.is_empty()).then(|| arguments.collect());
    let mut described = model::Prompt::new(&*prompt.name, owned(&prompt.description), arguments);
    described.title = owned(&prompt.title);
    described
}
