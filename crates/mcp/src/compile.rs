//! From an upstream as the file declares it to its part of the catalogue.

use std::collections::BTreeMap;
use std::path::Path;

use naftiko_plan::protocol::{Checker, Operations, Protocol, ProtocolOperation, ProtocolUpstream};
use naftiko_plan::{Checked, Hints, Purpose, SecretName, Signature, all};
use naftiko_spec::model::{self, AuthKind, Discovery, OutputCheck, UpstreamKind};
use naftiko_spec::{Code, Text};
use serde_json::json;

use crate::command_line;
use crate::settings::{CommandSettings, Compiled, OnMisfit, Settings, ToolSettings, variable_key, word_key};

pub struct Compiler;

impl Protocol for Compiler {
    fn kind(&self) -> UpstreamKind {
        UpstreamKind::Mcp
    }

    fn upstream(&self, spec: &model::Upstream, checker: &mut Checker<'_>) -> Checked<ProtocolUpstream> {
        if spec.endpoint.is_some() == spec.command.is_some() {
            let help = "give the URL of a server that runs as `endpoint`, or the program to start as `command`";
            let message = "an MCP upstream needs either `endpoint` or `command`";
            return checker.report.fail(Code::MissingKey, spec.span, message, help);
        }
        warn_of_idle_keys(spec, checker);
        let mut secrets = BTreeMap::new();
        let settings = Settings {
            command: spec.command.as_ref().map(|program| command(program, spec, &mut secrets, checker)).transpose()?,
            revision: spec.revision.map(|revision| revision.name().to_owned()),
            verifies: spec.discovery != Some(Discovery::Off),
            takes_questions: spec.tools.iter().any(|tool| tool.may_elicit == Some(true)),
        };
        let is_imported = spec.tools.iter().any(|tool| tool.fingerprint.is_some());
        let imported = is_imported.then(|| spec.tools.iter().map(|tool| tool.name.to_string()).collect());
        Ok(ProtocolUpstream {
            address: spec.command.as_ref().map(|program| format!("stdio:{program}")),
            settings: json!(Compiled { settings, imported }),
            secrets,
            uses_transport: false,
            operations: Box::new(Compiler),
        })
    }
}

fn warn_of_idle_keys(spec: &model::Upstream, checker: &mut Checker<'_>) {
    let is_signed = spec.authentication.as_ref().is_some_and(|it| it.kind != Some(AuthKind::None));
    let (beside, help, keys) = match spec.command {
        Some(_) => (
            "command",
            "a program gets its secrets through `env`",
            vec![
                ("authentication", is_signed),
                ("headers", !spec.headers.0.is_empty()),
                ("inputParameters", !spec.inputs.is_empty()),
                ("forwardHeaders", !spec.forward_headers.is_empty()),
                ("retry", spec.retry.is_some()),
            ],
        ),
        None => (
            "endpoint",
            "remove it",
            vec![("args", !spec.args.is_empty()), ("env", !spec.env.0.is_empty()), ("cwd", spec.cwd.is_some())],
        ),
    };
    for (key, _) in keys.into_iter().filter(|(_, is_there)| *is_there) {
        checker.report.warn(Code::NoEffect, spec.span, format!("`{key}` does nothing beside `{beside}`"), help);
    }
}

fn command(
    program: &Text,
    spec: &model::Upstream,
    secrets: &mut BTreeMap<String, SecretName>,
    checker: &mut Checker<'_>,
) -> Checked<CommandSettings> {
    checker.report.required(Some(program), "command", "an MCP upstream", spec.span)?;
    let words: Vec<&Text> = std::iter::once(program).chain(&spec.args).collect();
    if let Some((name, _)) = spec.env.0.iter().find(|(name, _)| name.is_empty() || name.contains(['=', '\0'])) {
        let message = format!("`{name}` cannot name a variable");
        return checker.report.fail(Code::InvalidValue, name.span, message, "write `NAME: value`");
    }
    let keyed = words.iter().enumerate().map(|(index, word)| (word_key(index), *word));
    let keyed = keyed.chain(spec.env.0.iter().map(|(name, value)| (variable_key(name), value)));
    secrets.extend(all(keyed.map(|(key, text)| Ok((key, checker.credential(text)?))))?);
    if checker.options().purpose == Purpose::Run {
        check_allowed(&words, &spec.env.0, checker)?;
    }
    let folder = match &spec.cwd {
        Some(location) => checker.locate(location)?,
        None => checker.options().sources.get(program.span).folder().to_owned(),
    };
    let variables = spec.env.0.iter().map(|(name, _)| name.to_string()).collect();
    Ok(CommandSettings { words: words.len(), variables, folder: Path::new(".").join(folder) })
}

/// The command is matched with its binds filled in, and is shown without.
fn check_allowed(words: &[&Text], variables: &[(Text, Text)], checker: &mut Checker<'_>) -> Checked<()> {
    let mut filled = |text: &Text| Ok(checker.setting(text)?.unwrap_or_default());
    let (real_words, values) =
        (all(words.iter().map(|it| filled(it)))?, all(variables.iter().map(|it| filled(&it.1)))?);
    let real_variables: Vec<(&str, &str)> =
        variables.iter().zip(&values).map(|(it, value)| (&*it.0, &**value)).collect();
    let line = command_line::written(&real_variables, &real_words.iter().map(String::as_str).collect::<Vec<_>>());
    if checker.options().fence.commands.as_ref().is_some_and(|allowed| allowed.is_match(&line)) {
        return Ok(());
    }
    let variables: Vec<(&str, &str)> = variables.iter().map(|(name, value)| (&**name, &**value)).collect();
    let shown: Vec<&str> = words.iter().map(|word| &***word).collect();
    let message = format!("the command `{}` is not allowed", command_line::written(&variables, &shown));
    let help = format!("if you trust it, add `{}`", command_line::allowing(&variables, &shown));
    checker.report.fail(Code::Fenced, words.first().ok_or(Code::MissingKey)?.span, message, help)
}

impl Operations for Compiler {
    fn operation(&self, spec: &model::Upstream, index: usize, checker: &mut Checker<'_>) -> Checked<ProtocolOperation> {
        let tool = spec.tools.get(index).ok_or(Code::UnknownOperation)?;
        let inputs = checker.inputs(&tool.inputs, false);
        let output = tool.output_schema.as_ref().map(|node| checker.schema("outputSchema", node)).transpose();
        let model::Hints { read_only, destructive, idempotent, open_world, .. } =
            tool.hints.clone().unwrap_or_default();
        let definition = ToolSettings {
            may_elicit: tool.may_elicit == Some(true),
            on_misfit: match tool.validate_output {
                None | Some(OutputCheck::Fail) => OnMisfit::Fail,
                Some(OutputCheck::Warn) => OnMisfit::Warn,
                Some(OutputCheck::Off) => OnMisfit::Nothing,
            },
            fingerprint: tool.fingerprint.as_ref().map(Text::to_string),
        };
        let signature = Signature {
            writes: read_only != Some(true),
            asks: definition.may_elicit,
            sends_null: true,
            hints: Hints { read_only, destructive, idempotent, open_world },
            output: output?,
            ..Signature::default()
        };
        Ok(ProtocolOperation {
            inputs: inputs?,
            signature,
            definition: json!(definition),
            ..ProtocolOperation::default()
        })
    }
}
