//! The tools, resources and prompts of an MCP adapter.

use std::collections::HashSet;
use std::sync::Arc;

use naftiko_spec::model::{self, Adapter};
use naftiko_spec::{Code, Node, Text, closest};
use naftiko_template::{Meaning, Secret, Template};
use serde_json::Value;

use super::Offer;
use super::inputs::tool_inputs;
use super::operation::action_name;
use crate::compiler::{Checked, Compiler, all, shared, sound};
use crate::flow::Site;
use crate::want::{self, Want};
use crate::{Operation, Prompt, PromptArgument, PromptMessage, Resource, ResourceSource, Role};

impl<'a> Compiler<'a> {
    pub fn mcp(&mut self, adapter: &'a Adapter, namespace: &Arc<str>) -> Offer {
        let mut offer =
            Offer { ttl_ms: adapter.ttl_ms.unwrap_or(0), cache_scope: adapter.cache_scope, ..Offer::default() };
        let mut seen = HashSet::new();
        for spec in &adapter.tools {
            let name = action_name(spec);
            offer.tools.extend(self.entry(name.as_deref().unwrap_or("(unnamed tool)"), namespace, |compiler| {
                let tool = compiler.tool(spec, name.as_deref().unwrap_or(""), (adapter, namespace));
                let name = compiler.required(name.as_ref(), "name", "a tool", spec.span)?;
                compiler.check_unique("tools", name, &mut seen).and(tool).map(Arc::new)
            }));
        }
        for spec in &adapter.mcp_resources {
            offer.resources.extend(self.entry(
                spec.name.as_deref().unwrap_or("(unnamed resource)"),
                namespace,
                |compiler| {
                    let uri = compiler.required(spec.uri.as_ref(), "uri", "a resource", spec.span)?;
                    compiler.check_unique("resources", uri, &mut seen)?;
                    compiler.resource(spec, uri, (adapter, namespace))
                },
            ));
        }
        for spec in &adapter.prompts {
            offer.prompts.extend(self.entry(&spec.name, "", |compiler| {
                compiler.check_unique("prompts", &spec.name, &mut seen).and(compiler.prompt(spec, adapter))
            }));
        }
        offer
    }

