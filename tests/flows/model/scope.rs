//! What a name means at each place in an action: the section "Scope".

use super::LeftOut;
use crate::flow::*;

/// The ways to write a name. Each has an order of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// `{{x}}`
    Template,
    /// `tools.x`
    Prefixed,
    /// `$.x` in `with` or in a lookup
    JsonPath,
    /// `$.x` in `mappings`
    Mapping,
    /// Not written at all: a parameter that no `with` names is filled by its own name.
    Unwritten,
}

#[derive(Clone)]
pub struct Reference {
    pub form: Form,
    pub path: Path,
}

pub enum Source<'a> {
    Bind,
    Step,
    /// A key of the action's own `with`.
    With(&'a Expr),
    Input,
}

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub action: &'a Action,
    /// The names of the inputs, declared or not.
    inputs: &'a [String],
    earlier_steps: usize,
    sees_with: bool,
}

impl<'a> Scope<'a> {
    /// The scope of the action's own `with`, whose keys do not see each other.
    pub fn new(action: &'a Action, inputs: &'a [String]) -> Self {
        Scope { action, inputs, earlier_steps: 0, sees_with: false }
    }

    pub fn in_action_with(self) -> Self {
        Scope::new(self.action, self.inputs)
    }

    pub fn in_step(self, position: usize) -> Self {
        Scope { earlier_steps: position, sees_with: true, ..self }
    }

    pub fn in_output(self) -> Self {
        self.in_step(self.action.steps().len())
    }

    pub fn earlier_steps(self) -> &'a [Step] {
        &self.action.steps()[..self.earlier_steps]
    }

    pub fn resolve(self, Reference { form, path }: &Reference) -> Result<Source<'a>, LeftOut> {
        let name = &path.name;
        let (earlier, later) = self.action.steps().split_at(self.earlier_steps);
        let is_input = self.inputs.contains(name);
        let is_later_step = later.iter().any(|step| step.name == *name);

        let bind = (name == BIND || name == "env").then_some(Source::Bind);
        let step = earlier.iter().any(|step| step.name == *name).then_some(Source::Step);
        let with = self.action.with.iter().find(|(key, _)| self.sees_with && self.goes_by(key) == name);
        let with = with.map(|(_, value)| Source::With(value));
        let input = is_input.then_some(Source::Input);

        let found = match form {
            Form::Template if path.member.is_some() && is_later_step => bind.or(step).or(with).or(input),
            Form::Template => bind.or(step).or(with).or(Some(Source::Input)),
            Form::Prefixed if self.means_input(name) => bind.or(with).or(Some(Source::Input)),
            Form::Prefixed => bind.or(with).or(step).or(Some(Source::Input)),
            Form::JsonPath => step.or(with).or(self.action.declares(name).then_some(Source::Input)),
            Form::Mapping => step.or(with).or(self.action.declares(name).then_some(Source::Input)),
            Form::Unwritten if self.means_input(name) => with.or(Some(Source::Input)),
            Form::Unwritten => with.or(step).or(Some(Source::Input)),
        };
        found.ok_or(LeftOut::UnknownName)
    }

    /// The name that a key of the action's `with` goes by: that of the parameter that it fills, if any.
    fn goes_by(self, key: &'a String) -> &'a String {
        let Body::Call(operation) = &self.action.body else { return key };
        let mut open = operation.parameters.iter().filter(|parameter| parameter.fixed.is_none());
        open.find(|parameter| parameter.name.eq_ignore_ascii_case(key)).map_or(key, |parameter| &parameter.name)
    }

    /// Whether an input beats an earlier step of its name: it is declared, required by a step that ran before the name
    /// was taken, or written by then or in the action's `with`.
    fn means_input(self, name: &str) -> bool {
        let Some(taken_at) = self.earlier_steps().iter().position(|step| step.name == name) else { return false };
        let is_it = |it: &Reference| it.path.name == name && it.path.member.is_none();
        let requires_it = |step: &Step| {
            let Task::Call(operation, with) = &step.task else { return false };
            let open = operation.parameters.iter().filter(|it| it.fixed.is_none() && it.default.is_none());
            let mut required = open.filter(|parameter| parameter.is_required() && parameter.name == name);
            required.any(|parameter| matches!(Filling::of(&parameter.name, with), Filling::ByName(_)))
        };
        self.action.declares(name)
            || self.action.with.iter().filter_map(|(_, expr)| reference(expr)).any(|it| is_it(&it))
            || self.action.steps()[..=taken_at]
                .iter()
                .any(|step| requires_it(step) || step_references(step).iter().any(is_it))
    }
}

