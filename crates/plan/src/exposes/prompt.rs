//! The prompts of an MCP adapter.

use naftiko_spec::model::{self, Adapter};
use naftiko_spec::{Code, Text, closest};
use naftiko_template::{Resolved, Template};

use super::attach::attachments;
use crate::context::Context;
use crate::report::{Checked, Report, all, fail_if_broken, non_empty_text};
use crate::resolve::{Names, look_up, numbered};
use crate::{Expr, Prompt, PromptArgument, PromptMessage, Role, locations};

pub fn prompt(context: &Context<'_>, spec: &model::Prompt, adapter: &Adapter, report: &mut Report) -> Checked<Prompt> {
    context.record(|symbols| symbols.prompt(spec));
    fail_if_broken(spec.fault)?;
    let names = numbered(spec.arguments.iter().map(|argument| &argument.name.value));
    let messages = match (&spec.location, spec.template.as_slice()) {
        (Some(location), []) => {
            let text = Text::new(&locations::read_location(context, location, report)?, location.span);
            vec![PromptMessage { role: Role::User, text: template(&text, &names, report), attach: Vec::new() }]
        }
        (None, [_, ..]) => all(spec.template.iter().map(|message| {
            let (role, text) = (message.role.unwrap_or(Role::User), template(&message.content, &names, report));
            Ok(PromptMessage { role, text, attach: attachments(&message.attach, &names, adapter, report)? })
        }))?,
        _ => {
            let message = "a prompt needs either `template` or `location`";
            return report.fail(Code::MissingKey, spec.span, message, "give one of them");
        }
    };
    let arguments = spec.arguments.iter().map(|argument| PromptArgument {
        name: argument.name.value.clone(),
        title: non_empty_text(&argument.label),
        description: non_empty_text(&argument.description),
        required: argument.required.unwrap_or(true),
    });
    Ok(Prompt {
        name: spec.name.value.clone(),
        title: non_empty_text(&spec.label),
        description: non_empty_text(&spec.description),
        arguments: arguments.collect(),
        messages,
        authorization: None,
    })
}

/// A prompt is prose, and may show braces that are not ours.
fn template(text: &Text, arguments: &Names, report: &mut Report) -> Template<Expr> {
    let Ok(parsed) = Template::parse(text) else { return only_plain_variables(text, arguments) };
    parsed.resolve(&mut |mention| {
        let (name, known) = (mention.name, || arguments.iter().map(|(name, _)| &**name));
        if mention.in_section || known().any(|argument| argument == &**name) {
            return Resolved::Plain(look_up(arguments, name).unwrap_or_default());
        }
        let help = closest(name, known())
            .map_or_else(|| "add it to `arguments`".to_owned(), |meant| format!("did you mean `{meant}`?"));
        let message = format!("the prompt has no argument `{name}`, so it stays as written");
        report.warn(Code::UnknownParameter, text.span, message, help);
        Resolved::Unhideable(Expr::constant(format!("{{{{{name}}}}}")))
    })
}

/// The text as it stands, but for `{{name}}` with one of these names.
fn only_plain_variables(text: &str, arguments: &Names) -> Template<Expr> {
    let mut pieces = text.split("{{");
    let mut template = Template::literal(pieces.next().unwrap_or_default());
    for piece in pieces {
        let argument = |name: &str| arguments.iter().find(|(known, _)| **known == *name.trim());
        match piece.split_once("}}").and_then(|(name, rest)| Some((argument(name)?, rest))) {
            Some(((_, value), rest)) => {
                template.append(Template::variable(value.clone()));
                template.append(Template::literal(rest));
            }
            None => template.append(Template::literal(&format!("{{{{{piece}"))),
        }
    }
    template
}
