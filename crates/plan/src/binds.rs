//! From a name in a template to the value that is bound to it.

use std::sync::Arc;

use naftiko_spec::model::Bind;
use naftiko_spec::{Code, Node, Pairs, Span, Text, closest, suggest, yaml};
use naftiko_template::{MASK, Secret, as_text};
use serde_json::Value;

use crate::compiler::{Checked, Compiler};
use crate::{Purpose, Variable};

/// Where a bound value is to be found.
pub struct Bound<'a> {
    key: Arc<str>,
    location: Option<&'a Text>,
}

impl Bound<'_> {
    pub fn environment(name: &str) -> Self {
        Bound { key: name.into(), location: None }
    }
}

fn looks_like_a_variable(name: &str) -> bool {
    name.len() > 1
        && name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

fn entry<'a>(bind: &'a Bind, name: &str) -> Option<Bound<'a>> {
    let (_, key) = bind.keys.0.iter().find(|(declared, _)| **declared == *name)?;
    Some(Bound { key: key.value.clone(), location: bind.location.as_ref() })
}

impl<'a> Compiler<'a> {
    fn bound_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.capability.document.all_binds().flat_map(|bind| &bind.keys.0).map(|(name, _)| &**name)
    }

    /// None if `name` is no bind, and so may be a caller's input. Later binds win.
    pub fn find_bind(&mut self, name: &str, span: Span) -> Checked<Option<Bound<'a>>> {
        let binds = self.capability.document.all_binds();
        let Some((namespace, key)) = name.split_once('.') else {
            return Ok(binds.filter_map(|bind| entry(bind, name)).last());
        };
        let named: Vec<&Bind> = binds.filter(|bind| bind.namespace.as_deref() == Some(namespace)).collect();
        if let Some(bound) = named.iter().rev().find_map(|bind| entry(bind, key)) {
            return Ok(Some(bound));
        }
        if let Some(code) = self.failed_import(namespace).or(named.iter().find_map(|bind| bind.fault)) {
            return Err(code);
        }
        let declared = named.iter().flat_map(|bind| &bind.keys.0).map(|(name, _)| &**name);
        if namespace == "env" {
            // Published files read variables that they never declare, so only a likely slip is reported.
            if let Some(meant) = closest(key, declared).filter(|meant| strsim::osa_distance(meant, key) <= 2) {
                let message = format!("no bind declares `{key}`, so it is read from the environment");
                self.warn(Code::UndeclaredVariable, span, message, format!("did you mean `{meant}`?"));
            }
            return Ok(Some(Bound::environment(key)));
        }
        if named.is_empty() {
            return Ok(None);
        }
        self.fail(Code::UnknownBind, span, format!("the bind `{namespace}` has no key `{key}`"), suggest(key, declared))
    }

    /// Whether a name that is written like a variable is an input of an action that calls `callee`.
    pub fn is_given_to(&self, callee: &str, name: &str) -> bool {
        let document = &self.capability.document;
        let functions = document.all_aggregates().flat_map(|aggregate| &aggregate.functions);
        let mut actions = document.all_adapters().flat_map(crate::lint::actions).chain(functions);
        let sets = |with: &Pairs<Node>| with.0.iter().any(|(key, _)| **key == *name);
        looks_like_a_variable(name)
            && actions.any(|action| {
                let has_it = sets(&action.with) || action.inputs.iter().flatten().any(|input| *input.name == *name);
                (has_it && action.call.as_deref() == Some(callee))
                    || action.steps.iter().any(|step| *step.call == *callee && (has_it || sets(&step.with)))
            })
    }

    /// `env.TOKEN` as a value in `with`, where `tools.x` needs no braces.
    pub fn warn_bare_bind(&mut self, text: &Text) {
        let Some((namespace, key)) = text.split_once('.') else { return };
        let mut named =
            self.capability.document.all_binds().filter(|bind| bind.namespace.as_deref() == Some(namespace));
        if named.any(|bind| entry(bind, key).is_some()) {
            let message = format!("`{text}` is sent as it stands, and not as the bind's value");
            self.warn(Code::ForeignTemplate, text.span, message, format!("write `\"{{{{{text}}}}}\"`"));
        }
    }

    /// For a name that nothing declares: one written like a variable is read from the environment.
    pub fn undeclared_bind(&mut self, name: &str, span: Span) -> Checked<Option<Bound<'a>>> {
        if !looks_like_a_variable(name) {
            return Ok(None);
        }
        if let Some(meant) = closest(name, self.bound_names()).filter(|meant| strsim::osa_distance(meant, name) <= 2) {
            return self.fail(
                Code::UnknownBind,
                span,
                format!("no bind declares `{name}`"),
                format!("did you mean `{meant}`?"),
            );
        }
        let message = format!("no bind declares `{name}`, so it is read from the environment");
        self.warn(Code::UndeclaredVariable, span, message, format!("add `{name}: {name}` to the `keys` of a bind"));
        Ok(Some(Bound::environment(name)))
    }

    /// For places where a caller's input has no business.
    pub fn demand_bind(&mut self, name: &str, span: Span) -> Checked<Bound<'a>> {
        if let Some(bound) = self.find_bind(name, span)? {
            return Ok(bound);
        }
        self.undeclared_bind(name, span)?.map_or_else(
            || {
                let key = name.rsplit('.').next().unwrap_or(name);
                let message = format!("`{name}` is not a bind, and only binds can be used here");
                self.fail(Code::UnknownBind, span, message, suggest(key, self.bound_names()))
            },
            Ok,
        )
    }

    /// The value, if it is set and this purpose reads values at all.
    pub fn look_up(&mut self, bound: &Bound<'_>, span: Span) -> Checked<Option<String>> {
        let key = &*bound.key;
        if bound.location.is_none()
            && self.options.fence.variables.as_ref().is_some_and(|allowed| !allowed.is_match(key))
        {
            let help = format!("if the file may read it, add `--allow-env {key}`");
            return self.fail(Code::Fenced, span, format!("the variable {key} is not allowed"), help);
        }
        let value = match bound.location {
            _ if self.options.purpose == Purpose::Validate => None,
            None => (self.options.environment)(key),
            Some(location) => self.read_bind_file(location)?.get(key).map(|value| as_text(value).into_owned()),
        };
        // Secret stores and `echo` leave a line break at the end.
        let value =
            value.map(|value| value.trim_end_matches(['\r', '\n']).to_owned()).filter(|value| !value.trim().is_empty());
        let file = bound.location.map(|location| location.value.clone());
        self.variables.push(Variable { name: bound.key.clone(), file, is_set: value.is_some() });
        if value.is_some() || self.options.purpose != Purpose::Run {
            return Ok(value);
        }
        let (message, help) = match bound.location {
            None => (format!("{key} is not set"), format!("export {key}, or put it in a file for `--env-file`")),
            Some(location) => (format!("{location} has no value for `{key}`"), "add it to that file".to_owned()),
        };
        self.fail(Code::MissingSecret, span, message, help)
    }

    pub fn secret(&mut self, bound: &Bound<'_>, span: Span) -> Checked<Secret> {
        let value = self.look_up(bound, span)?;
        Ok(value.map_or_else(|| Secret::new(MASK), |value| self.keep_secret(value)))
    }

    /// Adds a value to those that are masked in errors. Only `Run` gets to use it.
    pub fn keep_secret(&mut self, value: String) -> Secret {
        let secret = Secret::new(value);
        self.secrets.push(secret.clone());
        if self.options.purpose == Purpose::Run { secret } else { Secret::new(MASK) }
    }

    fn read_bind_file(&mut self, location: &Text) -> Checked<std::rc::Rc<Value>> {
        self.once(
            |compiler| &mut compiler.bind_files,
            (location.span, Arc::default()),
            |compiler| {
                let path = compiler.locate(location)?;
                if compiler.options.purpose != Purpose::Run && compiler.options.files.real_path(&path).is_none() {
                    return Ok(Value::Null);
                }
                let text = compiler.read_text(&path, location.span)?;
                yaml::to_json(&text).ok().filter(Value::is_object).map_or_else(
                    // The parser's own message could quote a secret.
                    || {
                        compiler.fail(
                            Code::YamlSyntax,
                            location.span,
                            format!("{location} is not a YAML or JSON mapping"),
                            "write one `key: value` on each line",
                        )
                    },
                    Ok,
                )
            },
        )
    }
}
