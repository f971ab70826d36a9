//! What an action does: its call, steps or function, and the inputs that these need.

mod function;
mod output_schema;
mod shape;
mod steps;
mod with;

use std::rc::Rc;
use std::sync::Arc;

pub use function::Function;
use naftiko_spec::model::{self, Parameter, Place};
use naftiko_spec::{Code, Node, Pairs, Text};
use naftiko_template::JsonPath;
pub use output_schema::output_schema;
use with::Needs;

use crate::compiler::{Checked, Compiler, shared, sound};
use crate::consumes::{Callee, Clues, Declared};
use crate::templates::Names;
use crate::want::Want;
use crate::{Action, Body, Extract, Flow, Method, RawFormat, Shape, StepKind, Target};

/// A flow, and what it needs from whoever runs it.
pub struct Compiled<'a> {
    pub flow: Flow,
    pub wants: Vec<Want>,
    pub function: Option<Rc<Function>>,
    pub called: Option<Declared<'a>>,
}

/// Where an action stands.
#[derive(Clone, Default)]
pub struct Site<'s> {
    /// The adapter's or the aggregate's.
    pub namespace: &'s str,
    pub method: Option<Method>,
    /// The names of its declared inputs.
    pub inputs: Vec<Arc<str>>,
}

impl<'s> Site<'s> {
    pub fn new<'p>(namespace: &'s str, inputs: impl IntoIterator<Item = &'p Parameter>) -> Self {
        Site { namespace, method: None, inputs: inputs.into_iter().map(|input| input.name.value.clone()).collect() }
    }

    fn names(&self) -> Names<'s> {
        Names { namespace: self.namespace, declared: self.inputs.clone(), ..Names::default() }
    }
}