    pub fn check_unique(
        &mut self,
        things: &'static str,
        name: &Text,
        seen: &mut HashSet<(&'static str, Arc<str>)>,
    ) -> Checked<()> {
        if seen.insert((things, name.value.clone())) {
            return Ok(());
        }
        self.fail(
            Code::DuplicateName,
            name.span,
            format!("two {things} of this adapter are named `{name}`"),
            "rename one; the first is served",
        )
    }

    fn tool(&mut self, spec: &'a model::Action, name: &str, owner: (&Adapter, &Arc<str>)) -> Checked<Operation> {
        let misplaced = [
            ("method", spec.method.is_some()),
            ("path", spec.path.is_some()),
            ("uri", spec.uri.is_some()),
            ("semantics", spec.semantics.is_some()),
        ];
        self.warn_misplaced(spec, "a tool", &misplaced);
        let mut compiled = self.flow(spec, &Site::new(owner.1, spec.inputs.iter().flatten()))?;
        self.warn_idle_inputs(spec, &compiled);
        let inputs = self.settle_inputs(spec.inputs.as_deref(), std::mem::take(&mut compiled.wants))?;
        let inputs = tool_inputs(inputs);
        let names: Vec<&str> = inputs.iter().map(|input| &*input.name).collect();
        let attach = self.attachments(&spec.attach, &names, owner.0)?;
        let mut tool = Operation { attach, ..self.operation(name, spec, owner, compiled, inputs) };
        if let Some(rules) = &spec.input_schema {
            self.add_input_rules(&mut tool, rules)?;
        }
        Ok(tool)
    }

    fn add_input_rules(&mut self, tool: &mut Operation, rules: &Node) -> Checked<()> {
        let help = "declare each argument under `inputParameters`, and give only keywords such as `anyOf` here";
        let Value::Object(keywords) = rules.to_json() else {
            return self.fail(Code::BadSchema, rules.span, "`inputSchema` takes a mapping of keywords", help);
        };
        if let Some(key) = ["type", "properties", "required"].into_iter().find(|key| keywords.contains_key(*key)) {
            return self.fail(Code::BadSchema, rules.span, format!("`inputSchema` cannot set `{key}`"), help);
        }
        tool.input_rules = Some(Arc::new(keywords));
        match jsonschema::validator_for(&tool.input_schema().into()) {
            Ok(_) => Ok(()),
            Err(error) => self.fail(Code::BadSchema, rules.span, format!("not valid JSON Schema: {error}"), help),
        }
    }

    fn resource(&mut self, spec: &'a model::Action, uri: &Text, owner: (&Adapter, &Arc<str>)) -> Checked<Resource> {
        let name = shared(&spec.name).unwrap_or_else(|| uri.value.clone());
        let template = uri.replace("{{", "{").replace("}}", "}");
        let source = if let Some(location) = &spec.location {
            sound(spec.fault)?;
            let path = self.locate(location)?;
            self.warn_if_absent(&path, location);
            ResourceSource::Location(path)
        } else {
            let variables: Vec<Arc<str>> = template
                .split('{')
                .skip(1)
                .filter_map(|rest| rest.split_once('}'))
                .map(|(name, _)| name.into())
                .collect();
            let is_operator = |name: &&Arc<str>| {
                name.starts_with(['+', '#', '.', '/', ';', '?', '&']) || name.contains([',', '*', ':'])
            };
            if let Some(expression) = variables.iter().find(is_operator) {
                let message = format!("`{{{expression}}}` is not supported in a `uri`: only plain variables are");
                let help = "write `{name}`, or a final `{path}` for a value with slashes";
                return self.fail(Code::Unsupported, uri.span, message, help);
            }
            let compiled = self.flow(spec, &Site { namespace: owner.1, method: None, inputs: variables.clone() })?;
            let mut inputs = Vec::new();
            for variable in &variables {
                want::add(&mut inputs, Want { key: variable.clone(), required: true, ..Want::default() });
            }
            if let Some(want) = compiled.wants.iter().find(|want| want.required && !variables.contains(&want.key)) {
                let message = format!("`{}` is needed, and the URI has no such variable", want.key);
                return self.fail(
                    Code::UnknownInput,
                    want.named_at.unwrap_or(uri.span),
                    message,
                    format!("add `{{{}}}` to `uri`, or a constant to `with`", want.key),
                );
            }
            // A variable takes the type and choices of the parameter that it feeds.
            for fed in compiled.wants.iter().filter(|want| variables.contains(&want.key)) {
                want::add(&mut inputs, fed.clone());
            }
            let inputs = inputs.into_iter().map(Want::into_input).collect();
            ResourceSource::Operation(Arc::new(self.operation(&name, spec, owner, compiled, inputs)))
        };
        let (title, description, mime_type) = (shared(&spec.label), shared(&spec.description), shared(&spec.mime_type));
        Ok(Resource {
            name,
            title,
            description,
            uri: template,
            mime_type,
            binary: spec.binary.unwrap_or(false),
            source,
        })
    }

    /// Folders are read when they are asked for, so one may yet appear.
    pub fn warn_if_absent(&mut self, path: &std::path::Path, location: &Text) {
        if self.options.files.real_path(path).is_none() {
            let help = "a relative path is looked for beside the capability file, then in the working folder";
            self.warn(Code::MissingLocation, location.span, format!("there is nothing at {}", path.display()), help);
        }
    }

    fn prompt(&mut self, spec: &model::Prompt, adapter: &Adapter) -> Checked<Prompt> {
        sound(spec.fault)?;
        let mut texts: Vec<(Role, Text)> =
            spec.template.iter().map(|message| (message.role.unwrap_or(Role::User), message.content.clone())).collect();
        match &spec.location {
            Some(location) if texts.is_empty() => {
                texts.push((Role::User, Text::new(&self.read_location(location)?, location.span)))
            }
            None if !texts.is_empty() => {}
            _ => {
                return self.fail(
                    Code::MissingKey,
                    spec.span,
                    "a prompt needs either `template` or `location`",
                    "give one of them",
                );
            }
        }
        let names = || spec.arguments.iter().map(|argument| &*argument.name);
        let messages = all(texts.iter().enumerate().map(|(index, (role, text))| {
            // A prompt is prose, and may show braces that are not ours.
            let mut template = Template::parse(text).unwrap_or_else(|_| only_plain_variables(text, names()));
            template.resolve(&mut |name, in_section, _| {
                if in_section || names().any(|argument| argument == name) {
                    return Meaning::Scope(name.into());
                }
                let help = closest(name, names())
                    .map_or_else(|| "add it to `arguments`".to_owned(), |meant| format!("did you mean `{meant}`?"));
                self.warn(
                    Code::UnknownParameter,
                    text.span,
                    format!("the prompt has no argument `{name}`, so it stays as written"),
                    help,
                );
                Meaning::Secret(Secret::new(format!("{{{{{name}}}}}")))
            });
            let attach = spec.template.get(index).map_or(&[][..], |message| &message.attach);
            let attach = self.attachments(attach, &names().collect::<Vec<_>>(), adapter)?;
            Ok(PromptMessage { role: *role, text: template, attach })
        }))?;
        let arguments = spec.arguments.iter().map(|argument| PromptArgument {
            name: argument.name.value.clone(),
            title: shared(&argument.label),
            description: shared(&argument.description),
            required: argument.required.unwrap_or(true),
        });
        Ok(Prompt {
            name: spec.name.value.clone(),
            title: shared(&spec.label),
            description: shared(&spec.description),
            arguments: arguments.collect(),
            messages,
        })
    }
}

/// The text as it stands, but for `{{name}}` with one of these names.
fn only_plain_variables<'n>(text: &str, names: impl Iterator<Item = &'n str> + Clone) -> Template {
    let mut pieces = text.split("{{");
    let mut template = Template::literal(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.split_once("}}").filter(|(name, _)| names.clone().any(|known| known == name.trim())) {
            Some((name, rest)) => {
                template.append(Template::variable(Meaning::Scope(name.trim().into())));
                template.append(Template::literal(rest));
            }
            None => template.append(Template::literal(&format!("{{{{{piece}"))),
        }
    }
    template
}
