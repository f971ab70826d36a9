//! `with`: from what a callee needs to what its caller must give.

use std::sync::Arc;

use naftiko_spec::model::Place;
use naftiko_spec::{Code, Node, Pairs, Text, closest, loose, suggest};

use super::Site;
use crate::Binding;
use crate::compiler::{Checked, Compiler};
use crate::consumes::Callee;
use crate::want::{self, Want};

#[derive(Default)]
pub struct Needs {
    pub wants: Vec<Want>,
    pub hidden: Vec<Arc<str>>,
    /// What is called, where its parameters are all known.
    pub owner: Option<Arc<str>>,
    pub is_function: bool,
}

#[derive(Default)]
pub struct Bound {
    pub with: Vec<(Arc<str>, Binding)>,
    pub wants: Vec<Want>,
    pub secret_keys: Vec<Text>,
}

impl Needs {
    pub fn of(callee: &Callee, call: &Text) -> Needs {
        let (wants, hidden) = (callee.wants.clone(), callee.hidden.clone());
        Needs { wants, hidden, owner: Some(call.value.clone()), is_function: false }
    }

    fn find(&self, key: &str) -> Option<&Want> {
        let exact = self.wants.iter().find(|want| *want.key == *key);
        exact.or_else(|| {
            self.wants.iter().find(|want| self.owner.is_some() && !self.hides(key) && loose(&want.key) == loose(key))
        })
    }

    fn hides(&self, key: &str) -> bool {
        self.hidden.iter().any(|hidden| hidden.eq_ignore_ascii_case(key))
    }

    pub fn knows(&self, key: &str) -> bool {
        self.find(key).is_some() || self.hides(key) || self.wants.iter().any(|want| want.reads(key))
    }
}

impl Compiler<'_> {
    /// `steps` are the names of the steps that have run by then.
    pub fn bind(&mut self, with: &Pairs<Node>, needs: Needs, site: &Site<'_>, steps: &[Arc<str>]) -> Checked<Bound> {
        let (mut bound, mut result) = (Bound::default(), Ok(()));
        for (key, value) in &with.0 {
            let target = needs.find(key);
            if target.is_none() && needs.hides(key) {
                continue;
            }
            if needs.owner.is_some() && !needs.knows(key) {
                let fate = if needs.is_function { "it is passed on all the same" } else { "it is not sent" };
                self.warn_unknown_parameter(key, &needs, fate);
            }
            let target = target.cloned().unwrap_or_else(|| Want { key: key.value.clone(), ..Want::default() });
            match self.with_value(key, value, &target, with, site, steps, &mut bound) {
                Ok(binding) => bound.with.push((target.key, binding)),
                Err(code) => result = result.and(Err(code)),
            }
        }
        for want in needs.wants {
            if !bound
                .with
                .iter()
                .any(|(key, _)| want.key == *key || (want.target != Some(Place::Query) && want.reads(key)))
            {
                want::add(&mut bound.wants, want);
            }
        }
        result.map(|()| bound)
    }

    #[expect(clippy::too_many_arguments, reason = "one entry of `with`, and all that surrounds it")]
    fn with_value(
        &mut self,
        key: &Text,
        value: &Node,
        target: &Want,
        with: &Pairs<Node>,
        site: &Site<'_>,
        steps: &[Arc<str>],
        bound: &mut Bound,
    ) -> Checked<Binding> {
        let mut names = site.names();
        let text = value.text().unwrap_or_default();
        let named_at = Some(value.span);
        if let Some(input) = names.input_in(&text).filter(|_| !text.contains("{{")) {
            let mut want = Want { key: input.into(), named_at, source: None, ..target.clone() };
            if let Some((place, name)) = placed_input(input).filter(|_| text.starts_with("rest.") && *input != **key) {
                // `rest.query.id` and `rest.path.id` are two inputs.
                let namesakes = with
                    .0
                    .iter()
                    .filter_map(|(_, other)| other.text())
                    .filter(|other| **other != *text && other.ends_with(&format!(".{name}")));
                want.key = if namesakes.count() > 0 { input } else { name }.into();
                want.source = Some((place, name.into()));
            }
            // Under the key `body`, the parameter decides whether it is a field or the whole.
            if *text == *"rest.body" && **key != *"body" {
                want.source = Some((Place::Body, input.into()));
            }
            let binding = Binding::Copy(want.key.clone());
            want::add(&mut bound.wants, want);
            return Ok(binding);
        }
        if text.starts_with("$.") && !steps.is_empty() {
            let path = self.scope_path(&text, steps, &site.inputs)?;
            bound.wants.extend(path.first_key().map(|key| Want { key: key.clone(), ..Want::default() }));
            return Ok(Binding::Step(path));
        }
        self.warn_bare_bind(&text);
        let binding = self.binding(value, &mut names)?;
        bound.secret_keys.extend(names.uses_binds.then(|| Text { value: target.key.clone(), span: key.span }));
        for read in names.wants {
            let facts = if matches!(binding, Binding::Copy(_)) {
                target.clone()
            } else {
                Want { target: target.target, ..read.clone() }
            };
            want::add(
                &mut bound.wants,
                Want { key: read.key, named_at, required: read.required && target.required, ..facts },
            );
        }
        Ok(binding)
    }

    pub fn warn_unknown_parameter(&mut self, key: &Text, needs: &Needs, fate: &str) {
        let known = || needs.wants.iter().map(|want| &*want.key);
        let message = format!("`{}` has no parameter `{key}`; {fate}", needs.owner.as_deref().unwrap_or(""));
        let help = match closest(key, known()) {
            Some(_) => suggest(key, known()),
            None => "declare it in that operation's `inputParameters`, or remove it".to_owned(),
        };
        self.warn(Code::UnknownParameter, key.span, message, help);
    }
}

/// Reads `query.x`, `path.x`, `header.x` and `body.x`.
fn placed_input(input: &str) -> Option<(Place, &str)> {
    let (place, name) = input.split_once('.')?;
    let place = match place {
        "query" => Place::Query,
        "path" => Place::Path,
        "header" | "headers" => Place::Header,
        "body" => Place::Body,
        _ => return None,
    };
    Some((place, name))
}
