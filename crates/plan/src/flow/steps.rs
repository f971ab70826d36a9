//! Orchestration: calls, lookups and scripts.

use std::sync::Arc;

use naftiko_spec::model::{self, Place};
use naftiko_spec::{Code, Node, Pairs, Text, suggest};
use naftiko_template::JsonPath;

use super::Site;
use super::with::Needs;
use crate::compiler::{Checked, Compiler, all, sound};
use crate::consumes::Clues;
use crate::want::{self, Want};
use crate::{Language, RawFormat, Script, Step, StepKind, Target};

impl<'a> Compiler<'a> {
    pub fn steps(&mut self, spec: &'a model::Action, site: &Site<'_>, wants: &mut Vec<Want>) -> Checked<Vec<Step>> {
        let mut site = Site { method: None, ..site.clone() };
        site.inputs.extend(spec.with.0.iter().map(|(key, _)| key.value.clone()));
        let mut earlier: Vec<Arc<str>> = Vec::new();
        self.xml_steps.clear();
        all(spec.steps.iter().map(|step| {
            let compiled = match earlier.contains(&step.name.value) {
                true => self.fail(
                    Code::DuplicateName,
                    step.name.span,
                    format!("two steps are named `{}`", step.name),
                    "rename one",
                ),
                false => sound(step.fault).and_then(|()| self.step(step, &site, &earlier)),
            };
            let compiled = compiled.and_then(|(mut compiled, reads)| {
                for read in reads {
                    // A parameter may share a step's name; only what the step names itself can be a slip.
                    let is_later = |later: &&model::Step| {
                        read.named_at.is_some() && read.key.contains('.') && read.reads(&later.name)
                    };
                    if let Some(index) = earlier.iter().position(|name| read.reads(name)) {
                        self.warn_if_hidden_by_step(&read, step, &site, &earlier);
                        compiled.needs.push(index);
                    } else if let Some(later) = spec.steps.iter().find(is_later) {
                        let message = format!("the step `{}` has not run yet", later.name);
                        return self.fail(
                            Code::UnknownStep,
                            read.named_at.unwrap_or(step.span),
                            message,
                            "move it before this one",
                        );
                    } else {
                        want::add(wants, read);
                    }
                }
                Ok(compiled)
            });
            earlier.push(step.name.value.clone());
            compiled
        }))
    }

    fn step(&mut self, spec: &model::Step, site: &Site<'_>, earlier: &[Arc<str>]) -> Checked<(Step, Vec<Want>)> {
        let step = |with, kind, needs| Step { name: spec.name.value.clone(), with, needs, kind };
        match spec.kind.unwrap_or(model::StepKind::Call) {
            model::StepKind::Call => {
                let callee = self.call(&spec.call, &spec.with, &Clues { with: Some(&spec.with), ..Clues::default() });
                let needs = callee.as_ref().map(|(_, callee)| Needs::of(callee, &spec.call)).unwrap_or_default();
                let bound = self.bind(&spec.with, needs, site, earlier);
                let ((_, callee), bound) = (callee?, bound?);
                if matches!(&callee.target, Target::Http(request) if request.reply.format == Some(RawFormat::Xml)) {
                    self.xml_steps.push(spec.name.value.clone());
                }
                Ok((step(bound.with, StepKind::Call(callee.target.clone()), Vec::new()), bound.wants))
            }
            model::StepKind::Lookup => {
                let index = earlier
                    .iter()
                    .position(|name| *name == spec.index.value)
                    .map_or_else(|| self.unknown_step(&spec.index, &spec.index, earlier), Ok);
                let value = Pairs(vec![(spec.field.clone(), Node::from_text(&spec.lookup_value))]);
                let mut bound = self.bind(&value, Needs::default(), site, earlier)?;
                let (_, value) = bound.with.pop().ok_or(Code::MissingKey)?;
                let keep = spec.kept_fields.iter().map(|field| field.value.clone()).collect();
                let kind =
                    StepKind::Lookup { index: spec.index.value.clone(), field: spec.field.value.clone(), value, keep };
                Ok((step(Vec::new(), kind, vec![index?]), bound.wants))
            }
            model::StepKind::Script => {
                let (script, bound) = (self.script(spec), self.bind(&spec.with, Needs::default(), site, earlier)?);
                let mut secret_keys = bound.secret_keys.iter();
                if let Some(key) = secret_keys.next() {
                    let message = format!("`{key}` holds a bind, and a script's `context` never does");
                    return self.fail(
                        Code::ExposedSecret,
                        key.span,
                        message,
                        "give the script a constant or a caller's input",
                    );
                }
                Ok((step(bound.with, StepKind::Script(Arc::new(script?)), (0..earlier.len()).collect()), bound.wants))
            }
        }
    }