impl<'a> Compiler<'a> {
    pub fn flow(&mut self, spec: &'a model::Action, site: &Site<'_>) -> Checked<Compiled<'a>> {
        let first_variable = self.variables.len();
        let ways = [spec.call.is_some(), spec.reference.is_some(), !spec.steps.is_empty()];
        if ways.iter().filter(|way| **way).count() > 1 {
            return self.fail(
                Code::InvalidValue,
                spec.span,
                "only one of `call`, `ref` and `steps` can be given",
                "keep one of them",
            );
        }
        if let Some(mapping) = spec.mappings.first().filter(|_| spec.steps.is_empty()) {
            self.warn(
                Code::NoEffect,
                mapping.span,
                "`mappings` do nothing without `steps`",
                "shape a single call with `outputParameters`",
            );
        }
        let (mut function, mut called, mut needs) = (None, None, Needs::default());
        let action = if let Some(call) = &spec.call {
            let clues = Clues { method: site.method, description: spec.description.as_deref(), with: Some(&spec.with) };
            self.call(call, &spec.with, &clues).map(|(declared, callee)| {
                (called, needs) = (Some(declared), Needs::of(&callee, call));
                Action::Call(callee.target.clone())
            })
        } else if let Some(reference) = &spec.reference {
            self.find_function(reference).map(|found| {
                needs = Needs {
                    wants: found.wants.clone(),
                    owner: Some(reference.value.clone()),
                    hidden: Vec::new(),
                    is_function: true,
                };
                let action = Action::Ref { name: reference.value.clone(), flow: found.flow.clone() };
                function = Some(found);
                action
            })
        } else if !spec.steps.is_empty() {
            self.steps(spec, site, &mut needs.wants).map(Action::Steps)
        } else if spec.outputs.is_empty() && spec.fault.is_none() {
            let help = "add `call: namespace.operation`, `steps`, `ref`, or `outputParameters` with values for a mock";
            self.fail(Code::MissingKey, spec.span, "this does nothing: it needs `call`", help)
        } else {
            Ok(Action::Mock)
        };
        let mut names = site.names();
        names.declared.extend(spec.with.0.iter().map(|(key, _)| key.value.clone()));
        let mut shape = self.shape(spec, matches!(action, Ok(Action::Mock)), &mut names);
        // Even an output that keeps the whole reply asks for it as JSON.
        if matches!(shape, Ok(Shape::PassThrough)) && !spec.outputs.is_empty() && action.as_ref().is_ok_and(is_decoded)
        {
            shape = Ok(Shape::Mapped(vec![Extract::Path { path: JsonPath::default(), max_length: None }]));
        }
        let shown: Vec<Arc<str>> = names.wants.iter().map(|want| want.key.clone()).collect();
        needs.wants.extend(
            names
                .wants
                .into_iter()
                .filter(|want| !spec.steps.iter().any(|step| want.reads(&step.name)))
                .map(|want| Want { required: false, ..want }),
        );
        if function.as_ref().is_some_and(|function| !matches!(function.flow.shape, Shape::PassThrough)) {
            shape = shape.map(|_| Shape::PassThrough);
        }
        let bound = self.bind(&spec.with, needs, site, &[]);
        sound(spec.fault)?;
        let (mut action, shape, bound) = (action?, shape?, bound?);
        self.keep_binds_in(&bound.secret_keys, &shown, &mut action, function.as_deref())?;
        let flow = Flow { defaults: Vec::new(), with: bound.with, action, shape, media_type: shared(&spec.media_type) };
        let variables = self.variables.split_off(first_variable);
        flow.targets().iter().for_each(|target| target.upstream().variables.add(&variables));
        Ok(Compiled { flow, wants: bound.wants, function, called })
    }

    /// A bind that `with` puts in the scope is for upstreams alone: never for a result or a script.
    fn keep_binds_in(
        &mut self,
        keys: &[Text],
        shown: &[Arc<str>],
        action: &mut Action,
        function: Option<&Function>,
    ) -> Checked<()> {
        let is_shown =
            |key: &&Text| shown.contains(&key.value) || function.is_some_and(|function| function.shows_its_scope);
        if let Some(key) = keys.iter().find(is_shown) {
            let help = "name the bind in the upstream's `authentication`, `headers` or parameters";
            return self.fail(
                Code::ExposedSecret,
                key.span,
                format!("`{key}` holds a bind, and could reach a result or a script"),
                help,
            );
        }
        if let Action::Steps(steps) = action {
            for step in steps {
                if let StepKind::Script(script) = &mut step.kind {
                    Arc::make_mut(script).hidden = keys.iter().map(|key| key.value.clone()).collect();
                }
            }
        }
        Ok(())
    }

    fn call(&mut self, call: &Text, with: &Pairs<Node>, clues: &Clues<'_>) -> Checked<(Declared<'a>, Rc<Callee>)> {
        let declared = self.find_operation(call, clues)?;
        let callee = self.callee(declared)?;
        let place = match &callee.target {
            Target::Http(request) if !matches!(request.method, Method::Post | Method::Put | Method::Patch) => {
                Place::Query
            }
            Target::Http(request) if matches!(request.body, Body::None | Body::Fields { .. }) => Place::Body,
            _ => return Ok((declared, callee)),
        };
        // Published files pass on inputs that the operation forgets to declare.
        let needs = Needs::of(&callee, call);
        let is_input = |value: &Node| value.text().is_some_and(|text| Names::default().input_in(&text).is_some());
        let unknown = with.0.iter().filter(|(key, value)| !needs.knows(key) && is_input(value));
        let extra: Vec<Parameter> = unknown
            .map(|(key, _)| Parameter { name: key.clone(), place: Some(place), ..Parameter::default() })
            .collect();
        if extra.is_empty() {
            return Ok((declared, callee));
        }
        for Parameter { name, .. } in &extra {
            self.warn_unknown_parameter(name, &needs, &format!("it is sent in the {}", place.name()));
        }
        Ok((declared, Rc::new(self.callee_with(declared, &extra)?)))
    }
}

/// Whether its reply is in a format that becomes JSON.
fn is_decoded(action: &Action) -> bool {
    let decodes = |target: &Target| match target {
        Target::Http(request) => {
            !matches!(request.reply.format, None | Some(RawFormat::Json | RawFormat::Text | RawFormat::Binary))
        }
        Target::Connector(_) => false,
    };
    match action {
        Action::Call(target) => decodes(target),
        Action::Steps(steps) => {
            steps.last().is_some_and(|last| matches!(&last.kind, StepKind::Call(it) if decodes(it)))
        }
        Action::Ref { flow, .. } => is_decoded(&flow.action),
        _ => false,
    }
}

impl Want {
    /// Whether it is `name`, or a part of it.
    pub fn reads(&self, name: &str) -> bool {
        self.key.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}