/// The name that a value of `with` reads, if any.
pub fn reference(expr: &Expr) -> Option<Reference> {
    let (form, path) = match expr {
        Expr::Name(path) | Expr::Text { path, .. } | Expr::List(path) | Expr::Object(path) => {
            (Form::Template, path.clone())
        }
        Expr::Prefixed { name, .. } => (Form::Prefixed, Path { name: name.clone(), member: None }),
        Expr::JsonPath { path, .. } => (Form::JsonPath, path.clone()),
        Expr::Escaped | Expr::Constant(_) => return None,
    };
    Some(Reference { form, path })
}

/// What fills a parameter of an operation, or an input of a function.
pub enum Filling<'a> {
    Written(&'a Expr),
    ByName(Reference),
}

impl<'a> Filling<'a> {
    pub fn of(parameter: &str, with: &'a With) -> Self {
        match with.iter().find(|(key, _)| key.eq_ignore_ascii_case(parameter)) {
            Some((_, expr)) => Filling::Written(expr),
            None => {
                let path = Path { name: parameter.to_owned(), member: None };
                Filling::ByName(Reference { form: Form::Unwritten, path })
            }
        }
    }

    pub fn reference(&self) -> Option<Reference> {
        match self {
            Filling::Written(expr) => reference(expr),
            Filling::ByName(reference) => Some(reference.clone()),
        }
    }
}

pub fn output_references(action: &Action) -> Vec<Reference> {
    let (form, paths) = match &action.output {
        Some(Output::Templates(paths)) => (Form::Template, paths),
        Some(Output::Mappings(paths)) => (Form::Mapping, paths),
        None => return Vec::new(),
    };
    paths.iter().map(|path| Reference { form, path: path.clone() }).collect()
}

/// The names that a step writes in its `with` or its `lookupValue`.
pub fn step_references(step: &Step) -> Vec<Reference> {
    match &step.task {
        Task::Call(operation, with) => references_to_fill(operation, with, &[]),
        Task::Script(with) => with.iter().filter_map(|(_, expr)| reference(expr)).collect(),
        Task::Lookup { value, .. } => reference(value).into_iter().collect(),
    }
}

/// The names that the `with` of a call writes. A key that names a fixed parameter counts only if `outputs` read it.
pub fn references_to_fill(operation: &Operation, with: &With, outputs: &[Reference]) -> Vec<Reference> {
    let is_fixed =
        |key: &str| operation.parameters.iter().any(|it| it.fixed.is_some() && it.name.eq_ignore_ascii_case(key));
    let is_read = |key: &str| outputs.iter().any(|output| output.path.name == key);
    with.iter().filter(|(key, _)| !is_fixed(key) || is_read(key)).filter_map(|(_, expr)| reference(expr)).collect()
}

/// The entries of `with` that are sent although the operation does not declare their key.
pub fn extra_parameters<'a>(operation: &'a Operation, with: &'a With) -> impl Iterator<Item = &'a (String, Expr)> {
    with.iter().filter(|(key, expr)| {
        let is_declared = operation.parameters.iter().any(|parameter| parameter.name.eq_ignore_ascii_case(key));
        !is_declared && matches!(expr, Expr::Prefixed { prefix, .. } if prefix == "tools" || prefix == "rest")
    })
}