    /// Steps, inputs and parameters share one set of names.
    fn warn_if_hidden_by_step(&mut self, read: &Want, step: &model::Step, site: &Site<'_>, earlier: &[Arc<str>]) {
        let name = &read.key;
        let message = match read.named_at {
            _ if !earlier.contains(name) => return,
            Some(_) if site.inputs.contains(name) => format!("`{name}` here is the step's result, and not the input"),
            None if matches!(read.target, Some(Place::Query | Place::Header | Place::Cookie)) && !read.required => {
                format!("the result of the step `{name}` is sent as the parameter of that name")
            }
            _ => return,
        };
        self.warn(Code::AmbiguousParameter, read.named_at.unwrap_or(step.span), message, "rename the step");
    }

    fn unknown_step<T>(&mut self, name: &str, at: &Text, earlier: &[Arc<str>]) -> Checked<T> {
        self.fail(
            Code::UnknownStep,
            at.span,
            format!("no earlier step is named `{name}`"),
            suggest(name, earlier.iter().map(|name| &**name)),
        )
    }

    /// A JSONPath that starts at a step or an input.
    pub fn scope_path(&mut self, text: &Text, steps: &[Arc<str>], inputs: &[Arc<str>]) -> Checked<JsonPath> {
        let path = self.json_path(text)?;
        match path.first_key() {
            Some(first) if self.xml_steps.contains(first) => Ok(path.over_xml()),
            Some(first) if steps.contains(first) || inputs.contains(first) => Ok(path),
            Some(first) => self.unknown_step(first, text, steps),
            None => self.fail(
                Code::UnknownStep,
                text.span,
                format!("`{text}` does not start at a step"),
                "write `$.step-name.key`",
            ),
        }
    }

    fn script(&mut self, spec: &model::Step) -> Checked<Script> {
        let settings = self.scripting.clone();
        let default_location = crate::exposes::scripting_block(&self.capability.document)
            .and_then(|block| block.default_location.as_ref());
        let Some((language, location)) =
            spec.language.or(settings.default_language).zip(spec.location.as_ref().or(default_location))
        else {
            let help = "give both here, or `defaultLanguage` and `defaultLocation` under the control adapter's `management.scripting`";
            return self.fail(Code::ScriptDefaults, spec.span, "a script step needs `language` and `location`", help);
        };
        if language == Language::Groovy {
            return self.fail(
                Code::Unsupported,
                spec.span,
                "Groovy scripts are not supported",
                "rewrite it in JavaScript or Python",
            );
        }
        if !settings.allowed_languages.is_empty() && !settings.allowed_languages.contains(&language) {
            return self.fail(
                Code::InvalidValue,
                spec.span,
                format!("{} scripts are not allowed", language.name()),
                "add it to `allowedLanguages`",
            );
        }
        let folder = self.locate(location)?;
        let files = spec.dependencies.iter().chain([&spec.file]);
        let files = all(files.map(|file| {
            let text = self.read_inside(&folder, file)?;
            if language == Language::JavaScript
                && let Err(cause) = (self.options.check_javascript)(file, &text)
            {
                return self.fail(
                    Code::BadScript,
                    file.span,
                    format!("`{file}` does not parse: {cause}"),
                    "mend the script",
                );
            }
            Ok((file.value.clone(), text.into()))
        }))?;
        Ok(Script { language, files, hidden: Vec::new(), settings })
    }
}
