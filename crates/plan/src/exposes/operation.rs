//! What tools, routes and resources have in common.

use std::sync::Arc;

use naftiko_spec::model::{self, Adapter};
use naftiko_spec::{Code, Text};

use crate::compiler::{Compiler, shared};
use crate::flow::{Compiled, output_schema};
use crate::{Hints, Input, Operation};

const WRITE_VERBS: [&str; 12] =
    ["create", "update", "delete", "remove", "add", "set", "put", "patch", "cancel", "upload", "send", "start"];

/// With `ref`, the name may be left to the function.
pub fn action_name(spec: &model::Action) -> Option<Text> {
    let inherited = || {
        spec.reference.as_ref().map(|full| Text::new(full.split_once('.').map_or(full, |(_, name)| name), full.span))
    };
    spec.name.clone().filter(|name| !name.is_empty()).or_else(inherited)
}

impl Compiler<'_> {
    pub fn operation(
        &mut self,
        name: &str,
        spec: &model::Action,
        (adapter, namespace): (&Adapter, &Arc<str>),
        compiled: Compiled<'_>,
        inputs: Vec<Input>,
    ) -> Operation {
        let Compiled { flow, function, called, .. } = compiled;
        let inherited = function.as_ref().map(|function| function.hints).unwrap_or_default();
        let own = spec.hints.clone().unwrap_or_default();
        let hints = Hints {
            read_only: own.read_only.or(inherited.read_only),
            destructive: own.destructive.or(inherited.destructive),
            idempotent: own.idempotent.or(inherited.idempotent),
            open_world: own.open_world,
        };
        let names_a_write =
            name.split(['-', '_']).take(3).find(|word| WRITE_VERBS.contains(word) || ["get", "list"].contains(word));
        if own.read_only == Some(true)
            && names_a_write.is_some_and(|word| WRITE_VERBS.contains(&word))
            && flow.targets().iter().any(|target| !target.is_read_only())
        {
            self.warn(
                Code::WrongHint,
                own.span,
                format!("`{name}` is marked `readOnly`, but it writes"),
                "set `readOnly: false`",
            );
        }
        let upstream_tags = called.iter().flat_map(|it| it.operation.tags.iter().chain(&it.resource.tags));
        let file_tags = self.capability.document.info.iter().flat_map(|info| &info.tags);
        let tags = spec.tags.iter().chain(upstream_tags).chain(file_tags).map(|tag| tag.value.clone());
        Operation {
            name: name.into(),
            namespace: namespace.clone(),
            title: shared(&spec.label),
            description: (shared(&spec.description).or_else(|| function.as_ref()?.description.clone()))
                .or_else(|| shared(&called?.operation.description)),
            tags: tags.chain(function.iter().flat_map(|function| function.tags.clone())).collect(),
            hints,
            inputs,
            output_schema: output_schema(spec, &flow).or_else(|| function.as_ref()?.output_schema.clone()),
            flow: Arc::new(flow),
            max_binary_size: adapter.max_binary_size.map(|size| size.0),
            about: self.about.clone(),
            span: spec.name.as_ref().map_or(spec.span, |name| name.span),
            ..Operation::default()
        }
    }

    /// Actions share one record, so a key of another kind of action is caught here.
    pub fn warn_misplaced(&mut self, spec: &model::Action, noun: &str, keys: &[(&str, bool)]) {
        for (key, _) in keys.iter().filter(|(_, present)| *present) {
            self.warn(Code::NoEffect, spec.span, format!("`{key}` does nothing on {noun}"), "remove it");
        }
    }
}
