//! The functions of aggregates, which `ref` names.

use std::rc::Rc;
use std::sync::Arc;

use naftiko_spec::model::{self, Aggregate};
use naftiko_spec::{Code, Text, suggest};
use serde_json::Value;

use super::{Site, output_schema};
use crate::compiler::{Checked, Compiler, shared, sound};
use crate::want::Want;
use crate::{Action, Flow, Hints, StepKind};

pub struct Function {
    pub flow: Arc<Flow>,
    pub wants: Vec<Want>,
    pub description: Option<Arc<str>>,
    pub tags: Vec<Arc<str>>,
    pub hints: Hints,
    pub output_schema: Option<Value>,
    /// Whether a script or a mock sees what its caller puts in the scope.
    pub shows_its_scope: bool,
}

impl<'a> Compiler<'a> {
    pub fn find_function(&mut self, reference: &Text) -> Checked<Rc<Function>> {
        let (namespace, name) = reference.split_once('.').unwrap_or(("", reference));
        let aggregates = self.capability.document.all_aggregates();
        let Some(aggregate) = aggregates.clone().find(|aggregate| *aggregate.namespace == *namespace) else {
            sound(self.failed_import(namespace))?;
            let help = suggest(namespace, aggregates.map(|aggregate| &*aggregate.namespace));
            return self.fail(
                Code::UnknownOperation,
                reference.span,
                format!("`{reference}` names no aggregate"),
                help,
            );
        };
        sound(aggregate.fault)?;
        let mut named = aggregate.functions.iter().filter(|function| function.name.as_deref() == Some(name));
        match (named.next(), named.next()) {
            (Some(function), None) => self.function(aggregate, function),
            (_, Some(second)) => {
                self.fail(Code::DuplicateName, second.span, format!("two functions are named `{name}`"), "rename one")
            }
            (None, _) => {
                let help = suggest(name, aggregate.functions.iter().filter_map(|function| function.name.as_deref()));
                self.fail(
                    Code::UnknownOperation,
                    reference.span,
                    format!("`{namespace}` has no function `{name}`"),
                    help,
                )
            }
        }
    }

    pub fn check_every_function(&mut self) {
        for aggregate in self.capability.document.all_aggregates() {
            for function in &aggregate.functions {
                self.function(aggregate, function).ok();
            }
        }
    }

    fn function(&mut self, aggregate: &'a Aggregate, spec: &'a model::Action) -> Checked<Rc<Function>> {
        self.once(
            |compiler| &mut compiler.functions,
            (spec.span, aggregate.namespace.value.clone()),
            |compiler| {
                compiler.required(spec.name.as_ref(), "name", "a function", spec.span)?;
                if let Some(reference) = &spec.reference {
                    return compiler.fail(
                        Code::InvalidValue,
                        reference.span,
                        "a function cannot `ref` another",
                        "use `call` or `steps`",
                    );
                }
                let compiled = compiler.flow(spec, &Site::new(&aggregate.namespace, spec.inputs.iter().flatten()))?;
                compiler.warn_idle_inputs(spec, &compiled);
                let wants = compiler.settle_inputs(spec.inputs.as_deref(), compiled.wants)?;
                let defaults = crate::want::defaults(&wants);
                let semantics = spec.semantics.clone().unwrap_or_default();
                let destructive = (semantics.safe == Some(true)).then_some(false);
                Ok(Function {
                    wants: wants.into_iter().map(|want| Want { named_at: None, ..want }).collect(),
                    description: shared(&spec.description),
                    tags: spec.tags.iter().map(|tag| tag.value.clone()).collect(),
                    hints: Hints {
                        read_only: semantics.safe,
                        destructive,
                        idempotent: semantics.idempotent,
                        open_world: None,
                    },
                    output_schema: output_schema(spec, &compiled.flow),
                    shows_its_scope: match &compiled.flow.action {
                        Action::Steps(steps) => steps.iter().any(|step| matches!(step.kind, StepKind::Script(_))),
                        action => matches!(action, Action::Mock),
                    },
                    flow: Arc::new(Flow { defaults, ..compiled.flow }),
                })
            },
        )
    }
}
